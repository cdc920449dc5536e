"""The `measure` verb."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from howhard.arrays import Floats
from howhard.data.items import Items, read_items
from howhard.data.names import quoted
from howhard.data.responses import ResponseOptions, Responses, ResponseSource, read_responses
from howhard.data.runs import Run, RunSource, open_run
from howhard.data.tables import TableSource
from howhard.errors import InputError
from howhard.methods.irt import placing
from howhard.methods.irt.calibration import DOCUMENT, Calibration
from howhard.methods.irt.counts import Counts
from howhard.methods.irt.linking import linked_groups
from howhard.methods.irt.outputs import Measurement

_MODELS = ("rasch", "2pl")
_SHORT_FORM_ITEMS, _SHORT_FORM_SHARE = 100, 4


def measure(
    responses: "ResponseSource | Sequence[ResponseSource] | Responses",
    items: "TableSource | Items | None" = None,
    *,
    irt: str | None = None,
    anchor: RunSource | None = None,
    item_prior: bool = True,
    chance: float | None = None,
    short_form: int | None = None,
    py_irt: bool = False,
    seed: int = 0,
    **options: Unpack[ResponseOptions],
) -> Run:
    """Measure item difficulty and model ability with item response theory.

    Parameters
    ----------
    responses
        Wide or long tables, evaluation logs, runs of `ask`, or a models x items array with NaN
        for missing.
    items
        The questions, with their answers, choices and any other columns.
    irt
        ``"rasch"`` or ``"2pl"``. The default is Rasch, or the anchor's model.
    anchor
        An earlier run, whose item parameters are held fixed.
    item_prior
        Learn the distribution of the items' parameters, and draw noisy estimates towards it.
        Without it the estimates are plain marginal maximum likelihood.
    chance
        The chance of a lucky guess. The default is one over each item's number of options.
    short_form
        How many items the short form holds. The default is a quarter of them, up to 100.
    py_irt
        Also write ``py_irt_parameters.json``, in py-irt's format.
    seed
        Recorded with the run. No estimate depends on it.

    Returns
    -------
    Run
        With the item table, the table ``models``, and the calibration for later anchoring.
    """
    _check(irt, chance, short_form)
    anchor_run = None if anchor is None else open_run(anchor)
    read = responses if isinstance(responses, Responses) else read_responses(responses, items, options)
    counts, ids = Counts.of(read.scores), read.item_ids
    if anchor_run is None:
        fixed, groups = None, linked_groups(counts)
        place = partial(
            placing.on_new_scale,
            item_ids=ids,
            groups=groups,
            slopes=irt == "2pl",
            item_prior=item_prior,
        )
    else:
        fixed, groups = _anchor(anchor_run, read, irt), None
        place = partial(placing.on_anchor, item_ids=ids, anchor=fixed)
    placement = placing.allowing_for_repeats(counts, place)
    size = short_form or min(max(placement.items.size // _SHORT_FORM_SHARE, 1), _SHORT_FORM_ITEMS)
    found = Measurement(read, counts, placement, groups, _chances(read, chance), size)
    scale = found.calibration
    summary = {
        "settings": {
            "irt": scale.irt,
            "item_prior": scale.item_prior,
            "anchor": _name(anchor_run),
            "chance": chance,
            "short_form": size,
            "seed": seed,
            **{name: options.get(name) for name in ("metric", "filter", "threshold")},
        },
        "units": {"difficulty": scale.unit, "ability": scale.unit},
        "columns": {"text": read.items.columns.text, "answer": read.items.columns.answer},
        "responses": read.provenance,
        **found.figures(),
    }
    if fixed:
        new = np.flatnonzero(fixed.positions(scale.item_ids) < 0)
        summary["anchored_items"] = placement.items.size - new.size
        scale = fixed.joined(scale.take(new))
    if not placement.converged:
        summary["unfinished"] = (
            "The fit did not converge, so its estimates are not to be trusted. "
            "Use the Rasch model with the item prior on, or add models that link the items."
        )
    documents = {DOCUMENT: scale.document()}
    if py_irt:
        documents["py_irt_parameters"] = _py_irt_parameters(found)
    return Run("measure", found.items(), summary, {"models": found.models()}, documents)


def _check(irt: str | None, chance: float | None, short_form: int | None) -> None:
    if irt is not None and irt not in _MODELS:
        raise InputError(f"--irt must be rasch or 2pl, not {irt!r}.")
    if chance is not None and not 0 < chance < 1:
        raise InputError(f"--chance must be between 0 and 1, such as 0.25, not {chance}.")
    if short_form is not None and short_form < 1:
        raise InputError(f"--short-form must be 1 or more, not {short_form}.")


def _anchor(run: Run, responses: Responses, irt: str | None) -> Calibration:
    """The run's calibration, once it is clear that it is about these items."""
    calibration, name = Calibration.from_run(run), run.folder or "The anchor"
    if irt not in (None, calibration.irt):
        raise InputError(f"{name} was fitted with --irt {calibration.irt}. Leave out --irt {irt}.")
    if (calibration.positions(responses.item_ids) < 0).all():
        raise InputError(
            f"{name} measured none of these items: it has ids such as "
            f"{quoted(calibration.item_ids[:3])}, and the responses have "
            f"{quoted(responses.item_ids[:3])}. Give an anchor with the same item ids."
        )
    if responses.items.columns.text:
        earlier = read_items(run, need_text=False)
        texts = dict(zip(earlier.ids, earlier.texts, strict=True))
        for item_id, text in zip(responses.items.ids, responses.items.texts, strict=True):
            if text and texts.get(item_id) and text.split() != texts[item_id].split():
                raise InputError(
                    f"The item {item_id!r} is another question in {name}. Give a changed "
                    "question a new id, and it will be measured on the anchor's scale."
                )
    return calibration


def _name(run: Run | None) -> str | None:
    return run and (run.folder.resolve().name if run.folder else "an earlier result")


def _chances(responses: Responses, chance: float | None) -> Floats:
    items, size = responses.items, len(responses.item_ids)
    if chance is not None or not (items.columns.text or items.columns.choices):
        return np.full(size, chance or np.nan)
    options = np.array(items.option_counts(), dtype=np.float64)[responses.item_rows]
    return 1 / np.where(options > 1, options, np.nan)


def _py_irt_parameters(found: Measurement) -> dict[str, Any]:
    """What py-irt writes after training, where a right answer has log-odds disc * (ability - diff)."""
    scale, placement = found.calibration, found.placement
    names = [found.responses.models[row] for row in placement.models.tolist()]
    slopes = {"disc": scale.discrimination.tolist()} if scale.has_slopes else {}
    return {
        "ability": placement.ability.value.tolist(),
        "diff": (-scale.curves.intercept / scale.discrimination).tolist(),
        **slopes,
        "irt_model": "2pl" if scale.has_slopes else "1pl",
        "item_ids": {str(index): name for index, name in enumerate(scale.item_ids)},
        "subject_ids": {str(index): name for index, name in enumerate(names)},
    }
