"""``howhard explain``."""

from typing import Any

import click

from howhard.cli.options import read_options, response_options, run_options
from howhard.cli.running import run_verb


@click.command("explain")
@click.argument("responses", nargs=-1)
@click.option("--items", metavar="FILE", help="The questions, with any answers and choices.")
@click.option(
    "--difficulty", metavar="COLUMN", help="A numeric or ordered column to explain instead."
)
@click.option(
    "--scale", metavar="cefr|LOW,...,HIGH", help="The order of that column's levels, if unusual."
)
@click.option(
    "--group", metavar="COLUMN", help="Explain differences within these groups, such as tasks."
)
@click.option(
    "--hypothesis-column",
    multiple=True,
    metavar="COLUMN",
    help="A yes/no or category column to try as a hypothesis; repeat for more.",
)
@click.option(
    "--language", metavar="CODE", help="The questions' language, such as fr.  [default: guessed]"
)
@response_options
@read_options
@run_options("explain")
def command(**options: Any) -> None:
    """Say in plain sentences what makes the hard items hard.

    RESPONSES are tables or evaluation logs of which models got which items right, or a run of
    `ask` or `measure`. Without them, name a column of the items with --difficulty.
    """
    run_verb("explain", **options)
