"""Hypotheses that need a language model: to propose them, or to tell where they hold."""

from howhard.methods.explain.llm.drafting import Proposer
from howhard.methods.explain.llm.labelling import Labeller, label_items
from howhard.methods.explain.llm.own import Sentences
from howhard.methods.explain.llm.settings import LABELS_PER_CALL, Mix, Search, Strength
from howhard.methods.explain.llm.setup import model_source
from howhard.methods.explain.llm.source import ModelSource

__all__ = [
    "LABELS_PER_CALL",
    "Labeller",
    "Mix",
    "ModelSource",
    "Proposer",
    "Search",
    "Sentences",
    "Strength",
    "label_items",
    "model_source",
]
