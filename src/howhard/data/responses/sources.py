"""Read each kind of source: arrays, run folders, tables and evaluation logs."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from howhard.data import runs
from howhard.data.formats import TABLE_SUFFIXES, file_suffix
from howhard.data.items import Items, read_items
from howhard.data.logs import Reader, find_logs, read_logs
from howhard.data.logs.finding import has_keys
from howhard.data.responses.from_logs import logs_source
from howhard.data.responses.layouts import read_layout
from howhard.data.responses.observed import Grid, Source
from howhard.data.responses.py_irt import py_irt_source
from howhard.data.tables import ReadOptions, Table, read_table
from howhard.errors import InputError


class ResponseOptions(ReadOptions, total=False):
    """How to read responses. The column options of `ReadOptions` apply to the items."""

    metric: str | None
    filter: str | None
    threshold: float | None


def read_sources(
    sources: Sequence[Any], known: Items | None, options: ResponseOptions
) -> list[Source]:
    """Read every source. All logs become one, since they share their metrics and model names."""
    read: list[Source] = []
    paths: list[Path | None] = []
    logs: dict[Path, Reader] = {}
    for source in _without_repeats(_expanded(sources)):
        if isinstance(source, np.ndarray):
            read.append(Source("array", _from_array(source, known), unnamed=True))
        elif runs.is_run(source):
            read.append(_from_run(runs.open_run(source), options))
        elif not isinstance(source, Path):
            read.append(_from_table(source, known, options))
        elif (found := find_logs(source)) is not None:
            logs |= found
        else:
            paths += _table_files(source, known)
            read += [_from_file(path, known, options) for path in paths[len(read) :] if path]
        paths += [None] * (len(read) - len(paths))
    read = _with_model_names(read, paths, alone=len(read) + bool(logs) == 1)
    if logs:
        files = {path: logs[path] for path in _without_repeats(sorted(logs))}
        found_logs = read_logs(files, options.get("metric"), options.get("filter"))
        read.append(logs_source(found_logs, known))
    elif not read:
        raise _no_responses(sources[0])
    elif options.get("filter"):
        raise InputError("--filter applies to lm-evaluation-harness logs, and none was given.")
    return read


def _with_model_names(
    sources: Sequence[Source], paths: Sequence[Path | None], *, alone: bool
) -> list[Source]:
    """Name models after their file, or its folder where all files have one name.

    Rows without names keep their numbers, but those of two sources are never the same model.
    """
    files = [path for source, path in zip(sources, paths, strict=True) if path and source.unnamed]
    by_folder = len(files) > 1 and len({path.name for path in files}) == 1
    named = []
    for number, (source, path) in enumerate(zip(sources, paths, strict=True), 1):
        if source.unnamed:
            label = f"{source.name}{number}"
            if path:
                stem = Path(path.name.removesuffix(".gz")).stem
                label = path.resolve().parent.name if by_folder else stem
            rows = source.responses.models
            models = [label if not row else row if alone else f"{label}:{row}" for row in rows]
            source = replace(source, responses=replace(source.responses, models=models))
        named.append(source)
    return named


def _expanded(sources: Sequence[Any]) -> Iterator[Any]:
    """Turn texts into paths, and patterns that the shell left alone into their matches."""
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            yield source
        elif os.path.exists(path := Path(source).expanduser()):  # noqa: PTH110 - never raises
            yield path
        elif matches := sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207 - absolute too
            yield from map(Path, matches)
        else:
            raise InputError(f"{path} does not exist, and no file matches it as a pattern.")


def _without_repeats(sources: Any) -> list[Any]:
    firsts: dict[object, Any] = {}
    for source in sources:
        firsts.setdefault(source.resolve() if isinstance(source, Path) else id(source), source)
    return list(firsts.values())


def _table_files(path: Path, known: Items | None) -> list[Path]:
    if not path.is_dir():
        return [path]
    items_file = Path(known.table.origin).resolve() if known else None
    files = [
        file
        for file in sorted(path.iterdir())
        if file_suffix(file) in TABLE_SUFFIXES
        and not file.name.startswith((".", "~$"))
        and find_logs(file) is None
        and file.resolve() != items_file
    ]
    if not files:
        raise _no_responses(path)
    return files


def _no_responses(source: object) -> InputError:
    return InputError(
        f"{source} holds no responses to single items. lm-evaluation-harness writes them with "
        "--log_samples, and lighteval with --save-details."
    )


def _from_file(path: Path, known: Items | None, options: ResponseOptions) -> Source:
    if has_keys(path, "responses") and not has_keys(path, "item_id"):
        return py_irt_source(path, options.get("encoding"))
    return _from_table(path, known, options)


def _from_table(source: Any, known: Items | None, options: ResponseOptions) -> Source:
    table = read_table(source, options, responses=True)
    name = source.name if isinstance(source, Path) else "table"
    return read_layout(table, name, known, options.get("metric"), options.get("id_column"))


def _from_run(run: runs.Run, options: ResponseOptions) -> Source:
    origin = str(run.folder or f"the {run.command} result")
    if "responses" not in run.tables:
        raise InputError(
            f"{origin} comes from `howhard {run.command}`, which keeps no responses. "
            "Give a run of `howhard ask`, or the responses themselves."
        )
    table = Table(run.tables["responses"], f"the responses of {origin}")
    name = run.folder.resolve().name if run.folder else f"{run.command} result"
    items = read_items(run, options, need_text=False)
    return replace(read_layout(table, name), items=items)


def _from_array(array: np.ndarray[Any, Any], known: Items | None) -> Grid:
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        raise InputError(
            "An array of responses holds numbers, in a row for each model and a column for each "
            f"item, with NaN for missing. This one has shape {array.shape} and type {array.dtype}."
        )
    if known is not None and len(known) != array.shape[1]:
        raise InputError(
            f"The array has {array.shape[1]:,} columns, but {known.table.origin} has "
            f"{len(known):,} items. Give a column for each item, in order"
            + (": transpose it." if len(known) == array.shape[0] else ".")
        )
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(np.float32), np.nan)
    models, numbered = (list(map(str, range(count))) for count in array.shape)
    item_ids = numbered if known is None else known.ids
    return Grid(models, item_ids, np.asarray(array), lambda row, column: f"array[{row}, {column}]")
