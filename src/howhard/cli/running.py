"""What every command does with its parsed options."""

import re
import sys
from pathlib import Path
from typing import Any

import click

import howhard

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def run_verb(verb: str, *, out: Path, **options: Any) -> None:
    """Call the Python verb with the options the user gave, save its run, and print the findings."""
    from howhard.data.runs import REPORT
    from howhard.data.saving import check_destination
    from howhard.result import paths_among

    if "max_calls" in options:
        options["batch_dir"] = out / "batch"
    given = {name: value for name, value in options.items() if value not in (None, ())}
    check_destination(out, paths_among(given.values()))
    result = getattr(howhard, verb)(**given)
    if given.get("dry_run"):
        _print_findings(result.findings)
        return
    result = result.save(out)
    _print_findings(result.findings)
    click.echo(printable(f"\nReport: {out / REPORT}"))
    for name in result.sheets:
        click.echo(printable(f"To fill in: {out / name}"))
    if reason := result.summary.get("unfinished"):
        raise howhard.HowhardError(reason)


def printable(text: str) -> str:
    """Text that can neither steer the terminal nor fail in its encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL_CHARACTERS.sub("?", text).encode(encoding, "replace").decode(encoding)


def _print_findings(findings: list[str]) -> None:
    for sentence in findings:
        click.echo(printable(sentence))
