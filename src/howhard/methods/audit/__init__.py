"""Find the ratings that a person should check, and correct the rest from a few human ones."""

from howhard.methods.audit.geometry import LevelSums
from howhard.methods.audit.rated import Rated
from howhard.methods.audit.scorer import METHODS, Scorer, fit_scorer
from howhard.methods.audit.verb import audit

__all__ = ["METHODS", "LevelSums", "Rated", "Scorer", "audit", "fit_scorer"]
