"""Learn difficulty from the measured items of a run, and freeze that as a `Scorer`."""

from howhard.methods.predict.learning.corpus import predict_corpus
from howhard.methods.predict.learning.prediction import Prediction, predict_from
from howhard.methods.predict.learning.recipe import FeatureSet
from howhard.methods.predict.learning.scorer import DOCUMENT, Scorer
from howhard.methods.predict.learning.training import scorer_for

__all__ = [
    "DOCUMENT",
    "FeatureSet",
    "Prediction",
    "Scorer",
    "predict_corpus",
    "predict_from",
    "scorer_for",
]
