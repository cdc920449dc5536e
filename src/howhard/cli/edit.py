"""``howhard edit``."""

from typing import Any

import click

from howhard.cli.options import call_options, panel_options, run_options
from howhard.cli.running import run_verb


@click.command("edit")
@click.argument("run")
@click.option("--model", required=True, metavar="MODEL", help="The model that rewrites questions.")
@click.option(
    "--checker", metavar="MODEL", help="The model that checks each rewrite.  [default: --model]"
)
@panel_options
@click.option(
    "--hypothesis",
    multiple=True,
    metavar="SENTENCE",
    help="Test this in place of the selected hypotheses; repeat for more.",
)
@click.option(
    "--count",
    type=click.IntRange(1),
    default=50,
    show_default=True,
    metavar="N",
    help="How many test-pool items to edit.",
)
@click.option(
    "--per-item",
    type=click.IntRange(1),
    default=3,
    show_default=True,
    metavar="N",
    help="The most edits of one item, each for another hypothesis.",
)
@click.option(
    "--direction",
    type=click.Choice(["harder", "easier", "both"]),
    default="both",
    show_default=True,
    help="Which edits to make.",
)
@call_options
@run_options("edit")
def command(**options: Any) -> None:
    """Test an explanation by rewriting questions, and get harder or easier variants.

    RUN is a run folder of `explain` or `demo`. The solvers answer each original, its edits and
    a neutral paraphrase. The accepted edits are a ready item file, items.csv.
    """
    run_verb("edit", **options)
