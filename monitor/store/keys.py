"""Encryption at rest.

The database holds the encryption keys and a lookup key, wrapped (encrypted) with the master key in
the key file. To seal a value is to encrypt and authenticate it.
"""

import base64
import binascii
import hmac
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from monitor.plugin_api.errors import InputError

KEY_BYTES = 32
NONCE_BYTES = 12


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


def new_wrapped_keys(master: bytes) -> bytes:
    return _encrypt(AESGCM(master), os.urandom(2 * KEY_BYTES), b"keyring")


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


class Keys:
    def __init__(self, master: bytes, wrapped: bytes) -> None:
        keys = _unwrapped(master, wrapped)
        first, self._lookup, *later = (
            keys[n : n + KEY_BYTES] for n in range(0, len(keys), KEY_BYTES)
        )
        *self._older, self._cipher = map(AESGCM, (first, *later))

    def seal(self, value: Any, owner: bytes) -> bytes:
        """Encrypt a JSON value, bound to `owner` so that it cannot be moved to another row."""
        return _encrypt(self._cipher, json.dumps(value, separators=(",", ":")).encode(), owner)

    def open(self, sealed: bytes, owner: bytes) -> Any:
        """Decrypt a sealed value, trying the newest key first."""
        for cipher in (self._cipher, *reversed(self._older)):
            with suppress(InvalidTag):
                return json.loads(_decrypt(cipher, sealed, owner))
        raise InvalidTag

    def lookup(self, *parts: str) -> bytes:
        """Return a keyed hash, which finds a row without revealing whose it is."""
        return hmac.digest(self._lookup, json.dumps(parts).encode(), "sha256")

    def community(self, name: str) -> bytes:
        return self.lookup("community", name)
