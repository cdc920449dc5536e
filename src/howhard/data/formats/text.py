"""Files as text, read a block at a time."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer

from howhard.data import limits
from howhard.errors import InputError

BLOCK = 1 << 20


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Open a file, unpacking it if its name ends in ``.gz``."""
    try:
        limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", path)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file if file.seekable() else io.BytesIO(_whole(file, path))
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {reason}.") from error


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """Open a file in UTF-8, UTF-16, Windows-1252 or a named encoding, keeping its line ends."""
    with open_bytes(path) as file:
        try:
            text = io.TextIOWrapper(file, encoding or "utf-8", newline="")
        except LookupError as error:
            raise InputError(f"Unknown encoding {encoding!r}. Try one such as cp1251.") from error
        packed = isinstance(file, gzip.GzipFile)
        try:
            # Nothing is parsed before the whole file is known to decode and to be within the limit.
            while text.read(BLOCK):
                if packed:
                    limits.check(file.tell(), limits.WHOLE_BYTES, "bytes for a .gz file", path)
        except UnicodeError:
            file.seek(0)
            utf8 = _decoded(_whole(file, path), path, encoding).encode()
            text = io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")
        with text:
            text.seek(0)
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the whole text of a file."""
    with open_text(path, encoding) as file:
        text = file.read(limits.WHOLE_BYTES + 1)
    limits.check(len(text), limits.WHOLE_BYTES, "characters", path)
    return text


def read_line(file: TextIO, longest: int, origin: object) -> str:
    """Read to the end of the line, and refuse one that is longer than a limit."""
    line = file.readline(longest + 1)
    limits.check(len(line), longest, "characters in one line", origin)
    return line


def read_block(file: TextIO, longest_line: int, origin: object) -> str:
    """Read about a megabyte of whole lines; nothing at the end of the file."""
    return file.read(BLOCK) + read_line(file, longest_line, origin)


def _whole(file: Any, path: Path) -> bytes:
    blocks: list[bytes] = []
    while block := file.read(BLOCK):
        size = len(blocks) * BLOCK + len(block)
        limits.check(size, limits.WHOLE_BYTES, "bytes for a pipe or a file not in UTF-8", path)
        blocks.append(block)
    return b"".join(blocks)


def _decoded(data: bytes, path: Path, encoding: str | None) -> str:
    matches = charset_normalizer.from_bytes(data, cp_isolation=["utf_16", "cp1252"])
    if encoding is None and (best := matches.best()):
        return str(best)
    line = data.decode(encoding or "utf-8", "replace").partition("\ufffd")[0].count("\n") + 1
    raise InputError(
        f"{path}, line {line}: this is not {encoding or 'UTF-8'} text. "
        "Save the file as UTF-8, or name its encoding with --encoding."
    )
