"""Encryption at rest.

The database holds the encryption keys and a lookup key, wrapped (encrypted) with the master key in
the key file. To seal a value is to encrypt and authenticate it.
"""

import base64
import binascii
import glob
import hmac
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from monitor.plugin_api.errors import InputError

KEY_BYTES = 32
NONCE_BYTES = 12
_to_json = json.JSONEncoder(separators=(",", ":")).encode  # `json.dumps` builds one for each call.


def write_key_file(path: Path) -> None:
    """Create a key file. It never overwrites one, because losing the key loses the database."""
    path.touch(mode=0o600, exist_ok=False)
    with path.open("wb") as file:
        file.write(base64.b64encode(os.urandom(KEY_BYTES)) + b"\n")
        file.flush()
        os.fsync(file.fileno())


def read_key_file(path: Path) -> bytes:
    try:
        key = base64.b64decode(path.read_bytes().strip(), validate=True)
    except FileNotFoundError:
        raise InputError(f"{path}: no key file; restore it, or start with `monitor init`") from None
    except binascii.Error:
        key = b""
    if len(key) != KEY_BYTES:
        raise InputError(f"{path}: not a key file written by `monitor init`")
    return key


def _encrypt(cipher: AESGCM, data: bytes, context: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + cipher.encrypt(nonce, data, context)


def _decrypt(cipher: AESGCM, sealed: bytes, context: bytes) -> bytes:
    return cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], context)


def new_wrapped_keys(master: bytes, wrapped_lookup_keys: Iterable[bytes] = ()) -> bytes:
    """Make a database's keys. It takes over the first of these lookup keys that `master` opens.

    A database that stands in for a lost one then records erasures that apply to its backups.
    """
    lookup = os.urandom(KEY_BYTES)
    for wrapped in wrapped_lookup_keys:
        with suppress(InvalidTag):
            lookup = _decrypt(AESGCM(master), wrapped, b"lookup key")
            break
    return _encrypt(AESGCM(master), os.urandom(KEY_BYTES) + lookup, b"keyring")


def _unwrapped(master: bytes, wrapped: bytes) -> bytes:
    """Return the first encryption key, the lookup key and any later encryption keys, in a row."""
    try:
        return _decrypt(AESGCM(master), wrapped, b"keyring")
    except InvalidTag:
        raise InputError(
            "the key file is not the one this database was made with; put that one back"
        ) from None


def rewrapped(wrapped: bytes, old: bytes, new: bytes) -> bytes:
    """Wrap the keys with a new master key, and add a new encryption key.

    The old key file and an old backup then cannot decrypt anything that is written later.
    """
    return _encrypt(AESGCM(new), _unwrapped(old, wrapped) + os.urandom(KEY_BYTES), b"keyring")


def opens(file: Path, wrapped: bytes) -> bool:
    """Return whether this key file exists, and is the one that wrapped these keys."""
    with suppress(InputError):
        return bool(_unwrapped(read_key_file(file), wrapped))
    return False


def next_key_file(path: Path) -> Path:
    """Return where a rotation keeps the new key until the database has it."""
    return Path(f"{path.resolve()}.new")


def earlier_key_file(path: Path, wrapped: bytes) -> Path | None:
    """Return the key file that a rotation has set aside and that opens these keys, if any."""
    path = path.resolve()
    kept = sorted(path.parent.glob(f"{glob.escape(path.name)}.[0-9]*"))
    return next((file for file in kept if opens(file, wrapped)), None)


def check_rotation(path: Path, wrapped: bytes) -> None:
    """If a rotation is why the key file does not open these keys, raise an error with advice."""
    if opens(path, wrapped):
        return
    if opens(next_key_file(path), wrapped):
        raise InputError(
            "a key rotation was interrupted; run `monitor rotate-key` again to finish it, "
            f"and do not delete {next_key_file(path)}"
        )
    if earlier := earlier_key_file(path, wrapped):
        raise InputError(
            f"it is from before a key rotation, and opens with {earlier}; "
            "run `monitor rotate-key` to move it to a new key"
        )


class Keys:
    def __init__(self, master: bytes, wrapped: bytes) -> None:
        keys = _unwrapped(master, wrapped)
        first, self._lookup, *later = (
            keys[n : n + KEY_BYTES] for n in range(0, len(keys), KEY_BYTES)
        )
        self._ciphers = [AESGCM(key) for key in (*reversed(later), first)]  # newest first
        # The ledger of erasures holds these two. They identify an installation across rotations.
        self.fingerprint = self.lookup("fingerprint")
        self.wrapped_lookup_key = _encrypt(AESGCM(master), self._lookup, b"lookup key")

    def seal(self, value: Any, owner: bytes) -> bytes:
        """Encrypt a JSON value, bound to `owner` so that it cannot be moved to another row."""
        return _encrypt(self._ciphers[0], _to_json(value).encode(), owner)

    def open(self, sealed: bytes, owner: bytes) -> Any:
        """Decrypt a sealed value, trying the newest key first."""
        for cipher in self._ciphers:
            try:
                return json.loads(_decrypt(cipher, sealed, owner).decode())
            except InvalidTag:
                continue
        raise InvalidTag

    def lookup(self, *parts: str) -> bytes:
        """Return a keyed hash, which finds a row without revealing whose it is."""
        return hmac.digest(self._lookup, json.dumps(parts).encode(), "sha256")

    def community(self, name: str) -> bytes:
        return self.lookup("community", name)
