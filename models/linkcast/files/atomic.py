"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from linkcast.errors import InputError


@contextmanager
def whole_file(path: Path | str) -> Iterator[IO[bytes]]:
    """What is written takes the place of `path` when the block ends. An error leaves an earlier file as it was."""
    final = Path(path).resolve()  # a link is written through, not replaced
    if final.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    partial = final.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        file = partial.open("xb")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        with file:
            if final.exists():
                partial.chmod(final.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)
