"""``howhard ask``."""

from typing import Any

import click

from howhard.cli.options import call_options, group, read_options, run_options
from howhard.cli.running import run_verb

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


@click.command("ask")
@click.argument("items")
@panel_options
@call_options
@read_options
@run_options("ask")
def command(**options: Any) -> None:
    """Have models answer the items, and grade the replies.

    ITEMS needs a question and an answer for each item. Give the run folder to `measure` or
    `explain` as the responses.
    """
    run_verb("ask", **options)
