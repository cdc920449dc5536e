"""The paper's comparison: each rival alone and with the hypotheses, on the same test pool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.errors import InputError, check_choice
from howhard.methods.explain.llm.showing import parts
from howhard.methods.explain.pools import Pools
from howhard.methods.explain.rivals.finetuning import DEFAULT_REPO, FineTuner
from howhard.methods.explain.rivals.judge import STAGE, Judge
from howhard.methods.explain.rivals.stacking import ridge_scores, stack
from howhard.methods.explain.study import Study, Tried
from howhard.models import Caller, ModelSpec, model_name
from howhard.models.encoders import DEFAULT_ENCODER, EncoderSpec, encode, encoder_name
from howhard.models.hub import require_local
from howhard.stats.scores import r2_gain, r2_interval

NAMES = ("embeddings", "judge", "finetuned")


@dataclass(frozen=True)
class Rivals:
    """The rivals that were asked for; None for each of the others."""

    encoder: EncoderSpec | None
    judge: ModelSpec | None
    finetune: str | None
    caller: Caller
    seed: int

    @classmethod
    def named(
        cls,
        compare: str | Sequence[str],
        encoder: EncoderSpec | None,
        judge: ModelSpec | None,
        finetune: str | None,
        caller: Caller,
        seed: int,
    ) -> Self:
        """Read the options of `explain`. Naming an encoder of either kind asks for its rival."""
        given = compare if isinstance(compare, str) else ",".join(compare)
        asked = set(given.casefold().replace(",", " ").split())
        for name in sorted(asked):
            check_choice("--compare", name, (*NAMES, "all"))
        asked = set(NAMES) if "all" in asked else asked
        if "judge" in asked and judge is None:
            raise InputError("The judge to compare with is a language model. Add --model.")
        if "embeddings" in asked and encoder is None:
            encoder = DEFAULT_ENCODER
        if "finetuned" in asked:
            finetune = finetune or DEFAULT_REPO
        if finetune:
            require_local("Fine-tuning an encoder")
        return cls(encoder, judge if "judge" in asked else None, finetune, caller, seed)

    def expect(self, items: Items, known: Floats, pools: Pools) -> None:
        """Tell a dry run of the judge's calls."""
        if self.judge is not None:
            prompts = Judge(items, known, pools, self.seed).prompts
            self.caller.expect(self.judge, prompts[0], STAGE, len(prompts))

    def scores(
        self, items: Items, known: Floats, pools: Pools, *, dry_run: bool = False
    ) -> dict[str, Floats]:
        """Each rival's score for the test pool, and for training items that it was not fitted to.

        Rivals read what the labeller reads: the question, the choices and the reference answer.
        """
        scores = {}
        if self.judge is not None:
            scores["judge"] = Judge(items, known, pools, self.seed).scores(self.judge, self.caller)
        if dry_run or (self.encoder is None and self.finetune is None):
            return scores
        texts = ["\n".join(parts(items, row).values()) for row in range(len(items))]
        if self.encoder is not None:
            vectors = encode(texts, self.encoder).astype(np.float64)
            scores["embeddings"] = ridge_scores(vectors, known, pools.training)
        if self.finetune is not None:
            scores["finetuned"] = FineTuner(self.finetune, self.seed).scores(texts, known, pools)
        return scores

    def summary(
        self, scores: Mapping[str, Floats], study: Study, difficulty: Floats
    ) -> dict[str, Any]:
        """The entry that the rivals add to the run's summary, if there are any."""
        models = {
            "embeddings": encoder_name(self.encoder),
            "judge": None if self.judge is None else model_name(self.judge),
            "finetuned": self.finetune,
        }
        comparison = {
            name: {"model": models[name]}
            | against(scores[name], study, study.selected, difficulty, self.seed)
            for name in NAMES
            if name in scores
        }
        return {"comparison": comparison} if comparison else {}


def against(
    scores: Floats, study: Study, tried: Sequence[Tried], difficulty: Floats, seed: int
) -> dict[str, float]:
    """A rival's test-pool R², alone and with some hypotheses added, and the paired differences.

    In a run with groups, every predictor knows the group.
    """
    pools, explained = study.pools, study.fit(tried)[1]
    groups = [] if pools.groups is None else [study.fit([])[1]]
    alone = stack([scores, *groups], study.difficulty, pools)
    together = stack([scores, explained, *groups], study.difficulty, pools)
    measured = difficulty[pools.test]
    resampling: dict[str, Any] = {"clusters": pools.texts[pools.test], "seed": seed}
    return {
        "unscored_test_items": int(np.isnan(scores[pools.test]).sum()),
        **r2_interval(measured, alone, **resampling).named("r2"),
        **r2_interval(measured, together, **resampling).named("r2_with_hypotheses"),
        **r2_gain(measured, together, alone, **resampling).named("hypotheses_add"),
        **r2_gain(measured, explained[pools.test], alone, **resampling).named("hypotheses_lead"),
    }
