"""JSON values from a file that holds one, or one on each line."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from howhard.data import limits
from howhard.data.formats.text import read_block
from howhard.errors import InputError

_SPACE = re.compile(r"[\s\ufeff]*")


def json_values(
    file: TextIO, origin: object, *, unique_keys: bool = True
) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value in a file, with the line it starts on.

    `unique_keys` refuses an object that repeats a key, which only a file edited by hand does.
    """
    decoder = json.JSONDecoder(object_pairs_hook=_object if unique_keys else None)
    line = 1
    while text := read_block(file, limits.WHOLE_BYTES, origin):
        first_line, start, end = line, 0, 0
        while (position := _after_space(text, end)) < len(text):
            line += text.count("\n", start, position)
            start = position
            try:
                value, end = decoder.raw_decode(text, position)
            except json.JSONDecodeError as error:
                if error.pos == len(text) and (rest := file.read(limits.WHOLE_BYTES)):
                    text += rest
                    limits.check(len(text), limits.WHOLE_BYTES, "characters of JSON", origin)
                    continue
                raise InputError(
                    f"{origin}, line {first_line + error.lineno - 1}, column {error.colno}: this "
                    f"is not valid JSON ({error.msg}). Mend that place, or write the file again if "
                    "it was cut short."
                ) from error
            except (ValueError, RecursionError) as error:
                message = f"{origin}, line {line}: this JSON is unusable ({error})."
                raise InputError(message) from error
            yield line, value
        line += text.count("\n", start)


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {key!r} appears twice in one object")
    return fields
