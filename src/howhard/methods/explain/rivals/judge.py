"""A language model that estimates difficulty from examples."""

import numpy as np
from pydantic import BaseModel, FiniteFloat

from howhard.arrays import Floats, Ints
from howhard.data.items import Items
from howhard.methods.explain.llm.contrasts import spread
from howhard.methods.explain.llm.showing import show, show_example
from howhard.models import Caller, ModelSpec, Prompt, json_prompt, prompt_file

STAGE = "Judging"
EXAMPLES = 20
CALIBRATION_ITEMS = 200


class _Estimate(BaseModel):
    difficulty: FiniteFloat


def judge_scores(
    items: Items,
    difficulty: Floats,
    train: Ints,
    test: Ints,
    model: ModelSpec,
    caller: Caller,
    seed: int = 0,
) -> Floats:
    """The judge's estimates for the test rows and a sample of the training rows; NaN elsewhere."""
    rows, prompts = judging_prompts(items, difficulty, train, test, seed)
    scores = np.full(len(items), np.nan)
    replies = caller.ask(model, prompts, STAGE)
    scores[rows] = [np.nan if reply is None else reply.difficulty for reply in replies]
    # One wild estimate would otherwise decide the judge's R².
    return np.clip(scores, difficulty[train].min(), difficulty[train].max())


def judging_prompts(
    items: Items, difficulty: Floats, train: Ints, test: Ints, seed: int
) -> tuple[Ints, list[Prompt[_Estimate]]]:
    """The rows to judge, and a prompt for each. No example is judged, nor a copy of one."""
    examples = train[spread(difficulty[train], min(EXAMPLES, train.size // 3))]
    shown = (show_example(items, row, f"Difficulty {difficulty[row]:.3g}") for row in examples)
    system = prompt_file(__package__, "prompts/judge.txt", examples="\n\n".join(shown))
    seen = {items.texts[row] for row in examples}
    others = np.array([row for row in train if items.texts[row] not in seen], dtype=np.int64)
    sample = np.random.default_rng(seed).permutation(others)[:CALIBRATION_ITEMS]
    rows = np.sort(np.concatenate([sample, test]))
    return rows, [json_prompt(system, show(items, row), _Estimate, max_tokens=32) for row in rows]
