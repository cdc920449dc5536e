"""The result of a public verb: a run that can also be read, displayed and saved."""

import difflib
import functools
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ParamSpec, get_args

import polars as pl

from howhard.data import saving
from howhard.data.runs import Run, RunSource, open_run
from howhard.errors import InputError
from howhard.report import render

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True, eq=False, repr=False)
class Result(Run):
    """What a verb found. It is accepted wherever its run folder would be.

    `items` is a Polars frame and `summary` a dictionary. Each further table is an attribute
    named after its file: ``result.models`` is ``models.csv``. The items of a folder of Parquet
    stay on disk until `items` is used; ``batches()`` reads them a frame at a time.
    """

    inputs: tuple[Path, ...] = ()

    @property
    def findings(self) -> list[str]:
        """The sentences that open the report."""
        return render.findings(self)

    def save(self, folder: str | os.PathLike[str]) -> "Result":
        """Write the run folder, and return the result as it was saved.

        An earlier run's files are replaced. An input, or a file that a person has changed, never
        is: a sheet takes the next free number, and any other clash raises `InputError`.
        """
        folder = Path(folder)
        run = saving.with_free_sheet_names(self, folder, self.inputs)
        saving.save_run(run, render.report(run), folder, self.inputs)
        return _as_result(replace(run, folder=folder), self.inputs)

    def __getattr__(self, name: str) -> pl.DataFrame:
        tables: dict[str, pl.DataFrame] = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"No table {name!r}; this result has {['items', *tables]}.")
        return tables[name]

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        return render.notebook(self)


def load(folder: RunSource) -> Result:
    """Open a run folder as the result that wrote it."""
    return _as_result(open_run(folder), ())


def public(method: Callable[Arguments, Run]) -> Callable[Arguments, Result]:
    """Make a method's function a public verb, whose result remembers which files it read."""

    @functools.wraps(method)
    def verb(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        _check_keywords(method, options)
        inputs = paths_among([*arguments, *options.values()])
        return _as_result(method(*arguments, **options), inputs)

    return verb


def _check_keywords(method: Callable[..., Run], options: Mapping[str, Any]) -> None:
    """A verb's ``**options`` would swallow a misspelt keyword, and run on the default."""
    known: set[str] = set()
    for name, parameter in inspect.signature(method).parameters.items():
        is_bundle = parameter.kind is parameter.VAR_KEYWORD
        known.update(get_args(parameter.annotation)[0].__annotations__ if is_bundle else [name])
    for name in options:
        if name not in known:
            near = difflib.get_close_matches(name, known, 1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise TypeError(f"{method.__name__}() has no keyword {name!r}.{hint}")
    if (options.get("seed") or 0) < 0:
        raise InputError(f"The seed must be 0 or more, not {options['seed']}.")


def paths_among(values: Iterable[object]) -> tuple[Path, ...]:
    """The files and folders that a verb's arguments name."""
    flat = (v for value in values for v in (value if isinstance(value, list | tuple) else [value]))
    named = (value.folder if isinstance(value, Run) else value for value in flat)
    return tuple(
        Path(name).resolve()
        for name in named
        if isinstance(name, str | os.PathLike) and os.path.exists(name)  # noqa: PTH110 (never raises)
    )


def _as_result(
    run: Run,
    inputs: tuple[Path, ...],
) -> Result:
    return Result(**{field.name: getattr(run, field.name) for field in fields(Run)}, inputs=inputs)
