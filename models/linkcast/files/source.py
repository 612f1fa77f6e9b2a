"""From a path or standard input to bytes, their format, and text."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

from charset_normalizer import from_bytes

from linkcast.errors import InputError

_ENCODINGS = {"ascii": "UTF-8", "utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_START_BYTES = 4096
# A format is told by how its files begin, since standard input has no name and names can be wrong.
_FORMATS = {
    "Parquet": rb"PAR1[\x00\x15]",
    "xlsx": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
    "Matrix Market": rb"%%MatrixMarket",
    "GraphML": rb"(?s:<[?!].*)?<graphml",
    "GEXF": rb"(?s:<[?!].*)?<gexf",
    "markup": rb"<(?:\?xml|(?i:!doctype|html))",
    "GML": rb"(?:(?:#|Creator|Version).*\s+)*graph\s*\[",
    "Pajek": rb"(?:%.*\s+)*\*(?i:network|vertices)\b",
}


@dataclass
class Source:
    name: str
    data: bytes  # of a folder, the hashes of its parts
    is_folder: bool = False

    @classmethod
    def open(cls, path: Path | str) -> Self:
        """Read a file, or standard input for `-`, and undo its compression."""
        if is_folder(path):
            with _reading(path):
                return cls(str(path), _hash_parts(Path(path)), is_folder=True)
        return cls(name_of(path), b"".join(read_blocks(path)))

    @property
    def format(self) -> str:
        if self.is_folder:
            return "Parquet"
        start = self.data[:_START_BYTES].removeprefix(codecs.BOM_UTF8).lstrip()
        return next((name for name, pattern in _FORMATS.items() if re.match(pattern, start)), "text")

    def text(self, encoding: str | None) -> tuple[str, str]:
        """The text, with line ends as they are, and the name of its encoding."""
        try:
            if encoding:
                return self.data.decode(encoding).removeprefix("\ufeff"), encoding
        except LookupError:
            raise InputError(f"There is no encoding named {encoding!r}. Try one such as cp1251 or shift_jis.") from None
        except UnicodeError as error:
            raise InputError(f"{self.name} is not in the encoding {encoding}: {error}.") from None
        # With ASCII among the choices and at this threshold, a tidy reading as UTF-8 ends the search.
        reading = from_bytes(self.data, threshold=0.1, cp_isolation=list(_ENCODINGS), preemptive_behaviour=False).best()
        if reading is None:
            raise InputError(
                f"{self.name} does not read as UTF-8, UTF-16 or Windows-1252. Name its encoding, as in --encoding "
                "cp1251 for Cyrillic, cp1250 for Central European or cp1252 for Western European text."
            )
        return str(reading), _ENCODINGS[reading.encoding]

    def release(self) -> None:
        """Let go of the bytes once they have been read, so that a large file is not in memory twice."""
        self.data = b""


def name_of(path: Path | str) -> str:
    return "standard input" if str(path) == "-" else str(path)


def is_folder(path: Path | str) -> bool:
    with _reading(path):
        return str(path) != "-" and Path(path).is_dir()


def read_blocks(path: Path | str, size: int = -1) -> Iterator[bytes]:
    """A file's content with its compression undone, in blocks of this size. By default it is one block."""
    with _reading(path), _opened(path) as file:
        start = file.peek(_START_BYTES)
        undo = next((undo for mark, undo in _COMPRESSIONS.items() if re.match(mark, start)), None)
        if undo is None:
            yield from iter(partial(file.read, size), b"")
            return
        try:
            yield from iter(partial(undo(file).read, size), b"")
        except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{name_of(path)} is damaged or cut short, and cannot be decompressed: {error}.") from None


@contextmanager
def _opened(path: Path | str) -> Iterator[io.BufferedReader]:
    if str(path) != "-":
        with Path(path).open("rb") as file:
            yield file
        return
    file = io.BufferedReader(sys.stdin.buffer)  # type: ignore[arg-type]  # a peek at a pipe must wait for its bytes
    try:
        yield file
    finally:
        file.detach()


@contextmanager
def _reading(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {name_of(path)}: {error.strerror}.") from None


def _hash_parts(folder: Path) -> bytes:
    if (folder / "_delta_log").exists():
        raise InputError(f"{folder} is a Delta table, whose parts may hold deleted rows. Save it as plain Parquet.")
    hashes = []
    for path in folder.rglob("*"):
        place = path.relative_to(folder)
        if path.is_file() and not any(name.startswith((".", "_")) for name in place.parts):
            with path.open("rb") as file:
                hashes.append(hashlib.file_digest(file, partial(hashlib.sha256, bytes(place.parent))).digest())
    if not hashes:
        raise InputError(f"{folder} is a folder with no Parquet files.")
    return b"".join(sorted(hashes))
