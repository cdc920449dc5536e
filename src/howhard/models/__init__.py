"""Language models behind one caller, with a cache, a budget and typed replies."""

from howhard.data.tables import ReadOptions
from howhard.models.caller import Caller, CallOptions
from howhard.models.plan import plannable
from howhard.models.prompts import (
    Choice,
    PartlyUsable,
    Prompt,
    choice_prompt,
    json_prompt,
    prompt_file,
    quote,
)
from howhard.models.request import LanguageModel, ModelSpec, Reply, Request, model_name
from howhard.models.stage import Stage
from howhard.models.store import Store

__all__ = [
    "CallOptions",
    "Caller",
    "Choice",
    "LanguageModel",
    "ModelSpec",
    "Options",
    "PartlyUsable",
    "Prompt",
    "Reply",
    "Request",
    "Stage",
    "Store",
    "choice_prompt",
    "json_prompt",
    "model_name",
    "plannable",
    "prompt_file",
    "quote",
]


class Options(ReadOptions, CallOptions, total=False):
    """The shared options of a verb that both reads items and calls models."""
