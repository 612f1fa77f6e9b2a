"""From a path or standard input to bytes, their format, and text."""

import bz2
import codecs
import gzip
import lzma
import math
import re
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from charset_normalizer import from_bytes

from linkcast.errors import InputError

_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}  # in order of preference
_COMPRESSIONS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    rb"BZh\d1AY&SY": bz2.decompress,
    b"\xfd7zXZ": lzma.decompress,
}
# A format is told by how its files begin, since standard input has no name and names can be wrong.
_FORMATS = {
    "Parquet": rb"PAR1[\x00\x15]",
    "xlsx": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
    "Matrix Market": rb"%%MatrixMarket",
    "GraphML": rb"(?s:<[?!].*)?<graphml",
    "markup": rb"<(?:\?xml|(?i:!doctype|html))",
    "GML": rb"(?:(?:#|Creator|Version).*\s+)*graph\s*\[",
    "Pajek": rb"(?:%.*\s+)*\*(?i:network|vertices)\b",
}


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes

    @classmethod
    def open(cls, path: Path | str) -> Self:
        """Read a file, or standard input for `-`, and undo its compression."""
        name = "standard input" if str(path) == "-" else str(path)
        try:
            data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None
        decompress = next((undo for start, undo in _COMPRESSIONS.items() if re.match(start, data)), bytes)
        try:
            return cls(name, decompress(data))
        except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{name} is damaged or cut short, and cannot be decompressed: {error}.") from None

    @property
    def format(self) -> str:
        start = self.data[:4096].removeprefix(codecs.BOM_UTF8).lstrip()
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
        # Ids are not prose, so how tidy a reading looks must not count against it.
        readings = from_bytes(self.data, threshold=math.inf, cp_isolation=list(_ENCODINGS), preemptive_behaviour=False)
        if not readings:
            raise InputError(f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252. Name its --encoding.")
        reading = min(readings, key=lambda match: list(_ENCODINGS).index(match.encoding))
        return str(reading), _ENCODINGS[reading.encoding]
