"""Run folders of HELM."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from howhard.data.logs.model import Log, Measure, Question, Sample, chosen, load_json, number

_SCENARIO_OWN = (
    "chain_of_thought_correctness",
    "math_equiv_chain_of_thought",
    "math_equiv",
    "final_number_exact_match",
    "exact_match_indicator",
    "ifeval_strict_accuracy",
)
_BOOKKEEPING = re.compile(
    r"num_|finish_reason|training_|inference_|batch_size|prompt_truncated|max_prob|logprob"
    r"|.*perplexity|bits_per_byte|toxic|bias_metric|predicted_index"
)


def read_helm(spec_path: Path) -> Log:
    """Read the run whose ``run_spec.json`` this is."""
    spec = load_json(spec_path)
    adapter = spec["adapter_spec"]
    scenario, _, listed = spec["name"].partition(":")
    arguments = [part for part in listed.split(",") if part and not part.startswith("model")]
    task = ":".join([scenario, ",".join(arguments)]).rstrip(":")
    # Every run logs exact_match, but only multiple choice is judged by it.
    written = ("f1_score", "quasi_exact_match") if adapter.get("method") == "generation" else ()
    folder = spec_path.parent
    states = _states(folder)
    times = [state.get("result", {}).get("request_datetime") or 0 for state in states]
    return Log(
        folder,
        "HELM",
        adapter["model"],
        task,
        _samples(folder, states),
        datetime.fromtimestamp(max(times, default=0), UTC).isoformat(),
        preferred=(*_SCENARIO_OWN, *written, "exact_match"),
        setup=chosen(adapter, ["max_train_instances", "temperature"]),
    )


def _states(folder: Path) -> list[Any]:
    path = folder / "scenario_state.json"
    states = load_json(path)["request_states"] if path.is_file() else []
    return [state for state in states if not state["instance"].get("perturbation")]


def _samples(folder: Path, states: Sequence[Any]) -> Iterator[Sample]:
    questions = _questions(folder, states)
    failed = {
        (state["instance"]["id"], state.get("train_trial_index", 0))
        for state in states
        if not state.get("result", {}).get("success", True)
    }
    for entry in _entries(folder):
        if entry.get("perturbation"):
            continue
        instance, trial = entry["instance_id"], entry.get("train_trial_index", 0)
        stats = entry["stats"]
        if isinstance(stats, list):
            stats = {
                stat["name"]["name"]: stat.get("mean")
                for stat in stats
                if not stat["name"].get("perturbation")
            }
        scores = {
            Measure(name): number(value)
            for name, value in stats.items()
            if not _BOOKKEEPING.match(name) and (instance, trial) not in failed
        }
        yield Sample(instance, questions.get(instance, Question("")), scores, trial + 1)


def _entries(folder: Path) -> Any:
    for name in ("per_instance_stats.json", "display_predictions.json"):
        if (folder / name).is_file():
            return load_json(folder / name)
    return []


def _questions(folder: Path, states: Sequence[Any]) -> dict[str, Question]:
    instances = [state["instance"] for state in states]
    if not states and (path := folder / "instances.json").is_file():
        instances = [each for each in load_json(path) if not each.get("perturbation")]
    return {instance["id"]: _question(instance) for instance in instances}


def _question(instance: Mapping[str, Any]) -> Question:
    references = instance.get("references") or []
    texts = [reference["output"]["text"].strip() for reference in references]
    right = [text for text, own in zip(texts, references, strict=True) if "correct" in own["tags"]]
    choices = texts if 0 < len(right) < len(texts) else []
    return Question(instance["input"]["text"].strip(), right, choices, chosen(instance, ["split"]))
