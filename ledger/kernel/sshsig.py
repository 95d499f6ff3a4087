"""OpenSSH's public keys and SSHSIG signatures, as `ssh-keygen -Y sign` makes them.

This module only takes the wire format apart (OpenSSH's PROTOCOL.sshsig and PROTOCOL.u2f).
The `cryptography` package does the verifying, and is imported only when there is some to do.
"""

import hashlib
from base64 import b64decode, b64encode
from functools import lru_cache
from typing import Any, NamedTuple

_MAGIC = b"SSHSIG"
_VERSION = (1).to_bytes(4)
_HARDWARE = "sk-"
_FLAGS_AND_COUNTER_BYTES = 5
_USER_PRESENT = 1
_RSA_BITS = range(2048, 16384 + 1)
_ALGORITHMS: dict[str, dict[str, str | None]] = {
    "ssh-ed25519": {"ssh-ed25519": None},
    "ssh-rsa": {"rsa-sha2-256": "SHA256", "rsa-sha2-512": "SHA512"},
    "ecdsa-sha2-nistp256": {"ecdsa-sha2-nistp256": "SHA256"},
    "ecdsa-sha2-nistp384": {"ecdsa-sha2-nistp384": "SHA384"},
    "ecdsa-sha2-nistp521": {"ecdsa-sha2-nistp521": "SHA512"},
    "sk-ssh-ed25519@openssh.com": {"sk-ssh-ed25519@openssh.com": None},
    "sk-ecdsa-sha2-nistp256@openssh.com": {"sk-ecdsa-sha2-nistp256@openssh.com": "SHA256"},
}
"""For each type of key, the signature algorithms that it may use, each with its hash."""


class _Reader:
    """Reads the fields of the SSH wire format in turn. Raises ValueError."""

    def __init__(self, data: bytes) -> None:
        self.rest = data

    def take(self, count: int) -> bytes:
        if count > len(self.rest):
            raise ValueError("it is cut short")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken

    def string(self) -> bytes:
        return self.take(int.from_bytes(self.take(4)))

    def end(self) -> None:
        if self.rest:
            raise ValueError("it goes on after its end")


def _strings(*parts: bytes) -> bytes:
    return b"".join(len(part).to_bytes(4) + part for part in parts)


class PublicKey(NamedTuple):
    blob: bytes

    @classmethod
    def parse(cls, line: str) -> "PublicKey":
        """Read `TYPE BASE64 [COMMENT]`, as in a .pub file. Raises ValueError."""
        type_, encoded, *_ = [*line.split(), "", ""]
        if type_ not in _ALGORITHMS:
            raise ValueError(f"it must start with one of {', '.join(_ALGORITHMS)}")
        try:
            key = cls(b64decode(encoded, validate=True))
            if key.type == type_:
                return key
        except ValueError:
            pass
        raise ValueError("its base64 is damaged")

    @property
    def type(self) -> str:
        return _Reader(self.blob).string().decode("ascii")

    @property
    def is_in_hardware(self) -> bool:
        return self.type.startswith(_HARDWARE)

    @property
    def fingerprint(self) -> str:
        """As `ssh-keygen -l` prints it."""
        return "SHA256:" + b64encode(hashlib.sha256(self.blob).digest()).decode().rstrip("=")

    def loaded(self) -> Any:
        """The library's own key. Raises ValueError if it is damaged or too weak."""
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.serialization import load_ssh_public_key

        try:
            key: Any = load_ssh_public_key(self.type.encode() + b" " + b64encode(self.blob))
        except (ValueError, IndexError, UnsupportedAlgorithm, NotImplementedError):
            raise ValueError("its base64 is damaged") from None
        if self.type == "ssh-rsa" and key.key_size not in _RSA_BITS:
            raise ValueError(f"an RSA key needs {_RSA_BITS[0]} to {_RSA_BITS[-1]} bits")
        return key


class Signature(NamedTuple):
    key: PublicKey
    namespace: bytes
    hash_name: bytes
    blob: bytes

    @classmethod
    def parse(cls, text: str) -> "Signature":
        """Read the base64 between a signature file's first and last lines. Raises ValueError."""
        reader = _Reader(b64decode(text, validate=True))
        if reader.take(len(_MAGIC + _VERSION)) != _MAGIC + _VERSION:
            raise ValueError("it is no SSHSIG signature")
        key, namespace, _reserved, hash_name, blob = (reader.string() for _ in range(5))
        reader.end()
        return cls(PublicKey(key), namespace, hash_name, blob)

    @property
    def lacks_touch(self) -> bool:
        """Whether a FIDO token made it with nobody present. Its flags come before the counter."""
        flags = self.blob[-_FLAGS_AND_COUNTER_BYTES:][:1]
        return self.key.is_in_hardware and not int.from_bytes(flags) & _USER_PRESENT

    def holds(self, namespace: str, message: bytes) -> bool:
        """Whether its key signed `message` for `namespace`."""
        if self.namespace != namespace.encode() or self.hash_name not in (b"sha256", b"sha512"):
            return False
        digest = hashlib.new(self.hash_name.decode(), message).digest()
        signed = _MAGIC + _strings(self.namespace, b"", self.hash_name, digest)
        return _is_valid(self.key, self.blob, signed)


@lru_cache(1024)
def _is_valid(key: PublicKey, blob: bytes, signed: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature

    try:
        _verify(key, _Reader(blob), signed)
    except (InvalidSignature, ValueError):
        return False
    return True


def _verify(key: PublicKey, signature: _Reader, signed: bytes) -> None:
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec, padding, utils

    algorithm, raw = signature.string().decode("ascii"), signature.string()
    if algorithm not in _ALGORITHMS.get(key.type, ()):
        raise ValueError("the algorithm does not fit the key")
    if key.is_in_hardware:
        signed = _as_a_token_signs(key, signature.take(_FLAGS_AND_COUNTER_BYTES), signed)
    signature.end()
    hash_name = _ALGORITHMS[key.type][algorithm]
    if hash_name is None:
        key.loaded().verify(raw, signed)
    elif key.type == "ssh-rsa":
        key.loaded().verify(raw, signed, padding.PKCS1v15(), getattr(hashes, hash_name)())
    else:
        pair = _Reader(raw)
        encoded = utils.encode_dss_signature(*(int.from_bytes(pair.string()) for _ in "rs"))
        pair.end()
        key.loaded().verify(encoded, signed, ec.ECDSA(getattr(hashes, hash_name)()))


def _as_a_token_signs(key: PublicKey, flags_and_counter: bytes, signed: bytes) -> bytes:
    """A FIDO token also signs its application, which is the last field of its public key."""
    fields, application = _Reader(key.blob), b""
    while fields.rest:
        application = fields.string()
    before, after = (hashlib.sha256(part).digest() for part in (application, signed))
    return before + flags_and_counter + after
