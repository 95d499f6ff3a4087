"""A real sshd on loopback, with keys and configuration of its own. The tests use it too."""

import getpass
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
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
            hang_up(running.pid)
            running.terminate()


@contextmanager
def delaying(address: str, round_trip: float) -> Iterator[str]:
    """Yields the address of a relay on loopback that puts that server `round_trip` seconds away."""
    start, _, port = address.rpartition(":")

    def carry(source: socket.socket, target: socket.socket) -> None:
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError), ThreadPoolExecutor(1) as wire:
            while data := source.recv(65536):
                wire.submit(deliver, target, data, time.monotonic() + round_trip / 2)

    def deliver(target: socket.socket, data: bytes, due: float) -> None:
        time.sleep(max(0, due - time.monotonic()))
        target.sendall(data)

    def accept(relay: socket.socket) -> None:
        with suppress(OSError):
            while True:
                ends = relay.accept()[0], socket.create_connection(("127.0.0.1", int(port)))
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=carry, args=pair, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as relay:
        threading.Thread(target=accept, args=(relay,), daemon=True).start()
        yield f"{start}:{relay.getsockname()[1]}"


def hang_up(server: int) -> None:
    """End the connections of that sshd, which would outlive it."""
    for child in subprocess.run(["pgrep", "-P", str(server)], capture_output=True).stdout.split():
        with suppress(ProcessLookupError):
            os.kill(int(child), signal.SIGTERM)
