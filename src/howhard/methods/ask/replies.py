"""Find the part of a reply that states its answer."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

from howhard.methods.ask.normalising import plain

GIVES_UP = re.compile(r"\b(?:(?:do not|don't) know|not sure|unsure|no idea|no clue)\b", re.I)

_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_TAGGED = re.compile(r"<answer>([^<]*)</answer>", re.IGNORECASE)
_AFTERTHOUGHT = re.compile(r"(?:confidence|check|verification) ?:|let me know\b", re.IGNORECASE)
_MARKER = re.compile(
    r"\banswer\"? ?(?:is ?)?[:：]"
    r"|\b(?:the|my) (?:final |correct |right |best )?answer is\b(?! correct)"
    r"|####(?= *[^\w\s]{0,2}[0-9][^\sa-z]* *$)",
    re.IGNORECASE | re.MULTILINE,
)
_RETRACTION = re.compile(r"\b(?:wait|actually|oops|correction|on second thought)[,:.!]", re.I)
_NEW_QUESTION = re.compile(r"\n\s*(?:Question|Q) ?[0-9]*:")
_LIST_NUMBER = re.compile(r"^ *(?:Step [0-9]+[:.]|[0-9]+[.)] (?=\S))", re.MULTILINE)
_BREAK = re.compile(
    r"\s*\n\s*|(?:(?<=[^\W_]{3}[.!?])|(?<=[0-9a-z)][0-9a-z%)][.!?])|(?<=[0-9][.!?])) +"
)
_EXPLANATION = re.compile(r"(?<=\S),? (?:because|since) (?!.*:.*=).*", re.IGNORECASE)
_MOST_CHARACTERS = 20_000


@dataclass(frozen=True)
class Statement:
    """The sentences in which a reply gives its answer.

    Attributes
    ----------
    text
        All of them, as written.
    marked
        Whether they follow a marker such as "Answer:", so that the answer should come first.
    """

    sentences: list[str]
    text: str
    marked: bool


def statement(reply: str, *, cut_off: bool = False) -> Statement:
    """What follows the reply's last marker or change of mind, or else the whole reply.

    A reply that was cut off keeps only an answer that it had finished stating.
    """
    text = _unwrapped(reply[-_MOST_CHARACTERS:])
    text = plain(_BOXED.sub(r"\nAnswer: \1\n", _TAGGED.sub(r"\nAnswer: \1\n", text)))
    if (first := _MARKER.search(text)) and (new := _NEW_QUESTION.search(text, first.end())):
        text, cut_off = text[: new.start()], False
    *before, text = _MARKER.split(text)
    *retracted, text = _RETRACTION.split(text)
    marked = bool(before) and not retracted
    if len(_LIST_NUMBER.findall(text)) > 1:
        text = _LIST_NUMBER.sub("", text)
    sentences = [part for part in _BREAK.split(text.strip()) if part.strip("$. ")]
    if cut_off:
        finished = len(sentences) > 1 and (marked or len(sentences[0].split()) == 1)
        sentences = sentences[:1] if finished else []
        text = "".join(sentences)
    sentences[1:] = [part for part in sentences[1:] if not _AFTERTHOUGHT.match(part)]
    return Statement([_EXPLANATION.sub("", part) for part in sentences], text.strip(), marked)


def _unwrapped(reply: str) -> str:
    """The answer alone of a reply that is a JSON object."""
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        fields = json.loads(reply.strip().strip("`").removeprefix("json"), parse_float=str)
        if isinstance(fields["answer"], str | int):
            return f"Answer: {fields['answer']}"
    return reply


def final_answer(reference: str) -> str:
    """The answer at the end of a worked solution. A short reference is its own answer."""
    if boxed := _BOXED.findall(reference):
        return str(boxed[-1]).strip()
    *working, last = re.split(r"####|" + _MARKER.pattern, reference, flags=re.IGNORECASE)
    return (last.strip().partition("\n")[0] if working else last).strip()
