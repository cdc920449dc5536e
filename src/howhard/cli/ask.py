"""``howhard ask``."""

from typing import Any

import click

from howhard.cli.options import call_options, panel_options, read_options, run_options
from howhard.cli.running import run_verb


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
