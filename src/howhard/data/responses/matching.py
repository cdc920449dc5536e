"""Match the ids in responses to the items."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace

import polars as pl

from howhard.data import names
from howhard.data.formats.cells import as_text
from howhard.data.items import Items, items_from_ids, read_items
from howhard.data.names import quoted
from howhard.data.responses.observed import Grid, Listed, Source
from howhard.data.tables import Table
from howhard.errors import InputError


def told_apart(sources: Sequence[Source]) -> Sequence[Source]:
    """Where the tasks of several tables share ids, as if each counted from 0, write ``TASK/ID``."""
    if len(sources) < 2:
        return sources
    full = [_full_ids(source) for source in sources]
    meant = {(short, long.casefold()) for ids in full for short, long in ids.items()}
    written = {item_id for source in sources for item_id in source.responses.item_ids}
    clash = len(meant) > len({short for short, _ in meant})
    if not clash and all(written.isdisjoint(ids.values()) for ids in full):
        return sources
    return [_renamed(source, ids) for source, ids in zip(sources, full, strict=True)]


def _full_ids(source: Source) -> dict[str, str]:
    """Each id that does not yet name its task, and the id that does."""
    items = source.items
    if source.logs or items is None or not (column := items.table.find(*names.TASK)):
        return {}
    return {
        item_id: f"{task}/{item_id}"
        for item_id, task in zip(items.ids, items.table.text(column), strict=True)
        if task and not item_id.startswith(f"{task}/")
    }


def _renamed(source: Source, full: dict[str, str]) -> Source:
    if not (full and source.items):
        return source
    part, items = source.responses, source.items
    return replace(
        source,
        responses=replace(part, item_ids=[full.get(each, each) for each in part.item_ids]),
        items=replace(items, ids=[full.get(each, each) for each in items.ids]),
    )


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
    kinds = {(name, dtype) for frame in frames for name, dtype in frame.schema.items()}
    mixed = {name for name, times in Counter(name for name, _ in kinds).items() if times > 1}
    frames = [
        frame.with_columns(as_text(cells) for cells in frame if cells.name in mixed)
        for frame in frames
    ]
    frame = pl.concat(frames, how="diagonal")
    frame = frame.unique("item_id", keep="first", maintain_order=True)
    return read_items(Table(frame, "the sources' items"), need_text=False)


def numbered_like(items: Items, sources: Sequence[Source]) -> Items:
    """Number items without ids from 0 or from 1, where the responses show which way they count."""
    parts = [source.responses for source in sources if not source.logs]
    ids = dict.fromkeys(item_id for part in parts for item_id in part.item_ids)
    if items.columns.id or not ids or ("0" in ids and ids.keys() <= set(items.ids)):
        return items
    from_one = [str(row + 1) for row in range(len(items))]
    if from_one[-1] in ids and ids.keys() <= set(from_one) and len(parts) == len(sources):
        return replace(items, ids=from_one)
    raise InputError(
        f"{items.table.origin} has no id column, so the responses to {quoted(list(ids), 3)} "
        "cannot be matched to its rows. Add an item_id column, or name one with --id-column."
    )


def matched(source: Source, items: Items, known: Container[str]) -> Grid | Listed:
    """Return a source's responses, and refuse one to an item whose id is not `known`."""
    part = source.responses
    unknown = [at for at, item_id in enumerate(part.item_ids) if item_id not in known]
    if unknown:
        first = part.item_ids[unknown[0]]
        raise InputError(
            f"{part.item_place(unknown[0])}: the item {first!r} is not in {items.table.origin}"
            + (f" (nor are {len(unknown) - 1:,} more)" if unknown[1:] else "")
            + f". {_cure(first, items)}"
        )
    return part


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
            if text and earlier and text.split() != earlier.split():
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
