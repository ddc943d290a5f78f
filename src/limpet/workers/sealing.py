"""Steps and their results pass through Postgres encrypted (HPKE, RFC 9180).

A deleted row stays in Postgres's files, write-ahead log and backups. The keys exist only in the memory of
the two processes, so what stays there cannot be read.
"""

from base64 import b64decode, b64encode

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

KEY_BYTES = 32
_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)


def seal(data: bytes, public_key: bytes) -> str:
    return b64encode(_SUITE.encrypt(data, X25519PublicKey.from_public_bytes(public_key))).decode()


class KeyPair:
    def __init__(self) -> None:
        self._private = X25519PrivateKey.generate()
        self.public = self._private.public_key().public_bytes_raw()

    def unseal(self, sealed: str) -> bytes:
        try:
            return _SUITE.decrypt(b64decode(sealed), self._private)
        except InvalidTag:
            raise ValueError("It was sealed to another key.") from None
