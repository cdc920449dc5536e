"""The search for hypotheses on made-up items with planted causes, with a scripted model.

python -m benchmarks.hypotheses [cost] [rare] [contrasts] [merging]
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.metrics import r2_score

from benchmarks.common import print_table, run_parts
from benchmarks.hypotheses_agreement import SENTENCES
from benchmarks.hypotheses_world import make_world, numbers_after, scripted_model
from howhard.methods.explain import Hypothesis
from howhard.methods.explain.llm import Labeller, ModelSource, Proposer, Search
from howhard.methods.explain.llm.contrasts import BUCKETS, REUSE_PENALTY, Sampler
from howhard.methods.explain.llm.merging import SAME_MEANING, similarities
from howhard.methods.explain.llm.proposing import PER_ROUND
from howhard.methods.explain.llm.showing import show
from howhard.methods.explain.pools import Pools
from howhard.methods.explain.sources import Candidates
from howhard.methods.explain.study import run_study
from howhard.models import Caller, Request

SEEDS = range(10)
CONTRAST_SEEDS = range(200)


@dataclass
class EveryLabel:
    """What one call for each item and hypothesis would give: all labels, with the same noise."""

    world: object

    def propose(self, evidence):
        found = tuple(Hypothesis(sentence, "model") for sentence in self.world.sentences)
        return Candidates(found, self.label(found, evidence.items), True)

    def label(self, hypotheses, items):
        rows = numbers_after("Problem", " ".join(items.texts))
        return self.world.seen[np.ix_(rows, numbers(hypotheses))].astype(float)

    def tokens(self):
        """With the barest prompt that could do it, and a reply of one token."""
        items, sentences = self.world.items, self.world.sentences
        system = f"Is this true of the question? Answer yes or no.\n{sentences[0]}"
        requests = (Request(system, show(items, row)) for row in range(len(items)))
        return len(sentences) * sum(request.estimated_tokens + 1 for request in requests)


def numbers(hypotheses):
    return numbers_after("operation", " ".join(each.sentence for each in hypotheses))


def outcome(world, source, seed):
    """The numbers of the hypotheses selected, and their test-pool R²."""
    items = world.items
    pools = Pools.draw(items, np.ones(len(items), bool), seed=seed)
    study = run_study(items, world.difficulty, pools, {"model": source}, seed=seed)
    predicted = study.fit(study.selected)[1]
    found = numbers([each.hypothesis for each in study.selected])
    return found, r2_score(world.difficulty[pools.test], predicted[pools.test])


def searching(world, seed):
    model, caller = scripted_model(world), Caller()
    proposer = Proposer(model, caller, Search(candidates=len(world.sentences)), seed)
    return ModelSource(proposer, Labeller(model, caller), seed=seed)


def cost():
    rows = []
    for seed in SEEDS:
        world = make_world(seed=seed)
        source, every = searching(world, seed), EveryLabel(world)
        (found, ours), (_, theirs) = outcome(world, source, seed), outcome(world, every, seed)
        used = source.labeller.caller.usage()
        rows.append(
            {
                "seed": seed,
                "candidates": source.figures["candidates"],
                "screened out": source.figures["screened_out"],
                "causes found": sum(number < world.causes for number in found),
                "decoys": sum(number >= world.causes for number in found),
                "calls": used["calls"],
                "fewer calls": world.seen.size / used["calls"],
                "fewer tokens": every.tokens() / (used["input_tokens"] + used["output_tokens"]),
                "R²": ours,
                "R², one a call": theirs,
            }
        )
    print_table("Five causes, 230 decoys, 5% label noise, 1,319 items", rows)


def rare():
    rows = []
    for seed in SEEDS:
        world = make_world(noise=0, rare=True, seed=seed)
        found, _ = outcome(world, searching(world, seed), seed)
        pools = Pools.draw(world.items, np.ones(len(world.frame), bool), seed=seed)
        rows.append(
            {
                "seed": seed,
                "its items in verification": world.truth[pools.verification, 5].sum(),
                "selected": 5 in found,
                "common causes": sum(number < 5 for number in found),
                "decoys": sum(number > 5 for number in found),
            }
        )
    print_table("A sixth cause in 1% of items, with d = 2 and no label noise", rows)


def proposed(world, lengths, search, rng, **sampling):
    """The causes named by a proposer that sees each shown item's properties, and takes the five
    that most separate the two sides."""
    sampler = Sampler(world.difficulty, lengths, np.zeros(lengths.size, int), rng, **sampling)
    named = np.zeros(world.truth.shape[1])
    for contrast in sampler.contrasts(search):
        gap = world.seen[contrast.harder].sum(axis=0) - world.seen[contrast.easier].sum(axis=0)
        named[np.argsort(-np.abs(gap) - rng.random(gap.size))[:PER_ROUND]] += 1
    return named[: world.causes]


def contrasts():
    ways = {
        "mixed (default)": (Search(), {}),
        **{kind: (Search(60, kind), {}) for kind in ("group", "pair")},
        **{f"{gap} gaps": (Search(contrast_strength=gap), {}) for gap in ("small", "large")},
        **{f"{n} buckets, not {BUCKETS}": (Search(), {"buckets": n}) for n in (3, 10)},
        **{
            f"reuse penalty {penalty}, not {REUSE_PENALTY}": (Search(), {"reuse_penalty": penalty})
            for penalty in (1.0, 0.01)
        },
    }
    named = {way: [] for way in ways}
    for seed in CONTRAST_SEEDS:
        world = make_world(528, seed=seed)
        lengths = world.frame["question"].str.len_chars().to_numpy()
        for way, (search, sampling) in ways.items():
            rng = np.random.default_rng(seed)
            named[way].append(proposed(world, lengths, search, rng, **sampling))
    rows = [
        {
            "contrasts": way,
            "causes proposed, of 5": (np.array(times) > 0).sum(axis=1).mean(),
            "standard error": (np.array(times) > 0).sum(axis=1).std() / np.sqrt(len(times)),
            "drafts that are causes": np.sum(times, axis=1).mean(),
        }
        for way, times in named.items()
    ]
    print_table(f"Sixty proposing calls, mean of {len(CONTRAST_SEEDS)} worlds", rows)


def merging():
    pairs = pl.read_csv(SENTENCES, separator="\t")
    cosines = similarities([*pairs["sentence"], *pairs["paraphrase"]])
    idea = np.tile(np.arange(len(pairs)), 2)
    once, same = np.triu(np.ones_like(cosines, bool), 1), idea[:, None] == idea
    rows = [
        {
            "cosine": cut,
            f"paraphrases merged, of {len(pairs)}": (cosines[once & same] > cut).sum(),
            f"other pairs merged, of {(once & ~same).sum():,}": (cosines[once & ~same] > cut).sum(),
        }
        for cut in sorted({0.8, 0.85, SAME_MEANING, 0.92})
    ]
    print_table("Merging near-duplicates with the default encoder", rows)


if __name__ == "__main__":
    run_parts(cost, rare, contrasts, merging)
