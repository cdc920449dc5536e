"""Writing a run folder: all of it or none, and never over a file that is not ours to replace."""

import hashlib
import itertools
import json
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from howhard.data import csv_text
from howhard.data.corpus.files import find_files
from howhard.data.runs import PENDING, REPORT, SUMMARY, Run, file_digest, plain, read_summary
from howhard.errors import InputError


def check_destination(
    folder: Path, inputs: Collection[Path], names: Iterable[str] = ("items.csv", REPORT)
) -> None:
    """Refuse a folder where writing `names` would destroy an input or somebody's work."""
    cure = "Choose another folder with --out."
    if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
        raise InputError(f"A file stands where the folder {folder} would be. {cure}")
    if _is_input(folder, inputs) and read_summary(folder):
        raise InputError(f"The run in {folder} is an input, and would be overwritten. {cure}")
    if _is_input(folder, inputs) and folder.is_dir() and find_files(folder)[0]:
        raise InputError(f"{folder} is an input, and would pass for a run folder. {cure}")
    _finish_pending(folder)
    ours = _untouched_files(folder)
    for name in (*names, SUMMARY):
        path = folder / name
        if _is_input(path, inputs):
            raise InputError(f"{path} is an input, and would be overwritten. {cure}")
        if path.exists() and name not in ours:
            raise InputError(
                f"{path} would be overwritten, and howhard did not write it as it now is. "
                "Move it, or choose another folder with --out."
            )


def with_free_sheet_names(run: Run, folder: Path, inputs: Collection[Path]) -> Run:
    """Number the run's sheets past those in `folder` that a person has filled in."""
    if not run.sheets:
        return run
    ours = _untouched_files(folder)

    def is_free(path: Path) -> bool:
        return not path.exists() or (path.name in ours and not _is_input(path, inputs))

    def free_name(path: Path) -> str:
        numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
        return next(filter(is_free, itertools.chain([path], numbered))).name

    return replace(run, sheets={free_name(folder / n): s for n, s in run.sheets.items()})


def save_run(run: Run, report: str, folder: Path, inputs: Collection[Path]) -> None:
    """Write the run and its report into `folder`, in place of any earlier run."""
    tables = {f"{name}.csv": table for name, table in run.tables.items()}
    files: dict[str, Iterable[bytes]] = {
        REPORT: [report.encode(errors="replace")],
        "items.csv": (
            csv_text.to_csv(part, header=not at) for at, part in enumerate(run.batches())
        ),
        **{name: [csv_text.to_csv(table)] for name, table in tables.items()},
        **{f"{name}.json": [_json(plain(value))] for name, value in run.documents.items()},
        **{name: [content] for name, content in run.sheets.items()},
    }
    try:
        check_destination(folder, inputs, files)
        outdated = _untouched_files(folder) - {*files, SUMMARY}
        with _staging(folder) as staged:
            listing = {name: _write(staged / name, parts) for name, parts in files.items()}
            for name, table in {"items.csv": run.schema.to_frame(), **tables}.items():
                listing[name]["columns"] = csv_text.column_kinds(table)
            _write(staged / SUMMARY, [_json({**run.summary, "files": listing}, indent=2)])
        _finish_pending(folder)
        for name in outdated:
            if not _is_input(folder / name, inputs):
                (folder / name).unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. "
            "Close any of its files that are open, or choose another folder with --out."
        ) from None


def _json(value: Any, indent: int | None = None) -> bytes:
    return json.dumps(value, indent=indent, allow_nan=False).encode()


def _is_input(path: Path, inputs: Collection[Path]) -> bool:
    return path.exists() and any(known.exists() and path.samefile(known) for known in inputs)


def _untouched_files(folder: Path) -> set[str]:
    summary = read_summary(folder)
    if summary is None:
        return set()
    return {SUMMARY} | {
        name
        for name, entry in summary["files"].items()
        if (folder / name).is_file() and file_digest(folder / name) == entry["sha256"]
    }


def _write(path: Path, parts: Iterable[bytes]) -> dict[str, Any]:
    """Write a file, and return its entry in the summary's list."""
    fingerprint = hashlib.sha256()
    with path.open("wb") as file:
        for part in parts:
            file.write(part)
            fingerprint.update(part)
    return {"sha256": fingerprint.hexdigest()}


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """One rename commits the whole run: from then on, readers prefer the pending files."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".howhard-", dir=folder) as scratch:
        staged = Path(scratch, "run")
        staged.mkdir()
        yield staged
        staged.rename(folder / PENDING)


def _finish_pending(folder: Path) -> None:
    pending = folder / PENDING
    if pending.is_dir():
        for path in sorted(pending.iterdir(), key=lambda path: path.name == SUMMARY):
            path.replace(folder / path.name)
        pending.rmdir()
