"""Match the ids in responses to the items."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from howhard.data.items import Items, items_from_ids, read_items
from howhard.data.names import quoted
from howhard.data.responses.observed import Grid, Listed, Source
from howhard.data.tables import Table
from howhard.errors import InputError


def described_items(sources: Sequence[Source]) -> Items:
    """Return the items of all sources together, with whatever the sources say about them."""
    described = [source.items for source in sources if source.items]
    ids = dict.fromkeys(item_id for source in sources for item_id in source.responses.item_ids)
    if not described:
        return items_from_ids(list(ids), sources[0].name)
    _refuse_different_questions(described)
    if ids.keys() <= set(described[0].ids) and len(described) == 1:
        return described[0]
    frames = [_under_usual_names(items) for items in described]
    frames.append(pl.DataFrame({"item_id": list(ids)}))
    frame = pl.concat(frames, how="diagonal_relaxed")
    frame = frame.unique("item_id", keep="first", maintain_order=True)
    return read_items(Table(frame, "the sources' items"), need_text=False)


def matched(source: Source, items: Items) -> Grid | Listed:
    """Return a source's responses under the items' ids, and refuse one to an unknown item."""
    part = source.responses
    if items.columns.id is None and not source.logs and part.item_ids != items.ids:
        return replace(part, item_ids=_row_numbers(part, items))
    known = set(items.ids)
    unknown = [at for at, item_id in enumerate(part.item_ids) if item_id not in known]
    if unknown:
        first = part.item_ids[unknown[0]]
        raise InputError(
            f"{part.item_place(unknown[0])}: the item {first!r} is not in {items.table.origin}"
            + (f" (nor are {len(unknown) - 1:,} more)" if unknown[1:] else "")
            + f". {_cure(first, items)}"
        )
    return part


def _row_numbers(part: Grid | Listed, items: Items) -> list[str]:
    """Match responses to items without ids, where they show whether they count from 0 or 1."""
    ids = set(part.item_ids)
    if "0" in ids and ids <= set(items.ids):
        return part.item_ids
    from_one = {str(row + 1): item_id for row, item_id in enumerate(items.ids)}
    if str(len(items)) in ids and ids <= from_one.keys():
        return [from_one[item_id] for item_id in part.item_ids]
    raise InputError(
        f"{items.table.origin} has no id column, so the responses to {quoted(part.item_ids, 3)} "
        "cannot be matched to its rows. Add an item_id column, or name one with --id-column."
    )


def _cure(item_id: str, items: Items) -> str:
    for known in items.ids:
        if known.casefold().lstrip("0") == item_id.casefold().lstrip("0").removesuffix(".0"):
            return f"It has {known!r}; ids are text, and must be written alike in both files."
    return f"Its ids begin {quoted(items.ids, 3)}. Add the item there, or delete its responses."


def _refuse_different_questions(described: Sequence[Items]) -> None:
    seen: dict[str, tuple[str, Items, int]] = {}
    for items in described:
        for row, (item_id, text) in enumerate(zip(items.ids, items.texts, strict=True)):
            earlier, source, at = seen.setdefault(item_id, (text, items, row))
            if text and earlier and text != earlier:
                raise InputError(
                    f"The id {item_id!r} stands for different questions in "
                    f"{source.table.place(at)} and {items.table.place(row)}. "
                    "Measure them apart, or give them different ids."
                )


def _under_usual_names(items: Items) -> pl.DataFrame:
    parts = items.columns
    usual = {"item_id": items.ids}
    if parts.text:
        usual["question"] = items.texts
    rest = items.table.frame.drop(parts.id or [], parts.text or [], *usual, strict=False)
    return pl.DataFrame(usual).hstack(rest)
