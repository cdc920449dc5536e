"""Recognise log files, and find them in folders."""

import re
from collections.abc import Callable
from pathlib import Path

from howhard.data.formats import JSON_SUFFIXES, file_suffix
from howhard.data.formats.text import open_bytes
from howhard.data.logs import lighteval
from howhard.data.logs.helm import read_helm
from howhard.data.logs.inspect import read_inspect
from howhard.data.logs.lm_eval import read_lm_eval
from howhard.data.logs.model import Log
from howhard.errors import InputError

Reader = Callable[[Path], Log]

_HEAD_BYTES = 1 << 16
_HELM_PARTS = re.compile(
    r"(per_instance_stats|stats|scenario|scenario_state|instances|display_\w+)\.json"
)
_INSPECT_LISTS = ("logs.json", "listing.json", "eval-set.json")


def find_logs(path: Path) -> dict[Path, Reader] | None:
    """Return the logs that a file or folder stands for, or None if it has nothing of a harness.

    A file that only accompanies logs, as a shell pattern brings along, stands for those logs.
    """
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if not _hidden(file.relative_to(path)))
        return {file: reader for file in files if (reader := _reader(file))} or None
    if reader := _reader(path):
        return {path: reader}
    if _HELM_PARTS.fullmatch(path.name) and (spec := path.with_name("run_spec.json")).is_file():
        return {spec: read_helm}
    if has_keys(path, "instance_id", "train_trial_index", "stats"):
        raise InputError(
            f"{path} is a part of a HELM run, and does not name the model. "
            "Give the run's folder, with its run_spec.json."
        )
    if (stamp := re.search(r"_[\dT.-]{19,}\.json$", path.name)) and has_keys(path, "results"):
        samples = sorted(path.parent.glob(f"samples_*{stamp[0]}l*"))
        return dict.fromkeys(samples, read_lm_eval)
    return {} if path.name in _INSPECT_LISTS and not has_keys(path, "correct") else None


def has_keys(path: Path, *keys: str) -> bool:
    """Say whether a file is JSON and has all of some keys near its start."""
    if file_suffix(path) not in JSON_SUFFIXES or not path.is_file():
        return False
    with open_bytes(path) as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"")
    return all(re.search(rb'"%b"\s*:' % key.encode(), head) for key in keys)


def _hidden(path: Path) -> bool:
    """Editors keep copies of files in folders such as ``.ipynb_checkpoints``."""
    return any(part.startswith(".") for part in path.parts)


def _reader(path: Path) -> Reader | None:
    if path.suffix.lower() == ".eval" and path.is_file():
        return read_inspect
    if path.name == "run_spec.json":
        return read_helm
    if lighteval.FILE_NAME.fullmatch(path.name):
        return lighteval.read_lighteval
    if has_keys(path, "doc_id", "doc") and (
        path.name.startswith("samples_") or has_keys(path, "arguments")
    ):
        return read_lm_eval
    return read_inspect if has_keys(path, "eval", "task", "created") else None
