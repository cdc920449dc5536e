"""The time of audit beside plain transformers, and on ready vectors.

    python -m benchmarks.audit_speed [peer|vectors]

The peer is timed on a random sample of the sentences, and scaled up to all of them.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import howhard
from benchmarks.common import DATA, print_table, run_parts, timed, timed_process

PEER_SAMPLE, PEER_BATCH = 256, 32


def sentences(copies: int = 1) -> pl.DataFrame:
    """The paper's 10,004 sentences, with one rater as the judge. Copies are made distinct."""
    frame = pl.read_csv(DATA / "cefr_sp" / "sentences.csv").select("text", rating="rater_a")
    text = pl.col("text")
    return pl.concat(frame.with_columns(text + f" {n}" * bool(n)) for n in range(copies))


def command(frame: pl.DataFrame, *options: str):
    """The cost of the whole command, report included, on an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOWHARD_CACHE"] = folder
        frame.write_csv(path := Path(folder, "ratings.csv"))
        return timed_process("-m", "howhard", "audit", path, "--out", f"{folder}/run", *options)


def peer() -> None:
    import torch
    from transformers import AutoModel, AutoTokenizer

    frame, name = sentences(), "answerdotai/ModernBERT-base"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    # Sorting by length spares the peer most of its padding.
    texts = sorted(frame["text"].sample(PEER_SAMPLE, seed=0), key=len)

    def encode() -> None:
        for start in range(0, len(texts), PEER_BATCH):
            batch = tokenizer(texts[start : start + PEER_BATCH], padding=True, return_tensors="pt")
            with torch.inference_mode():
                (model(**batch)[0] * batch["attention_mask"][..., None]).sum(dim=1)

    _, sample = timed(encode)
    wall, cpu = (s * frame.height / PEER_SAMPLE for s in (sample.seconds, sample.cpu_seconds))
    rows = [{"run": "transformers, ModernBERT, encoding alone", "seconds": wall, "CPU s": cpu}]
    for options in ([], ["--method", "most2"]):
        cost = command(frame, *options)
        rows.append(
            {
                "run": " ".join(["howhard audit", *options]),
                "seconds": cost.seconds,
                "CPU s": cost.cpu_seconds,
                "ratio": wall / cost.seconds,
                "CPU ratio": cpu / cost.cpu_seconds,
            }
        )
    print_table("10,004 sentences, cold cache", rows)


def vectors() -> None:
    rng, count = np.random.default_rng(0), 1_000_000
    given = rng.random((count, 384), dtype=np.float32)
    frame = sentences(100).head(count)
    rows = []
    for kind in ("unscaled", "unit length"):
        _, cost = timed(partial(howhard.audit, frame, method="most2", encoder=given))
        rows.append({"vectors": kind, "seconds": cost.seconds, "CPU s": cost.cpu_seconds})
        given /= np.sqrt(np.einsum("ij,ij->i", given, given))[:, None]
    print_table("howhard.audit, most2, one million 384-wide vectors", rows)


if __name__ == "__main__":
    run_parts(peer, vectors)
