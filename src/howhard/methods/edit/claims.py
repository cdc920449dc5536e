"""Which of a run's hypotheses the edits will test, and which cannot be edited."""

from collections.abc import Sequence
from dataclasses import dataclass

from howhard.data.runs import Run
from howhard.errors import InputError
from howhard.features import PROPERTIES
from howhard.methods.explain import Explanation, Hypothesis, Threshold, candidates_of

_LONGEST_SENTENCE = 500

# Built-in properties of how the key ends, or of how its author words it. The others count the
# work that a solution does, which a change to the question can add or take away.
KEY_ALONE = (
    "answer_final_",
    "answer_is_",
    "answer_rare",
    "answer_new_words",
    "answer_skipped_words",
    "answer_words_per_step",
    "answer_longest_step",
    "answer_prose_steps",
    "answer_reasons",
    "answer_relative_length",
)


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
    def by_code(self) -> bool:
        """Whether code can tell if it holds."""
        return self.hypothesis.rule is not None


def selected_claims(run: Run) -> list[Claim]:
    """The run's selected hypotheses, most important first."""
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
        return "about metadata and not the question"
    on_working = (
        isinstance(hypothesis.rule, Threshold)
        and PROPERTIES[hypothesis.rule.name].part == "answer"
        and not hypothesis.rule.name.startswith(KEY_ALONE)
    )
    if hypothesis.about == "question" or (on_working and worked_solutions):
        return None
    return "about the answer key alone"


def _folded(sentence: str) -> str:
    return sentence.casefold().removesuffix(".")
