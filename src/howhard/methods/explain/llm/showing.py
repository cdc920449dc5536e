"""How an item appears in a prompt. Its id, other columns and difficulty never do."""

from howhard.data.items import Items
from howhard.models import quote

EXAMPLE_LENGTH = 3000
"""Characters kept of each part of an item that shares its prompt with others."""


def parts(items: Items, row: int) -> dict[str, str]:
    """An item's question, and its choices and reference answer if it has them, by title."""
    choices, reference = items.choices[row], items.reference_choices()[row]
    texts = {
        "Question": items.texts[row],
        "Choices": "\n".join(f"- {choice}" for choice in choices or ()),
        # A key such as "2" means nothing without knowing where the count starts.
        "Reference answer": (
            choices[reference] if choices and reference is not None else items.answers[row]
        ),
    }
    return {title: text for title, text in texts.items() if text}


def show(items: Items, row: int, longest: int | None = None) -> str:
    """An item's parts as quoted text, each cut to about `longest` characters."""
    titled = parts(items, row).items()
    return "\n".join(f"{title}:\n{quote(_shortened(text, longest))}" for title, text in titled)


def show_example(items: Items, row: int, heading: str) -> str:
    """One of several items in a prompt, under its heading."""
    return f"## {heading}\n{show(items, row, EXAMPLE_LENGTH)}"


def _shortened(text: str, longest: int | None) -> str:
    if longest is None or len(text) <= longest:
        return text
    half = longest // 2
    return f"{text[:half]}\n[... the middle is left out ...]\n{text[-half:]}"
