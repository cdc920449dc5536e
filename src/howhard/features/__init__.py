"""Properties of questions, reference answers and choices that code can count."""

from howhard.features.matrix import PROPERTIES, Features, feature_matrix, item_features
from howhard.features.words import guess_language

__all__ = ["PROPERTIES", "Features", "feature_matrix", "guess_language", "item_features"]
