"""``howhard predict``."""

from typing import Any

import click

from howhard.cli.options import (
    call_options,
    encoder_option,
    group,
    language_option,
    ray_option,
    read_options,
    response_options,
    run_options,
)
from howhard.cli.running import run_verb

_learning_options = group(
    click.option(
        "--from",
        "from_run",
        metavar="RUN",
        help="Learn from a run of `explain`, or score as an earlier run of `predict` did.",
    ),
    click.option(
        "--features",
        type=click.Choice(["all", "counts"]),
        help="What to learn from; counts need no encoder.  [default: all]",
    ),
    encoder_option,
    click.option(
        "--chance",
        multiple=True,
        metavar="MODEL",
        help="Add the chance that this model of the run is right; repeat for more.",
    ),
)

_asking_options = group(
    click.option("--model", metavar="MODEL", help="Rates each question and lists wrong answers."),
    click.option(
        "--candidates",
        type=int,
        metavar="N",
        help="Wrong answers for each question: 2 to 20, or 0 for the rating alone.  [default: 10]",
    ),
    click.option(
        "--asking",
        type=click.Choice(["listwise", "pointwise", "pairwise"]),
        help="Score the answers together, one by one, or in pairs.  [default: listwise]",
    ),
    click.option(
        "--own-options/--no-own-options",
        default=None,
        help="Score a multiple-choice item's own options.  [default: on]",
    ),
    click.option(
        "--uncertainty", is_flag=True, help="Also measure the model's doubt in its own answer."
    ),
)

_popularity_options = group(
    click.option(
        "--wikipedia-contact",
        metavar="EMAIL|URL",
        help="Discount famous answers by page views. Wikimedia gets this and the answers.",
    ),
    click.option("--wikipedia-url", metavar="URL", help="A mirror to ask instead of Wikimedia."),
    click.option("--popularity", metavar="FILE", help="Your own table of answers and views."),
    click.option(
        "--alpha",
        metavar="X|tune",
        help="The discount for the most famous answers, from 0 to 1.  [default: 0.5]",
    ),
    language_option,
)

_evaluation_options = group(
    click.option(
        "--responses",
        multiple=True,
        metavar="FILE",
        help="Judge every score against these responses; repeat for more.",
    ),
    click.option(
        "--score",
        multiple=True,
        metavar="COLUMN",
        help="A difficulty column of your own to judge too; repeat for more.",
    ),
    response_options,
)


@click.command("predict")
@click.argument("items")
@_learning_options
@_asking_options
@_popularity_options
@_evaluation_options
@call_options
@ray_option
@read_options
@run_options("predict")
def command(**options: Any) -> None:
    """Predict the difficulty of questions that no model has answered yet.

    Learn it from measured items with --from, have a --model judge each question, or both. Items
    that carry `candidates` or a `direct_rating` need neither. With --from, ITEMS may be a folder of
    Parquet files that is larger than memory.
    """
    run_verb("predict", **options)
