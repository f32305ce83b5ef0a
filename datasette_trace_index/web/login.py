"""What keeps a user's browser logged in to `serve` from one start to the next."""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from blake3 import blake3

from ..index.storage.database import create_private
from ..index.storage.locations import USER

_SECRET_BYTES = 32


@dataclass(frozen=True)
class Login:
    # Browsers send a host's cookies to all of its ports, so ours are for a name that no other server knows.
    host: str
    cookie: str


def own_login() -> Login:
    secret, path = secrets.token_bytes(_SECRET_BYTES), USER.user_state_path / "login"
    # With no home to write to, the login lasts until the server stops.
    with suppress(OSError):
        create_private(path)
        if len(kept := path.read_bytes()) == _SECRET_BYTES:
            secret = kept
        else:
            path.write_bytes(secret)
    host, cookie = (blake3(purpose, key=secret).hexdigest() for purpose in (b"host", b"cookie"))
    return Login(f"traces-{host[:16]}.localhost", cookie)
