"""From the options of `explain` to its model-labelled source."""

from howhard.errors import InputError
from howhard.methods.explain.llm.drafting import Proposer
from howhard.methods.explain.llm.labelling import Labeller
from howhard.methods.explain.llm.own import Sentences, read_hypotheses
from howhard.methods.explain.llm.settings import LABELS_PER_CALL, Search
from howhard.methods.explain.llm.source import ModelSource
from howhard.models import Caller, ModelSpec


def model_source(
    model: ModelSpec | None,
    labeller: ModelSpec | None,
    hypotheses: Sentences | None,
    search: Search,
    per_call: int,
    caller: Caller,
    *,
    encoding: str | None,
    total_items: int,
    seed: int,
) -> ModelSource | None:
    """The source that the options ask for, if any. Options that would do nothing are refused."""
    reader = model if labeller is None else labeller
    if model is None and search != Search():
        raise InputError(
            "--rounds, --contrast, --contrast-strength and --candidates steer the model that "
            "proposes hypotheses. Name one with --model."
        )
    if reader is None:
        if hypotheses is None and per_call == LABELS_PER_CALL:
            return None
        raise InputError(
            "Sentences need a language model to tell where they hold. Add --labeller MODEL to "
            "test yours alone, or --model MODEL to have it propose more as well."
        )
    if model is None and hypotheses is None:
        raise InputError("--labeller has nothing to label. Add --model or --hypotheses FILE.")
    caller.check(*(each for each in (model, labeller) if each is not None))
    own = () if hypotheses is None else read_hypotheses(hypotheses, encoding)
    proposer = None if model is None else Proposer(model, caller, search, seed)
    return ModelSource(proposer, Labeller(reader, caller, per_call), own, seed, total_items)
