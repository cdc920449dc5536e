"""``howhard audit``."""

from typing import Any

import click

from howhard.cli.options import (
    encoder_option,
    language_option,
    ray_option,
    read_options,
    run_options,
)
from howhard.cli.running import run_verb


@click.command("audit")
@click.argument("ratings")
@click.option("--rating", metavar="COLUMN", help="The judge's ratings.  [default: rating]")
@click.option(
    "--scale",
    metavar="cefr|LOW,...,HIGH",
    help="The levels, easiest first, if not numbers or CEFR.",
)
@click.option("--judge", metavar="COLUMN", help="Which judge gave each row, to compare several.")
@click.option(
    "--method",
    type=click.Choice(["default", "exactw", "most2", "logprob"]),
    help="Rank by a published score instead of the default.",
)
@click.option(
    "--review",
    multiple=True,
    metavar="FILE...",
    help="Review sheets that a person has filled in; the newest holds the earlier rounds.",
)
@click.argument("more_sheets", nargs=-1, metavar="")
@click.option("--human", metavar="COLUMN", help="A person's ratings of some rows, to learn from.")
@click.option(
    "--human-is-random",
    is_flag=True,
    help="Those rows were drawn at random, so they may feed the estimate.",
)
@click.option("--against", metavar="COLUMN", help="A person's ratings, only to evaluate against.")
@click.option("--confidence", metavar="COLUMN", help="The column for logprob.  [default: logprob]")
@click.option(
    "--riskiest", type=int, metavar="N", help="Flagged items for the sheet.  [default: 50]"
)
@click.option("--random", type=int, metavar="N", help="Random items for the sheet.  [default: 50]")
@encoder_option
@language_option
@ray_option
@read_options
@run_options("audit")
def command(review: tuple[str, ...], more_sheets: tuple[str, ...], **options: Any) -> None:
    """Find the ratings that a person should check, and correct the rest from a few human ones.

    RATINGS is a table of texts and ratings, a run of `rate`, or a folder of Parquet files that is
    larger than memory. Fill in the review.xlsx that this writes, then run the same command with
    --review.
    """
    if more_sheets and not review:
        raise click.UsageError("Give one table of ratings, and any filled sheets after --review.")
    run_verb("audit", review=review + more_sheets, **options)
