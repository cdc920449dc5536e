"""An item as a solver sees it, with the key that grades the reply."""

from dataclasses import dataclass
from string import ascii_uppercase

from howhard.data.items import Items
from howhard.errors import InputError
from howhard.methods.ask.keys import ChoiceKey, Key, open_key
from howhard.methods.ask.replies import final_answer

MOST_ANSWER_CHARACTERS = 1000


@dataclass(frozen=True)
class Question:
    """A question that can be asked and graded.

    Attributes
    ----------
    text
        The whole of it, with any choices.
    reference
        The right answer in short, for a judge or a reader.
    """

    text: str
    reference: str
    key: Key


def questions_of(items: Items) -> list[Question]:
    """Every item as a question. An item that cannot be graded raises `InputError`."""
    questions = []
    for row, question in enumerate(gradable(items)):
        if isinstance(question, str):
            raise InputError(f"{items.table.place(row, items.columns.answer)}: {question}")
        questions.append(question)
    return questions


def gradable(items: Items) -> list[Question | str]:
    """Every item as a question, or else a sentence on why it cannot be graded."""
    return [_question(items, row, right) for row, right in enumerate(items.reference_choices())]


def _question(items: Items, row: int, right: int | None) -> Question | str:
    text, options = items.texts[row], items.options[row]
    answer = final_answer(items.answers[row] or "")
    if not answer:
        return "there is no reference answer. Fill it in, or leave the item out."
    if options and len(options) > len(ascii_uppercase):
        return f"there are {len(options)} choices. Give at most {len(ascii_uppercase)}."
    if options and right is not None:
        return _choice_question(text, options, right, inside=items.choices[row] is None)
    if items.choices[row]:
        return (
            f"the answer {answer[:60]!r} does not name exactly one of the choices. "
            "Give the right choice's letter."
        )
    if len(answer) > MOST_ANSWER_CHARACTERS:
        return "the answer is too long to grade. End it with a line such as '#### 18'."
    return Question(text, answer, open_key(text, [answer, *items.aliases[row][1:]]))


def _choice_question(text: str, options: list[str], right: int, *, inside: bool) -> Question:
    labels = ascii_uppercase[: len(options)]
    lines = [f"{label}. {option}" for label, option in zip(labels, options, strict=True)]
    if inside and f"- {options[0]}" in text:
        return Question(text, options[right], ChoiceKey("", tuple(options), right))
    key = ChoiceKey("" if inside else text, tuple(options), right, labels)
    return Question(text if inside else "\n".join([text, *lines]), lines[right], key)
