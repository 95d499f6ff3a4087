"""A user's SSH key file. `ssh-keygen` does the signing, so the secret never enters this program."""

import os
import subprocess
import tempfile
from pathlib import Path

from ledger.kernel.errors import BadInput
from ledger.kernel.sshsig import PublicKey
from ledger.kernel.text import one_line

_SECONDS = 30
"""How long a key may wait for a touch, where nobody is at a terminal."""
_LONGEST_BYTES = 64 * 1024


def sign(file: Path, namespace: str, message: bytes, *, may_prompt: bool) -> str:
    """Sign with the key in `file`, or with ssh-agent if that holds it. Returns the base64."""
    _read(file)
    with tempfile.TemporaryDirectory(prefix="ledger-sign-") as folder:
        signed = Path(folder, "intent")
        signed.write_bytes(message)
        done = _keygen(["-Y", "sign", "-f", str(file), "-n", namespace, str(signed)], may_prompt)
        if done.returncode:
            raise _cannot_sign(file, done.stderr)
        return "".join(signed.with_suffix(".sig").read_text().splitlines()[1:-1])


def public_line(file: Path, *, may_prompt: bool = False) -> str:
    """The public key in `file`, or that of the private key in it, as one line."""
    text = _read(file)
    if "PRIVATE KEY" in text:
        derived = _keygen(["-y", "-P", "", "-f", str(file)], False)
        if derived.returncode and (beside := Path(f"{file}.pub")).is_file():
            return public_line(beside)
        if derived.returncode and may_prompt:
            derived = _keygen(["-y", "-f", str(file)], True)
        if derived.returncode:
            raise _cannot_sign(file, derived.stderr)
        text = derived.stdout
    line = " ".join(text.strip().partition("\n")[0].split())
    try:
        PublicKey.parse(line).loaded()
    except ValueError as error:
        raise _unusable(f"{file} is no usable SSH key: {error}") from None
    return line


def unprotected(file: Path) -> PublicKey | None:
    """The key in `file`, if whoever can read the file can sign with it."""
    derived = _keygen(["-y", "-P", "", "-f", str(file)], False)
    try:
        key = PublicKey.parse(derived.stdout)
    except ValueError:
        return None
    return None if key.is_in_hardware else key


def require_file(file: Path) -> None:
    """Refuse a file that is neither a private nor a public key, without unlocking it."""
    if "PRIVATE KEY" not in _read(file):
        public_line(file)


def _read(file: Path) -> str:
    try:
        if file.exists() and not file.is_file():
            raise _unusable(f"the signing key {file} is not a file")
        with file.open("rb") as opened:
            return opened.read(_LONGEST_BYTES).decode(errors="replace")
    except OSError as error:
        raise _unusable(
            f"cannot read the signing key {file}: {error.strerror}. Name the right file with "
            "LEDGER_SIGNING_KEY, or `ledger use --signing-key FILE`"
        ) from None


def _keygen(arguments: list[str], may_prompt: bool) -> "subprocess.CompletedProcess[str]":
    """Without `may_prompt` it gets no terminal, no input and no window to ask in."""
    try:
        return subprocess.run(
            ["ssh-keygen", *arguments],
            stdin=None if may_prompt else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if may_prompt else subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env=None if may_prompt else os.environ | {"SSH_ASKPASS_REQUIRE": "never"},
            start_new_session=not may_prompt,
            timeout=None if may_prompt else _SECONDS,
        )
    except OSError as error:
        raise _unusable(f"cannot run ssh-keygen: {error.strerror}. Install OpenSSH") from None
    except subprocess.TimeoutExpired:
        raise _unusable(
            f"the key did not sign within {_SECONDS} s. If it waits for a touch, try again"
        ) from None


def _cannot_sign(file: Path, said: str | None) -> BadInput:
    if "passphrase" in (said or ""):
        private = str(file).removesuffix(".pub")
        return _unusable(
            f"the signing key {file} is locked by a passphrase, and ssh-agent does not hold it. "
            f"Unlock it: ssh-add {private}"
        )
    lines = [line for line in (said or "").splitlines() if line.strip("@ ")]
    cause = f" ({' '.join(lines[-2:])[:300]})" if lines else ""
    public = Path(str(file).removesuffix(".pub") + ".pub")
    if public.is_file() and _read(public).startswith("sk-"):
        return _unusable(
            f"ssh-keygen cannot sign with the FIDO key {file}{cause}. Plug its token in. Apple's "
            "ssh-keygen also needs SSH_SK_PROVIDER: or put Homebrew's openssh first on the PATH"
        )
    return _unusable(
        f"ssh-keygen cannot sign with {file}{cause}. Name a private key that only you can read, "
        "or the public key of one that ssh-agent holds"
    )


def _unusable(cause: str) -> BadInput:
    return BadInput(f"{one_line(cause)}. Nothing was written.", code="signing-key")
