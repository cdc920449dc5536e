"""``howhard explain``."""

from typing import Any

import click

from howhard.cli.options import (
    call_options,
    group,
    language_option,
    read_options,
    response_options,
    run_options,
)
from howhard.cli.running import run_verb

_MIXED = "  [default: mixed]"

_model_options = group(
    click.option("--model", metavar="MODEL", help="A language model to propose hypotheses."),
    click.option(
        "--labeller",
        metavar="MODEL",
        help="The model that tells where each sentence holds.  [default: --model]",
    ),
    click.option("--hypotheses", metavar="FILE", help="Your own sentences, one a line."),
    click.option(
        "--rounds",
        type=int,
        metavar="N",
        help="Proposing calls for each kind of contrast.  [default: 30]",
    ),
    click.option(
        "--contrast",
        type=click.Choice(["group", "pair", "mixed"]),
        help="How harder and easier items are shown to the model." + _MIXED,
    ),
    click.option(
        "--contrast-strength",
        type=click.Choice(["small", "large", "mixed"]),
        help="How far apart in difficulty they are." + _MIXED,
    ),
    click.option(
        "--candidates", type=int, metavar="N", help="The most proposals to test.  [default: 60]"
    ),
    click.option(
        "--labels-per-call",
        type=int,
        metavar="N",
        help="The most hypotheses to label in one call.  [default: 60]",
    ),
)

_comparison_options = group(
    click.option(
        "--compare",
        multiple=True,
        metavar="embeddings|judge|finetuned|all",
        help="A predictor to judge on the same test pool; repeat for more.",
    ),
    click.option(
        "--encoder", metavar="NAME", help="The frozen encoder to compare with.  [default: minilm]"
    ),
    click.option(
        "--finetune",
        metavar="REPO",
        help="The encoder to fine-tune and compare with.  [default: FacebookAI/roberta-base]",
    ),
)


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
@language_option
@_model_options
@_comparison_options
@call_options
@response_options
@read_options
@run_options("explain")
def command(**options: Any) -> None:
    """Say in plain sentences what makes the hard items hard.

    RESPONSES are tables or evaluation logs of which models got which items right, or a run of
    `ask` or `measure`. Without them, name a column of the items with --difficulty.
    """
    run_verb("explain", **options)
