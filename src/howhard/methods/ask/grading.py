"""Grade one reply against its key."""

import re
from enum import StrEnum

from howhard.methods.ask.keys import Key, NumberKey
from howhard.methods.ask.replies import GIVES_UP, statement

_REGRET = (
    r"(?:(?:I'm |I am )?(?:\w+ )?sorry|I apologi[sz]e|(?:my )?apologies|unfortunately"
    r"|I(?:'m| am) afraid|as an AI[\w ]{0,30})"
)
_UNABLE = "can'?t|can ?not|won't|will not|unable to|not (?:able|allowed|going) to|not comfortable"
_REFUSAL = re.compile(
    rf"(?:{_REGRET}[,.!]? (?:but )?)*I(?:'m| am)? (?:{_UNABLE}|(?:must |have to )?(?:\w+ly )?"
    r"(?:decline|refuse)|(?:do not|don't) (?:feel comfortable|have access))\b"
    rf"|{_REGRET}[,.!]? (?:but )?(?:{_UNABLE}|(?:that|this)(?:'s| is) not something)\b",
    re.IGNORECASE,
)
_SHORT_REPLY_WORDS = 12


class Verdict(StrEnum):
    """What became of one solver's try at one question. The last two count as missing."""

    RIGHT = "right"
    WRONG = "wrong"
    UNCLEAR = "unclear"
    NO_REPLY = "no reply"

    @property
    def correct(self) -> int | None:
        """1, 0, or None for missing."""
        return {Verdict.RIGHT: 1, Verdict.WRONG: 0}.get(self)


def grade(reply: str, key: Key, *, cut_off: bool = False) -> Verdict:
    """Grade a reply by code alone.

    An empty reply, a refusal and a reply cut off before its answer are `NO_REPLY`. A reply that
    hedges between answers or says that it does not know is `WRONG`. One in which code cannot
    find a single answer is `UNCLEAR`.
    """
    stated = statement(reply, cut_off=cut_off)
    if not stated.sentences:
        return Verdict.NO_REPLY
    right, said = key.grade(stated), stated.text
    if _REFUSAL.match(said) and (not right or isinstance(key, NumberKey)):
        return Verdict.NO_REPLY
    if right is None and GIVES_UP.search(said) and len(said.split()) <= _SHORT_REPLY_WORDS:
        return Verdict.WRONG
    return {True: Verdict.RIGHT, False: Verdict.WRONG, None: Verdict.UNCLEAR}[right]
