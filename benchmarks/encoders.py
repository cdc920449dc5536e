"""The default encoder against sentence-transformers, on the same model and texts."""

import numpy as np
import polars as pl
from sentence_transformers import SentenceTransformer

from benchmarks.common import DATA, print_table, timed
from howhard.models.encoders import encode

SETS = {
    "CEFR-SP sentences": ("cefr_sp/judged.csv", "text", 1000),
    "GSM8K questions": ("gsm8k/items.csv", "question", 200),
}


def sampled(file: str, column: str, count: int) -> list[str]:
    return pl.read_csv(DATA / file)[column].sample(count, seed=0).to_list()


def compare(peer: SentenceTransformer, texts: list[str]) -> dict[str, object]:
    theirs, peer_cost = timed(lambda: peer.encode(texts), repeats=2)
    ours, cost = timed(lambda: encode(texts, cache=False), repeats=2)
    encode(texts)
    _, cached = timed(lambda: encode(texts))
    cosines = np.sum(ours * theirs, axis=1, dtype=float)
    return {
        "texts": len(texts),
        "peer s": peer_cost.seconds,
        "howhard s": cost.seconds,
        "ratio": peer_cost.seconds / cost.seconds,
        "CPU ratio": peer_cost.cpu_seconds / cost.cpu_seconds,
        "cached s": cached.seconds,
        "mean cosine": cosines.mean(),
        "least cosine": cosines.min(),
    }


def main() -> None:
    peer = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    encode(["Loaded", "before the clock starts. " * 9], cache=False)
    rows = [
        {"set": name, **compare(peer, sampled(file, column, count))}
        for name, (file, column, count) in SETS.items()
    ]
    print_table("all-MiniLM-L6-v2: sentence-transformers and howhard", rows)


if __name__ == "__main__":
    main()
