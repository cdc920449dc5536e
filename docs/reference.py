"""Write commands.md and api.md from the real help text and docstrings: python -m docs.reference"""

import inspect
import typing
from pathlib import Path

import click

import howhard
from howhard.cli import main

_NOTE = "<!-- Written by `python -m docs.reference`. -->"


def commands() -> str:
    """Every command's --help."""
    top = click.Context(main, info_name="howhard", terminal_width=100, **main.context_settings)
    sections = [f"# Commands\n\n{_NOTE}\n\n```text\n{top.get_help()}\n```"]
    for verb in howhard.VERBS:
        context = click.Context(main.get_command(top, verb), top, verb)
        sections.append(f"## {verb}\n\n```text\n{context.get_help()}\n```")
    return "\n\n".join(sections) + "\n"


def api() -> str:
    """Every public name's signature and docstring."""
    about = (
        "Each verb returns a [`Result`](runs.md#in-python). Its keywords are the options of the "
        "[command](commands.md) of the same name."
    )
    others = [name for name in howhard.__all__ if name not in howhard.VERBS]
    entries = [_entry(name, getattr(howhard, name)) for name in (*howhard.VERBS, *others)]
    return "\n\n".join([f"# Python API\n\n{_NOTE}\n\n{about}", *entries]) + "\n"


def _entry(name: str, value: object, heading: str = "##") -> str:
    text = (inspect.getdoc(value) or "").replace(
        "Returns\n-------\nRun", "Returns\n-------\nResult"
    )
    if inspect.isfunction(value):
        text = f"{name}{_signature(value)}\n\n{text}"
    members = vars(value).items() if inspect.isclass(value) else ()
    return "\n\n".join(
        [
            f"{heading} {name}\n\n```text\n{text}\n```",
            *(
                _entry(f"{name}.{key}", member, "###")
                for key, member in members
                if not key.startswith("_")
                and (inspect.isfunction(member) or type(member) is property)
            ),
        ]
    )


def _signature(function) -> str:
    """The parameters without their types, and with shared options spelled out."""
    parts = []
    for each in inspect.signature(function).parameters.values():
        if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) and "*" not in parts:
            parts.append("*")
        if each.kind is each.VAR_KEYWORD:
            parts += [f"{key}=..." for key in typing.get_args(each.annotation)[0].__annotations__]
        elif each.name != "self":
            parts.append(str(each.replace(annotation=each.empty)))
    lines = click.wrap_text(", ".join(parts), 96, "    ", "    ")
    return f"(\n{lines}\n)" if len(parts) > 4 else f"({', '.join(parts)})"


PAGES = {"commands.md": commands, "api.md": api}

if __name__ == "__main__":
    for page, write in PAGES.items():
        Path(__file__).with_name(page).write_text(write(), encoding="utf-8")
