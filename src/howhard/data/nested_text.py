"""Questions that a file keeps inside a structure: chat messages, or a stem with its choices."""

import json

import polars as pl

_OPENING = r'^(\[\s*\{\s*"(role|content)"|\{\s*"(stem|choices)")\s*:'


def plain_texts(cells: pl.Series) -> list[str]:
    """Return each cell's question, without the JSON around it."""
    texts: list[str] = cells.to_list()
    for row in cells.str.contains(_OPENING).arg_true():
        texts[row] = _question(texts[row]) or texts[row]
    return texts


def _question(cell: str) -> str | None:
    try:
        value = json.loads(cell)
        if isinstance(value, list):
            asked = [message["content"] for message in value if message["role"] == "user"]
            return str.strip(asked[-1])
        options = [f"({each['label']}) {each['text']}" for each in value.get("choices") or ()]
        return "\n".join([value["stem"], *options])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
