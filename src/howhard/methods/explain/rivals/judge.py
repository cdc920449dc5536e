"""A language model that estimates difficulty from examples."""

from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, create_model

from howhard.arrays import Floats, Ints
from howhard.data.items import Items
from howhard.methods.explain.llm.contrasts import spread
from howhard.methods.explain.llm.showing import show_example
from howhard.methods.explain.pools import Pools
from howhard.models import Caller, ModelSpec, Prompt, json_prompt, prompt_file

STAGE = "Judging"
EXAMPLES = 30
CALIBRATION_ITEMS = 200
PER_CALL = 10
_TOKENS_EACH = 16


class Judge:
    """The prompts that judge the test rows and a sample of the training rows.

    No example is judged, nor a copy of one.
    """

    def __init__(self, items: Items, known: Floats, pools: Pools, seed: int) -> None:
        train, test = np.flatnonzero(pools.training), np.flatnonzero(pools.test)
        examples = train[spread(known[train], min(EXAMPLES, train.size // 3))]
        shown = (show_example(items, row, f"Difficulty {known[row]:.3g}") for row in examples)
        system = prompt_file(__package__, "prompts/judge.txt", examples="\n\n".join(shown))
        seen = {items.texts[row] for row in examples}
        others = np.array([row for row in train if items.texts[row] not in seen], dtype=np.int64)
        rng = np.random.default_rng(seed)
        rows = rng.permutation(np.append(rng.permutation(others)[:CALIBRATION_ITEMS], test))
        self._calls = [rows[start : start + PER_CALL] for start in range(0, rows.size, PER_CALL)]
        self._known = known
        self.prompts = [_prompt(system, items, call) for call in self._calls]

    def scores(self, model: ModelSpec, caller: Caller) -> Floats:
        """An estimate for each item; NaN where it was not asked for or not given."""
        scores = np.full(self._known.size, np.nan)
        for rows, reply in zip(self._calls, caller.ask(model, self.prompts, STAGE), strict=True):
            if reply is not None:
                scores[rows] = [estimate for _, estimate in reply]
        # One wild estimate would otherwise decide the judge's R².
        return scores.clip(np.nanmin(self._known), np.nanmax(self._known))


def _prompt(system: str, items: Items, rows: Ints) -> Prompt[BaseModel]:
    user = "\n\n".join(show_example(items, row, f"Question {n}") for n, row in enumerate(rows, 1))
    longest = _TOKENS_EACH * (rows.size + 1)
    return json_prompt(system, user, _estimates(rows.size), max_tokens=longest)


@cache
def _estimates(count: int) -> type[BaseModel]:
    fields: dict[str, Any] = {
        f"question_{n}": Annotated[FiniteFloat, Field(alias=str(n))] for n in range(1, count + 1)
    }
    return create_model("Estimates", **fields)
