"""Hypotheses that need a language model: to propose them, or to tell where they hold."""

from howhard.methods.explain.llm.labelling import Labeller, label_items
from howhard.methods.explain.llm.own import Sentences, read_hypotheses
from howhard.methods.explain.llm.settings import Search
from howhard.methods.explain.llm.source import ModelSource

__all__ = ["Labeller", "ModelSource", "Search", "Sentences", "label_items", "read_hypotheses"]
