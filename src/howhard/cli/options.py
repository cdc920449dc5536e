"""Options that several commands share. Each has the name of the Python verb's keyword."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def group(*decorators: Decorator) -> Decorator:
    """One decorator that adds several options, in the order given."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def run_options(verb: str) -> Decorator:
    """--out and --seed."""
    return group(
        click.option(
            "--out",
            type=Path,
            default=f"howhard-{verb}",
            show_default=True,
            metavar="DIR",
            help="The run folder to write.",
        ),
        click.option(
            "--seed",
            type=click.IntRange(0, 2**32 - 1),
            default=0,
            show_default=True,
            metavar="N",
            help="Fixes every random choice.",
        ),
    )


read_options = group(
    click.option("--id-column", metavar="COLUMN", help="The column of item ids."),
    click.option("--text-column", metavar="COLUMN", help="The column of questions or texts."),
    click.option("--answer-column", metavar="COLUMN", help="The column of reference answers."),
    click.option("--choices-column", metavar="COLUMN", help="The column of answer choices."),
    click.option("--sheet", metavar="NAME", help="The sheet to read from a workbook."),
    click.option(
        "--encoding",
        metavar="NAME",
        help="The files' encoding, if not UTF-8, UTF-16 or Windows-1252.",
    ),
)

response_options = group(
    click.option("--metric", metavar="NAME", help="The score to read from logs or a long table."),
    click.option("--filter", metavar="NAME", help="The lm-evaluation-harness filter to read."),
    click.option(
        "--threshold",
        type=click.FloatRange(0, min_open=True),
        metavar="X",
        help="Count a score of X or more as right. Without it, scores are fitted as they are.",
    ),
)

call_options = group(
    click.option(
        "--dry-run", is_flag=True, help="Print the calls, tokens and batch rounds needed, and stop."
    ),
    click.option(
        "--max-calls", type=click.IntRange(0), metavar="N", help="Make at most N model calls."
    ),
    click.option(
        "--concurrency", type=click.IntRange(1), metavar="N", help="Calls in flight at once."
    ),
)

panel_options = group(
    click.option(
        "--solver",
        multiple=True,
        required=True,
        metavar="MODEL[#STYLE]",
        help="A model that answers; repeat for a panel. STYLE is steps (the default), brief, "
        "direct, examples, or a .txt file with your own instruction.",
    ),
    click.option("--judge", metavar="MODEL", help="Grades the replies that code cannot settle."),
    click.option(
        "--max-tokens",
        type=click.IntRange(1),
        metavar="N",
        help="A solver's longest reply.  [default: set by the style]",
    ),
)

encoder_option = click.option(
    "--encoder", metavar="NAME", help="The text encoder: a model, an endpoint or a file of vectors."
)

ray_option = click.option(
    "--ray",
    metavar="ADDRESS",
    help="Score Parquet on this Ray cluster: HOST:PORT, auto, or local to start one.",
)

language_option = click.option(
    "--language", metavar="CODE", help="The language of the texts, such as fr.  [default: guessed]"
)
