"""The verb `measure`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from howhard.arrays import Bools, Floats
from howhard.data.items import Items, read_items
from howhard.data.names import quoted
from howhard.data.responses import ResponseOptions, Responses, ResponseSource, read_responses
from howhard.data.runs import Run, RunSource, open_run
from howhard.data.tables import TableSource
from howhard.errors import InputError, check_choice, check_count
from howhard.methods.irt import placing
from howhard.methods.irt.calibration import DOCUMENT, Calibration
from howhard.methods.irt.counts import Counts
from howhard.methods.irt.linking import linked_groups
from howhard.methods.irt.output import Measurement
from howhard.methods.irt.short_form import default_size

_RECORDED_OPTIONS = ("metric", "filter", "threshold")


@dataclass(frozen=True)
class _Settings:
    irt: str | None = None
    item_prior: bool = True
    chance: float | None = None
    short_form: int | None = None
    py_irt: bool = False

    def __post_init__(self) -> None:
        if self.irt is not None:
            check_choice("--irt", self.irt, ("rasch", "2pl"))
        if self.chance is not None and not 0 < self.chance < 1:
            raise InputError(f"--chance must be between 0 and 1, such as 0.25, not {self.chance}.")
        check_count("--short-form", self.short_form, 1)


def measure(
    responses: "ResponseSource | Sequence[ResponseSource]",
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
    settings = _Settings(irt and irt.lower(), item_prior, chance, short_form, py_irt)
    anchor_run = None if anchor is None else open_run(anchor)
    recorded = {"seed": seed} | {name: options.get(name) for name in _RECORDED_OPTIONS}
    return _run(read_responses(responses, items, options), settings, anchor_run, recorded)


def measure_responses(responses: Responses) -> Run:
    """The run of `measure`, with its defaults, on responses that are already read."""
    return _run(responses, _Settings(), None, {})


def difficulties(responses: Responses, columns: Bools) -> Floats:
    """Rasch difficulties for some columns of the scores, from the responses to those alone.

    The other columns get NaN, as does any that no chain of models links to the rest.
    """
    chosen, difficulty = np.flatnonzero(columns), np.full(columns.size, np.nan)
    if chosen.size:
        counts = Counts.of(responses.scores).take(np.arange(len(responses.models)), chosen)
        counts = counts.take(np.flatnonzero(counts.model_attempts), np.arange(chosen.size))
        ids = [responses.item_ids[column] for column in chosen.tolist()]
        placement = placing.on_new_scale(counts, ids, linked_groups(counts))
        difficulty[chosen[placement.items]] = placement.calibration.difficulty
    return difficulty


def _run(
    responses: Responses, settings: _Settings, anchor: Run | None, recorded: Mapping[str, Any]
) -> Run:
    counts, ids = Counts.of(responses.scores), responses.item_ids
    fixed = None if anchor is None else _anchor(anchor, responses, settings.irt)
    if fixed:
        groups, placement = None, placing.on_anchor(counts, ids, fixed)
    else:
        groups, slopes = linked_groups(counts), settings.irt == "2pl"
        placement = placing.on_new_scale(
            counts, ids, groups, slopes=slopes, item_prior=settings.item_prior
        )
    size = settings.short_form or default_size(placement.items.size)
    chances = _chances(responses, settings.chance)
    found = Measurement(responses, counts, placement, groups, chances, size)
    scale, items = found.calibration, found.items()
    summary = {
        "settings": {
            "irt": scale.irt,
            "item_prior": scale.item_prior,
            "anchor": _name(anchor),
            "chance": settings.chance,
            "short_form": size,
            **recorded,
        },
        "units": {"difficulty": scale.unit, "ability": scale.unit},
        "columns": responses.items.columns_in(items),
        "responses": responses.provenance,
        **found.figures(),
    }
    summary["notices"] = _notices(summary)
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
    if settings.py_irt:
        documents["py_irt_parameters"] = _py_irt_parameters(found)
    tables = {"models": found.models(), "short_form": found.short_form()}
    return Run("measure", items, summary, tables, documents)


def _notices(summary: Mapping[str, Any]) -> list[str]:
    models = summary["n_models"] - summary["n_measured_models"]
    if not models:
        return []
    left = (
        f"{models:,} of {summary['n_models']:,} models and {summary['flags']['unlinked']:,} items"
    )
    if summary["settings"]["anchor"]:
        return [f"Left unmeasured: {left}. Those models answered none of the anchor's items."]
    return [
        f"The models fall into {summary['linked_groups']:,} groups that share no item, so they "
        f"cannot be put on one scale. Only the largest was measured, which leaves out {left}. "
        "Measure each group on its own, or run a model on items from all of them."
    ]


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
    if run is None:
        return None
    return run.folder.resolve().name if run.folder else "an earlier result"


def _chances(responses: Responses, chance: float | None) -> Floats:
    items, size = responses.items, len(responses.item_ids)
    if chance is not None or not (items.columns.text or items.columns.choices):
        return np.full(size, chance or np.nan)
    options = np.array(items.option_counts(), dtype=np.float64)[responses.item_rows]
    return 1 / np.where(options > 1, options, np.nan)


def _py_irt_parameters(found: Measurement) -> dict[str, Any]:
    """What py-irt writes. There a right answer has the log-odds disc * (ability - diff)."""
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
