"""A scripted world with a known cause of difficulty, for testing `edit`.

Doubling makes a question harder. A blue crate does not, but blue crates are commoner among
questions that are hard for a hidden reason. Any rewording makes a question a little harder too,
as if the solvers had seen the originals, and gives it a random difficulty of its own.
"""

import random
import re
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

import howhard
from howhard.methods.edit.effects import Trials
from howhard.methods.explain import Hypothesis
from howhard.methods.irt import probability
from tests.scripted import Scripted, quoted

CAUSE = "Solving it requires doubling a result."
CORRELATE = "The question gives the crate's colour."
TRAITS = {CAUSE: "doubles", CORRELATE: "blue"}


@dataclass(frozen=True)
class Crate:
    """One question."""

    number: int
    doubles: bool
    blue: bool
    reworded: bool = False

    @classmethod
    def read(cls, text):
        number = int(re.search(r"Crate (\d+)", text)[1])
        return cls(number, "doubles" in text, "blue" in text, "receives" in text)

    @property
    def question(self):
        return (
            f"Crate {self.number} holds {self.number % 7 + 2} bolts and "
            f"{'receives' if self.reworded else 'gains'} 3."
            + " Then the number doubles." * self.doubles
            + " The crate is blue." * self.blue
            + " How many bolts are in it?"
        )

    @property
    def value(self):
        return (self.number % 7 + 5) * (1 + self.doubles)

    @property
    def solution(self):
        total = self.number % 7 + 5
        doubling = f"{total} * 2 = {self.value}\n" * self.doubles
        return f"{total - 3} + 3 = {total}\n{doubling}#### {self.value}"

    def has(self, sentence):
        """Built-in sentences about the solution's steps go with doubling."""
        return getattr(self, TRAITS.get(sentence, "doubles"))


def edited(request):
    """The crate that a faithful editor would write."""
    question, _, sentence, *_ = quoted(request.user)
    wanted = {TRAITS.get(sentence, "doubles"): "statement TRUE" in request.user}
    return replace(Crate.read(question), reworded=True, **wanted)


def editor(request):
    if "Make this statement" not in request.user:
        return {"question": replace(Crate.read(request.user), reworded=True).question}
    crate = edited(request)
    return {"plan": "", "possible": True, "question": crate.question, "answer": crate.solution}


def checker(request):
    if "Original question" not in request.user:
        crate = Crate.read(request.user)
        sentences = _numbered(quoted(request.system)[0])
        return {str(n): "yes" if crate.has(s) else "no" for n, s in enumerate(sentences, start=1)}
    before, after, *listed = quoted(request.user)
    old, new = Crate.read(before), Crate.read(after)
    moves = [new.has(each) - old.has(each) for each in _numbered("".join(listed))]
    return {
        "working": new.solution,
        "answer": str(new.value),
        "sound": True,
        "relation": "reworded" if replace(new, reworded=False) == old else "changed",
        "statements": [("same", "gained", "lost")[move] for move in moves],
    }


def faulty(fault):
    """An editor whose every edit is overwritten with ``fault(old crate, new crate)``."""

    def script(request):
        reply = editor(request)
        if "answer" in reply:
            reply |= fault(Crate.read(request.user), edited(request))
        return reply

    return script


FAULTS = {
    "rewrites only the solution": lambda old, new: {"question": old.question},
    "rewords the question and rewrites the solution": lambda old, new: {
        "question": replace(old, reworded=True).question,
        "answer": new.solution.rpartition("####")[0] + f"#### {old.value}",
    },
    "gives a wrong answer": lambda old, new: {"answer": f"{new.solution}1"},
}


def _numbered(lines):
    return [line.partition(". ")[2] for line in lines.splitlines()]


@dataclass(frozen=True)
class World:
    """Questions and solvers. `effect` is what doubling adds to difficulty, in logits."""

    seed: int = 0
    effect: float = 1.0
    size: int = 300
    n_solvers: int = 8

    @cached_property
    def _drawn(self):
        rng = np.random.default_rng(self.seed)
        hidden, doubles = rng.random((2, self.size)) < 0.5
        blue = hidden ^ (rng.random(self.size) < 0.15)
        crates = [Crate(n, bool(doubles[n]), bool(blue[n])) for n in range(self.size)]
        return crates, 1.5 * hidden + rng.normal(-0.75 - self.effect / 2, 0.7, self.size)

    def difficulty(self, crate, luck=0):
        rewording = random.Random(f"{self.seed} {luck} {crate}").gauss(0.5, 0.4) * crate.reworded
        return self._drawn[1][crate.number] + self.effect * crate.doubles + rewording

    def solvers(self, luck=0):
        """The panel. Another `luck` draws the rewordings' difficulty and the successes again."""
        return [
            Scripted(self._solver(ability, luck), f"solver-{number}")
            for number, ability in enumerate(abilities(self.n_solvers), start=1)
        ]

    def _solver(self, ability, luck):
        def script(request):
            crate = Crate.read(request.user)
            chance = random.Random(f"{self.seed} {luck} {ability} {crate}").random()
            right = chance < probability(ability, self.difficulty(crate, luck))
            return f"Answer: {crate.value + (not right)}"

        return script

    @cached_property
    def explained(self):
        """A real run of `explain`, on the responses of 100 other models."""
        crates, rng = self._drawn[0], np.random.default_rng(self.seed + 1)
        chances = probability(rng.normal(size=(100, 1)), list(map(self.difficulty, crates)))
        items = pl.DataFrame(
            {
                "question": [crate.question for crate in crates],
                "answer": [crate.solution for crate in crates],
            }
        )
        return howhard.explain((rng.random(chances.shape) < chances).astype(float), items)

    @cached_property
    def run(self):
        """That run, as if a model had proposed the cause and the correlate."""
        return self.selecting(*(Hypothesis(sentence, "model") for sentence in TRAITS))

    def selecting(self, *hypotheses):
        """That run with these hypotheses selected, and their least-squares coefficients."""
        run, crates = self.explained, self._drawn[0]
        labels = {each.sentence: [int(c.has(each.sentence)) for c in crates] for each in hypotheses}
        design = np.column_stack([np.ones(self.size), *labels.values()])
        weights = np.linalg.lstsq(design, run.items["difficulty"].to_numpy())[0][1:].tolist()
        terms = [
            asdict(each) | {"coefficient": weight, "share": 0.5}
            for each, weight in zip(hypotheses, weights, strict=True)
        ]
        labelled = run.tables["labels"].with_columns(**pl.DataFrame(labels).to_dict())
        return replace(
            run,
            tables={**run.tables, "labels": labelled},
            documents={**run.documents, "model": run.documents["model"] | {"hypotheses": terms}},
        )

    def edit(self, run=None, script=editor, seed=0, **options):
        """`edit` with the scripted editor, checker and panel."""
        defaults = {
            "model": Scripted(script, "editor"),
            "checker": Scripted(checker, "checker"),
            "solver": self.solvers(seed),
        }
        return howhard.edit(run or self.run, seed=seed, **(defaults | options))


def simulated_trials(seed, effect, items=50, solvers=8, centre=0.0, spread=0.4):
    """Scores alone, as a world like this one would give them."""
    rng = np.random.default_rng(seed)
    difficulty, harder = rng.normal(centre, size=items), rng.random(items) < 0.5
    edited, control = rng.normal(0.5, spread, (2, items))
    shifts = [0, edited + np.where(harder, effect, -effect), control]
    chances = [probability(abilities(solvers), (difficulty + each)[:, None]) for each in shifts]
    scores = [(rng.random(each.shape) < each).astype(float) for each in chances]
    return Trials(np.arange(items), harder, difficulty, *scores)


def abilities(solvers):
    """Evenly spread, about 0."""
    return np.linspace(-2, 2, solvers + 2)[1:-1]
