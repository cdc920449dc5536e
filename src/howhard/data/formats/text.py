"""Files as bytes and as text."""

import gzip
import zlib
from pathlib import Path

import charset_normalizer

from howhard.data import limits
from howhard.errors import InputError


def read_bytes(path: Path) -> bytes:
    """Return a file's content, unpacked if its name ends in ``.gz``."""
    try:
        limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", path)
        if path.suffix.lower() != ".gz":
            return path.read_bytes()
        limits.check(_unpacked_size(path), limits.FILE_BYTES, "bytes when unpacked", path)
        return gzip.decompress(path.read_bytes())
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {reason}.") from error


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the text of a file in UTF-8, UTF-16, Windows-1252 or a named encoding."""
    data = read_bytes(path)
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"Unknown encoding {encoding!r}. Try one such as cp1251.") from error
    except UnicodeDecodeError as error:
        matches = charset_normalizer.from_bytes(data, cp_isolation=["utf_16", "cp1252"])
        if encoding is None and (best := matches.best()):
            return str(best)
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {encoding or 'UTF-8'} text. "
            "Save the file as UTF-8, or name its encoding with --encoding."
        ) from error


def _unpacked_size(path: Path) -> int:
    """Count unpacked bytes without keeping them, and stop once past the limit."""
    size = 0
    with gzip.open(path) as file:
        while size <= limits.FILE_BYTES and (block := file.read(1 << 22)):
            size += len(block)
    return size
