"""Score the real sets with frozen and fine-tuned encoders, and keep the scores by item id.

python -m benchmarks.hypotheses_encoders [SET...]

Fine-tuning on GSM8K takes about a quarter of an hour on one core.
"""

import sys

import numpy as np

from benchmarks.hypotheses_data import SEED, keep_scores, load
from howhard.methods.explain.rivals import Rivals
from howhard.models import Caller

FROZEN = {"frozen_minilm": ("minilm", None)}
FINE_TUNED = {"finetuned_minilm": (None, "sentence-transformers/all-MiniLM-L6-v2")}
ENCODERS = {"gsm8k": FROZEN | FINE_TUNED, "bbh": FROZEN}


def main():
    for name in sys.argv[1:] or ENCODERS:
        items, difficulty, pools = load(name)
        known = np.where(pools.training, difficulty, np.nan)
        for rival, (encoder, finetune) in ENCODERS[name].items():
            rivals = Rivals(encoder, None, finetune, Caller(), SEED)
            [scores] = rivals.scores(items, known, pools).values()
            keep_scores(name, rival, items, scores)
            print(f"{name}: {rival} done", flush=True)


if __name__ == "__main__":
    main()
