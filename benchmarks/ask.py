"""How well and how fast `ask` grades: ``python -m benchmarks.ask``.

``python -m benchmarks.ask FOLDER`` first has a strong model answer every third demo question, and
judge the demo's replies, through batch files in that folder. It exits with status 3 while they
await their results. What it stores is model-labelled.
"""

import json
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import polars as pl

import howhard
from benchmarks.common import DATA, print_table, timed
from howhard.data.items import read_items
from howhard.methods.ask import final_answer, gradable, grade
from howhard.methods.demo import QUESTIONS, RESPONSES
from tests.scripted import Scripted, quoted

STRONG = Path(__file__).parent / "results" / "ask_strong.csv"


def keys_of(source) -> dict:
    items = read_items(source)
    return {name: each.key for name, each in zip(items.ids, gradable(items), strict=True)}


def shares(name: str, pairs) -> dict:
    counts = Counter(grade(reply, key).value for reply, key in pairs)
    return {"replies": name, "n": counts.total()} | {
        verdict: counts[verdict] for verdict in ("right", "wrong", "unclear")
    }


def grading() -> None:
    gsm8k = read_items(DATA / "gsm8k" / "items.csv")
    keys = list(keys_of(gsm8k).values())
    prose = [answer.rpartition("####")[0] for answer in gsm8k.answers]
    finals = [final_answer(answer) for answer in gsm8k.answers]
    others = [
        (prose[row - 1], key) for row, key in enumerate(keys) if finals[row - 1] != finals[row]
    ]
    lines = (DATA / "open_qa" / "nq_candidates.jsonl").read_bytes().splitlines()
    asked = [json.loads(line) for line in lines]
    nq = keys_of([{k: each[k] for k in ("item_id", "question", "answer")} for each in asked])
    rivals = [(c["answer"], nq[each["item_id"]]) for each in asked for c in each["candidates"]]
    rows = [
        shares("GSM8K solutions", zip(gsm8k.answers, keys, strict=True)),
        shares("The same, without the #### line", zip(prose, keys, strict=True)),
        shares("Those, against another question", others),
        shares("Natural Questions: wrong candidates", rivals),
    ]
    if STRONG.exists():
        demo = keys_of(QUESTIONS)
        for (name,), part in pl.read_csv(STRONG).group_by("replies", maintain_order=True):
            rows.append(shares(name, ((r, demo[i]) for i, r in part["item_id", "reply"].rows())))
    print_table("Verdicts of code alone", rows)


def speed() -> None:
    items = pl.read_csv(DATA / "gsm8k" / "items.csv")
    solutions = dict(items.select(pl.col("question").str.strip_chars(), "answer").rows())
    rows = []
    for size in (2, 20):
        panel = [Scripted(lambda r: solutions[quoted(r.user)[0]], f"m{n}") for n in range(size)]
        result, cost = timed(lambda solvers=panel: howhard.ask(items, solver=solvers))
        rows.append({"replies": result.responses.height, "CPU seconds": cost.cpu_seconds})
    print_table("The whole verb, with models that answer at once", rows)


def replaying(responses: pl.DataFrame) -> Scripted:
    said = dict(responses["question", "reply"].rows())
    return Scripted(lambda request: said[quoted(request.user)[0]], responses["model"][0])


def strong(folder: Path) -> None:
    items = pl.read_csv(QUESTIONS)

    texts = items.filter(pl.col("choices").is_null())
    recorded = pl.read_csv(RESPONSES).join(texts, on="item_id", maintain_order="left")
    panel = [replaying(own) for own in recorded.partition_by("model", maintain_order=True)]

    def judged():
        return howhard.ask(texts, solver=panel, judge="batch/strong", batch_dir=folder).responses

    with suppress(howhard.WaitingForBatch):  # So that both jobs share one round.
        judged()
    solved = howhard.ask(items.gather_every(3), solver="batch/strong", batch_dir=folder).responses
    parts = [
        solved.with_columns(replies=pl.lit("A strong model's, step by step")),
        judged()
        .filter("judged")
        .sort("verdict", maintain_order=True)
        .with_columns(replies="Small models', that a strong judge finds " + pl.col("verdict")),
    ]
    pl.concat(parts).select("replies", "item_id", "reply").write_csv(STRONG)


if __name__ == "__main__":
    if sys.argv[1:]:
        try:
            strong(Path(sys.argv[1]))
        except howhard.WaitingForBatch as waiting:
            print(waiting)
            sys.exit(waiting.exit_status)
    grading()
    speed()
