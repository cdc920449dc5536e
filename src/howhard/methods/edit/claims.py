"""Which of a run's hypotheses the edits will test, and which cannot be edited."""

from collections.abc import Sequence
from dataclasses import dataclass

from howhard.data.runs import Run
from howhard.errors import InputError
from howhard.features import PROPERTIES
from howhard.methods.explain import Explanation, Hypothesis, Threshold, candidates_of

_LONGEST_SENTENCE = 500
_FINAL_ANSWER_PROPERTIES = ("answer_final_", "answer_is_")
_KEY_ALONE = "it is about the answer key alone, not the question"


@dataclass(frozen=True)
class Claim:
    """A hypothesis, with what it predicts.

    Attributes
    ----------
    sign
        1 if an item should be harder when the sentence holds, -1 if easier.
    coefficient
        What it adds to difficulty in the run's model, if it was selected.
    """

    hypothesis: Hypothesis
    sign: int
    coefficient: float | None = None

    @property
    def sentence(self) -> str:
        """The hypothesis in words."""
        return self.hypothesis.sentence

    @property
    def on_solution(self) -> bool:
        """Whether the worked solution decides it, so that code alone could be fooled."""
        return self.hypothesis.about == "answer"

    @property
    def needs_reader(self) -> bool:
        """Whether the checker must confirm that it flipped."""
        return self.on_solution or self.hypothesis.rule is None


def selected_claims(run: Run) -> list[Claim]:
    """The run's selected hypotheses."""
    explanation = Explanation.from_run(run)
    terms = zip(explanation.hypotheses, explanation.coefficients.tolist(), strict=True)
    return [Claim(each, 1 if weight >= 0 else -1, weight) for each, weight in terms]


def named_claims(run: Run, sentences: Sequence[str]) -> list[Claim]:
    """The hypotheses that the user named: the run's own, selected or not, or new sentences.

    An unselected one predicts the direction of its Cohen's d. A new one predicts "harder".
    """
    table = run.tables["hypotheses"]
    effects = dict(zip(table["hypothesis"], table["cohens_d"], strict=True))
    unselected = (
        Claim(each, -1 if (effects.get(each.sentence) or 0) < 0 else 1)
        for each in candidates_of(run)
    )
    known = {_folded(claim.sentence): claim for claim in (*unselected, *selected_claims(run))}
    named = {}
    for sentence in (" ".join(each.split()) for each in sentences):
        if not 0 < len(sentence) <= _LONGEST_SENTENCE:
            raise InputError(
                f"A --hypothesis has {len(sentence):,} characters. Give one sentence of at most "
                f"{_LONGEST_SENTENCE}, such as one from the run's hypotheses.csv."
            )
        new = Claim(Hypothesis(sentence, "user"), 1)
        named[_folded(sentence)] = known.get(_folded(sentence), new)
    return list(named.values())


def why_not_editable(claim: Claim, *, worked_solutions: bool) -> str | None:
    """The reason that no rewrite of a question could test the claim, if there is one."""
    hypothesis = claim.hypothesis
    if hypothesis.about == "metadata":
        return "it is about metadata, not the question"
    if hypothesis.about == "question":
        return None
    on_working = (
        isinstance(hypothesis.rule, Threshold)
        and PROPERTIES[hypothesis.rule.name].part == "answer"
        and not hypothesis.rule.name.startswith(_FINAL_ANSWER_PROPERTIES)
    )
    return None if on_working and worked_solutions else _KEY_ALONE


def _folded(sentence: str) -> str:
    return sentence.casefold().removesuffix(".")
