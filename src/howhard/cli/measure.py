"""``howhard measure``."""

from typing import Any

import click

from howhard.cli.options import read_options, response_options, run_options
from howhard.cli.running import run_verb


@click.command("measure")
@click.argument("responses", nargs=-1, required=True)
@click.option(
    "--items", metavar="FILE", help="The questions, joined to the responses on their ids."
)
@click.option(
    "--irt",
    type=click.Choice(["rasch", "2pl"], case_sensitive=False),
    help="The item response model.  [default: rasch, or the anchor's]",
)
@click.option("--anchor", metavar="RUN", help="Keep this run's item parameters, and so its scale.")
@click.option(
    "--item-prior/--no-item-prior",
    default=True,
    help="Draw noisy item estimates towards the rest, or give plain maximum likelihood.  "
    "[default: on]",
)
@click.option(
    "--chance",
    type=float,
    metavar="P",
    help="The chance of a lucky guess.  [default: one over each item's number of options]",
)
@click.option(
    "--short-form",
    type=int,
    metavar="K",
    help="Choose the K most informative items.  [default: a quarter, up to 100]",
)
@click.option("--py-irt", is_flag=True, help="Also write the parameters in py-irt's format.")
@response_options
@read_options
@run_options("measure")
def command(**options: Any) -> None:
    """Measure how hard each item is, from models' responses.

    RESPONSES are wide or long tables, runs of `ask`, or the logs of lm-evaluation-harness, Inspect,
    HELM or lighteval: files, folders or glob patterns.
    """
    run_verb("measure", **options)
