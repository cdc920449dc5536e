"""The command line. Each command parses, calls the Python verb of its name, and prints."""

from importlib import import_module
from typing import Any

import click

import howhard


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(howhard.VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in howhard.VERBS:
            return None
        command: click.Command = import_module(f"howhard.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        from howhard.cli.running import printable

        try:
            return super().invoke(ctx)
        except howhard.WaitingForBatch as waiting:
            click.echo(printable(str(waiting)))
            ctx.exit(waiting.exit_status)
        except howhard.HowhardError as error:
            click.echo(printable(f"Error: {error}"), err=True)
            ctx.exit(error.exit_status)
        except KeyboardInterrupt:
            click.echo("Stopped. Replies received so far are in the cache.", err=True)
            ctx.exit(130)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(howhard.__version__, prog_name="howhard")
def main() -> None:
    """Measure how hard questions are, explain why, predict it, and audit difficulty ratings.

    Start with `howhard demo`. Every command writes a run folder with a report.html.
    """
