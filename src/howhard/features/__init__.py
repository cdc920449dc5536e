"""Properties of questions, reference answers and choices that code can count."""

from howhard.features.matrix import PROPERTIES, Features, feature_matrix, item_features
from howhard.features.properties import Property
from howhard.features.words import guess_language, word_table

__all__ = [
    "PROPERTIES",
    "Features",
    "Property",
    "feature_matrix",
    "guess_language",
    "item_features",
    "word_table",
]
