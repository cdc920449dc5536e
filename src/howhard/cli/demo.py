"""``howhard demo``."""

from typing import Any

import click

from howhard.cli.options import run_options
from howhard.cli.running import run_verb


@click.command("demo")
@run_options("demo")
def command(**options: Any) -> None:
    """Explain a bundled example: no model, key or network needed.

    The example is 300 short questions, with the answers that small open models gave to them.
    """
    run_verb("demo", **options)
