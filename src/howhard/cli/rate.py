"""``howhard rate``."""

from typing import Any

import click

from howhard.cli.options import call_options, read_options, run_options
from howhard.cli.running import run_verb


@click.command("rate")
@click.argument("items")
@click.option(
    "--model", required=True, metavar="MODEL", help="The judge, such as openai/NAME or hf/REPO."
)
@click.option(
    "--scale",
    required=True,
    metavar="cefr|LOW,...,HIGH",
    help="The levels, easiest first, such as easy,medium,hard or 1,...,5.",
)
@click.option("--rubric", metavar="FILE", help="A text file that says what the levels mean.")
@call_options
@read_options
@run_options("rate")
def command(**options: Any) -> None:
    """Have a model rate each text's difficulty on an ordered scale.

    Give the run folder to `audit` to find the ratings that a person should check.
    """
    run_verb("rate", **options)
