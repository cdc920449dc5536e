"""Find the ratings that a person should check, and correct the rest from a few human ones."""

from howhard.methods.audit.geometry import GEOMETRIC_METHODS, LevelSums
from howhard.methods.audit.rated import MISSING, Rated, levels_of, sample_rows
from howhard.methods.audit.scorer import METHODS, Scorer, Scores, fit_scorer
from howhard.methods.audit.verb import audit

__all__ = [
    "GEOMETRIC_METHODS",
    "METHODS",
    "MISSING",
    "LevelSums",
    "Rated",
    "Scorer",
    "Scores",
    "audit",
    "fit_scorer",
    "levels_of",
    "sample_rows",
]
