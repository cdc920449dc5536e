"""The inputs on which `benchmarks.verbs` times each verb.

A job writes its files for one size, and returns the verb's keywords. Real texts are copied with a
number added, so that no two are equal. Its models are scripts behind a loopback server.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl

import howhard
from benchmarks import edit_world, hypotheses_world
from benchmarks.common import DATA
from howhard.methods.irt import simulate
from tests.predict.judge import judge

CEFR = ["A1", "A2", "B1", "B2", "C1", "C2"]


@dataclass(frozen=True)
class Bench:
    """Where a job puts its files and its scripted models."""

    folder: Path
    scripts: dict[str, Callable]
    url: str

    def file(self, name, frame):
        frame.write_csv(path := self.folder / f"{name}.csv")
        return str(path)

    def run(self, name, result):
        return str(result.save(self.folder / name).folder)

    def model(self, name, script):
        self.scripts[name] = script
        return f"{name}@{self.url}"


@dataclass(frozen=True)
class Job:
    """`keywords(bench, size)` gives the command's argument first, if it has one."""

    verb: str
    title: str
    unit: str
    sizes: tuple[int, ...]
    keywords: Callable[[Bench, int], dict]


@cache
def _read(name):
    return pl.read_csv(DATA / name)


def _copies(frame, column, size):
    drawn = frame.sample(size, with_replacement=size > frame.height, seed=0)
    return drawn.with_columns(
        pl.format("{} {}", column, pl.int_range(size)).alias(column),
        item_id=pl.format("q{}", pl.int_range(size)),
    )


def _problems(size):
    frame = _read("gsm8k/items_with_difficulty.csv").select("question", "answer", "difficulty")
    return _copies(frame, "question", size)


def _trivia(size):
    return _copies(_read("open_qa/nq_items.csv").select("question", "answer"), "question", size)


def _sentences(size):
    frame = _read("cefr_sp/sentences.csv").select("text", rating="rater_a", person="rater_b")
    return _copies(frame, "text", size)


def _responses(bench, models, difficulty, slope_sd=0.0):
    drawn = simulate(models, difficulty, slope_sd=slope_sd).responses.astype(np.int8)
    wide = pl.DataFrame(drawn, [f"q{n}" for n in range(drawn.shape[1])], orient="row")
    return bench.file(
        "responses", wide.insert_column(0, pl.Series("model", [f"m{n}" for n in range(models)]))
    )


def _measure(bench, items, models=500, irt="rasch"):
    return {"responses": _responses(bench, models, items, 0.3 * (irt == "2pl")), "irt": irt}


def _explain(bench, size):
    items = _problems(size)
    difficulty = items["difficulty"].to_numpy()
    return {
        "responses": _responses(bench, 100, (difficulty - difficulty.mean()) / difficulty.std()),
        "items": bench.file("items", items.drop("difficulty")),
    }


def _explain_with_model(bench, size):
    world = hypotheses_world.make_world(size, decoys=45)
    model = bench.model("proposer", hypotheses_world.scripted_model(world).script)
    return {"items": bench.file("items", world.frame), "model": model}


def _ask(bench, size):
    def script(_):
        return "First add the parts, then take away what is left. " * 8 + "\nAnswer: 18"

    solvers = [bench.model(f"solver-{number}", script) for number in range(3)]
    return {"items": bench.file("items", _problems(size)), "solver": solvers}


def _edit(bench, count):
    world = edit_world.World(size=max(6 * count, 300), n_solvers=3)
    return {
        "run": bench.run("explained", world.run),
        "model": bench.model("editor", edit_world.editor),
        "checker": bench.model("checker", edit_world.checker),
        "solver": [bench.model(each.name, each.script) for each in world.solvers()],
        "count": count,
    }


def _predict_from_run(bench, size, features="counts", measured=1319, texts=_trivia):
    return {
        "items": bench.file("items", texts(size).select("item_id", "question")),
        "from_run": bench.run("explained", howhard.explain(items=_problems(measured))),
        "features": features,
    }


def _predict_with_encoder(bench, size):
    return _predict_from_run(bench, size, features="all", measured=200)


def _predict_from_model(bench, size):
    return {"items": bench.file("items", _trivia(size)), "model": bench.model("judge", judge)}


def _rate(bench, size):
    return {
        "items": bench.file("items", _sentences(size).select("item_id", "text")),
        "model": bench.model("judge", lambda request: {"label": CEFR[len(request.user) % 6]}),
        "scale": "cefr",
    }


def _audit(bench, size):
    return {"ratings": bench.file("ratings", _sentences(size).drop("person"))}


def _audit_with_review(bench, size):
    keywords = _audit(bench, size)
    sheet = Path(bench.run("first", howhard.audit(**keywords)), "review.xlsx")
    person = dict(_sentences(size).select("item_id", "person").iter_rows())
    book = openpyxl.load_workbook(sheet)
    heading, *rows = book.active.iter_rows()
    place = {cell.value: cell.column - 1 for cell in heading}
    for row in rows:
        row[place["your_rating"]].value = person[row[place["item_id"]].value]
    book.save(sheet)
    return keywords | {"review": str(sheet)}


def _lengthened(frame, column, characters):
    """Each text followed by others, up to so many characters."""
    prose = " ".join(frame[column]) * (2 + characters // frame[column].str.len_chars().sum())
    starts = np.random.default_rng(0).integers(len(prose) - characters, size=frame.height)
    pairs = zip(frame[column], starts, strict=True)
    return frame.with_columns(
        pl.Series(column, [f"{text} {prose[at : at + characters]}" for text, at in pairs])
    )


def _explain_long(bench, characters):
    items = _lengthened(_lengthened(_problems(100), "question", characters), "answer", characters)
    return {"items": bench.file("items", items)}


def _predict_long(bench, characters):
    def texts(size):
        return _lengthened(_problems(size), "question", characters)

    return _predict_from_run(bench, 100, texts=texts)


def _audit_long(bench, characters):
    return {"ratings": bench.file("ratings", _lengthened(_sentences(100), "text", characters))}


def _explain_groups(bench, groups):
    items = _problems(10_000).with_columns(task=pl.format("t{}", pl.int_range(pl.len()) % groups))
    return {"items": bench.file("items", items), "group": "task"}


def _explain_columns(bench, columns):
    other = pl.DataFrame(np.random.default_rng(0).integers(9, size=(1000, columns)), orient="row")
    return {"items": bench.file("items", _problems(1000).hstack(other))}


def _audit_judges(bench, judges):
    rated = _sentences(1000)
    each = (
        rated.select("item_id", "text", rating=("rating", "person")[n % 2], judge=pl.lit(f"j{n}"))
        for n in range(judges)
    )
    return {"ratings": bench.file("ratings", pl.concat(each)), "judge": "judge"}


def _around(usual):
    return usual // 10, usual, usual * 10


JOBS = (
    Job("demo", "demo", "items", (300,), lambda bench, size: {}),
    Job("measure", "measure, Rasch, 500 models", "items", _around(1000), _measure),
    Job(
        "measure", "measure, 2PL, 500 models", "items", _around(1000), partial(_measure, irt="2pl")
    ),
    Job("explain", "explain, 100 models", "items", _around(2000), _explain),
    Job("explain", "explain --model", "items", _around(1000), _explain_with_model),
    Job("ask", "ask, 3 solvers", "items", _around(300), _ask),
    Job("edit", "edit, 3 solvers", "items", _around(50), _edit),
    Job("predict", "predict --from", "items", _around(300), _predict_with_encoder),
    Job("predict", "predict --from --features counts", "items", _around(10_000), _predict_from_run),
    Job("predict", "predict --model", "items", _around(300), _predict_from_model),
    Job("rate", "rate", "texts", _around(1000), _rate),
    Job("audit", "audit", "texts", _around(10_000), _audit),
    Job("audit", "audit --review", "texts", _around(10_000), _audit_with_review),
)

SHAPES = (
    Job("measure", "measure, 500 items", "models", _around(2000), lambda b, n: _measure(b, 500, n)),
    Job("explain", "explain, 100 long items", "characters", _around(10_000), _explain_long),
    Job("explain", "explain, 10,000 items", "groups", _around(300), _explain_groups),
    Job("explain", "explain, 1,000 items", "other columns", _around(300), _explain_columns),
    Job("predict", "predict --from, 100 long items", "characters", _around(10_000), _predict_long),
    Job("audit", "audit, 100 long texts", "characters", _around(10_000), _audit_long),
    Job("audit", "audit, 1,000 texts", "judges", _around(20), _audit_judges),
)
"""Inputs that grow in another way than by rows."""
