"""A real sshd on loopback, with keys and configuration of its own. The tests use it too."""

import getpass
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock


@contextmanager
def serving(daemon: str, folder: Path) -> Iterator[str]:
    """Yields its `ssh://` address. Meanwhile git's ssh has the key for it."""
    folder.mkdir()
    for key in ("host", "user"):
        subprocess.check_call(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    settings = f"Port={port} ListenAddress=127.0.0.1 StrictModes=no PidFile=none UsePAM=no"
    settings += f" HostKey={folder}/host AuthorizedKeysFile={folder}/user.pub PermitUserRC=no"
    settings += f" SetEnv=HOME={folder} MaxStartups=50"
    options = [word for setting in settings.split() for word in ("-o", setting)]
    client = f"ssh -F {os.devnull} -i {folder}/user -o IdentityAgent=none -o IdentitiesOnly=yes"
    client += f" -o UserKnownHostsFile={folder}/known -o StrictHostKeyChecking=accept-new"
    log = folder / "log"
    log.touch()
    with subprocess.Popen([daemon, "-D", "-E", log, "-f", os.devnull, *options]) as running:
        try:
            while b"listening" not in log.read_bytes():
                if running.poll() is not None:
                    raise RuntimeError(f"sshd did not start: {log.read_text()}")
                time.sleep(0.02)
            with mock.patch.dict(os.environ, GIT_SSH_COMMAND=client):
                yield f"ssh://{getpass.getuser()}@127.0.0.1:{port}"
        finally:
            running.terminate()
