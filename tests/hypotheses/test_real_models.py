"""The search and the comparison on small open models. They prove the plumbing, not the method."""

import polars as pl
import pytest

import howhard

pytest.importorskip("torch")
pytestmark = pytest.mark.real_model


def questions(count):
    hard = [n % 2 for n in range(count)]
    texts = [f"{'Divide' if each else 'Repeat'} {n}." for n, each in enumerate(hard)]
    return pl.DataFrame({"question": texts, "difficulty": hard})


def test_the_search_runs_to_the_end_on_smollm2():
    run = howhard.explain(
        items=questions(15),
        model="hf/HuggingFaceTB/SmolLM2-135M-Instruct",
        rounds=1,
        contrast="pair",
        candidates=1,
    )
    [sentence] = run.hypotheses.filter(pl.col("source") == "model")["hypothesis"]
    assert run.labels[sentence].len() == 15
    assert run.summary["usage"]["missing"] == 0


def test_frozen_and_fine_tuned_encoders_learn_a_plain_signal():
    run = howhard.explain(
        items=questions(100),
        compare="embeddings",
        finetune="sentence-transformers/all-MiniLM-L6-v2",
    )
    assert run.summary["comparison"]["embeddings"]["r2"] > 0.8
    assert run.summary["comparison"]["finetuned"]["r2"] > 0.8
