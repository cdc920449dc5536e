"""The verb `predict`."""

from howhard.data.items import read_items
from howhard.data.runs import Run
from howhard.methods.predict.asking import Asking, as_given, complete
from howhard.methods.predict.popularity import Popularity
from howhard.methods.predict.qdaps import default_difficulty
from howhard.methods.predict.signals import candidate_table, plain_signals
from howhard.models import Caller


def predict(items, *, model=None, candidates=10, asking="listwise", **options):
    read, caller = read_items(items, options), Caller(options)
    judgements = as_given(read)
    if model is not None:
        complete(judgements, model, Asking(candidates, asking), caller)
    signals = plain_signals(judgements)
    difficulty = default_difficulty(signals["direct_rating"], signals["mean_plausibility"])
    table = candidate_table(read.ids, judgements, Popularity(), 0.5)
    summary = {"usage": caller.usage()}
    return Run(
        "predict",
        read.output({"difficulty": difficulty, **signals}),
        summary,
        {"candidates": table},
    )
