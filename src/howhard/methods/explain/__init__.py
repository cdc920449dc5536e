"""Explain difficulty with a short list of plain sentences."""

from howhard.methods.explain.explanation import Explanation, candidates_of
from howhard.methods.explain.hypotheses import Category, Hypothesis, Threshold
from howhard.methods.explain.llm import label_items
from howhard.methods.explain.llm.showing import parts as item_parts
from howhard.methods.explain.llm.showing import show as show_item
from howhard.methods.explain.output import items_of
from howhard.methods.explain.rules import label_by_rule
from howhard.methods.explain.verb import explain

__all__ = [
    "Category",
    "Explanation",
    "Hypothesis",
    "Threshold",
    "candidates_of",
    "explain",
    "item_parts",
    "items_of",
    "label_by_rule",
    "label_items",
    "show_item",
]
