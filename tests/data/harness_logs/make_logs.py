"""Write the logs in this folder with the real harnesses, on questions of our own.

Needs ``pip install lm_eval[hf] inspect_ai``; the logs here are of versions 0.4.13 and 0.3.299.
The logs are as the harnesses wrote them, except that descriptions of the machine and its folders,
and Inspect's transcripts, are taken out.
"""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from inspect_ai import Task
from inspect_ai import eval as run_inspect
from inspect_ai.dataset import Sample
from inspect_ai.log import write_eval_log
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import includes, match
from inspect_ai.solver import solver

HERE = Path(__file__).resolve().parent
PAIRS = [(1, 1), (2, 3), (4, 4), (10, 5), (37, 48), (123, 989), (7, 2), (58, 67)]
SUMS = [{"question": f"What is {a} + {b}?", "answer": str(a + b)} for a, b in PAIRS]
FACTS = [
    {"question": "Which animal barks?", "choices": ["dog", "fish", "bee"], "label": 0},
    {"question": "Where is Zürich?", "choices": ["Peru", "Switzerland", "Japan"], "label": 1},
    {"question": "How many legs has a spider?", "choices": ["2", "1", "8"], "label": 2},
    {"question": "Which is a prime?", "choices": ["21", "23", "25"], "label": 1},
]


def regex_filter(name, pattern):
    steps = [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}]
    return {"name": name, "filter": steps}


LM_EVAL_TASKS = {
    "small_sums": (
        SUMS[:6],
        {
            "output_type": "generate_until",
            "doc_to_target": "answer",
            "generation_kwargs": {"until": ["Q:"], "max_gen_toks": 12},
            "num_fewshot": 2,
            "metric_list": [{"metric": "exact_match", "aggregation": "mean"}],
            "filter_list": [
                regex_filter("strict-match", r"^\s*(\d+)\s*$"),
                regex_filter("flexible-extract", r"(\d+)\D*$"),
            ],
        },
    ),
    "small_facts": (
        FACTS,
        {
            "output_type": "multiple_choice",
            "doc_to_target": "label",
            "doc_to_choice": "choices",
            "metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}],
        },
    ),
}
LM_EVAL_MODELS = [
    ("hf", "pretrained=HuggingFaceTB/SmolLM2-135M-Instruct,dtype=float32"),
    ("dummy", "model=dummy/random"),
]


def make_lm_eval_logs():
    Path("tasks").mkdir()
    for name, (docs, config) in LM_EVAL_TASKS.items():
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, docs)), encoding="utf-8")
        config = config | {
            "task": name,
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": f"{name}.jsonl"}},
            "test_split": "test",
            "doc_to_text": "Q: {{question}}\nA:",
        }
        Path(f"tasks/{name}.yaml").write_text(json.dumps(config), encoding="utf-8")
    for model, arguments in LM_EVAL_MODELS:
        command = [sys.executable, "-m", "lm_eval", "--model", model, "--model_args", arguments]
        command += ["--tasks", ",".join(LM_EVAL_TASKS), "--include_path", "tasks"]
        command += ["--device", "cpu", "--log_samples", "--output_path", "lm_eval_logs"]
        subprocess.run(command, check=True)
    for path in Path("lm_eval_logs").rglob("results_*.json"):
        results = json.loads(path.read_text(encoding="utf-8"))
        del results["pretty_env_info"]
        text = json.dumps(results, indent=1).replace(f"{Path.cwd()}/", "")
        path.write_text(text + "\n", encoding="utf-8")


@solver
def adds_up_to(most):
    """Answer sums up to `most` rightly, one more on the second epoch, and fail on the last two."""

    async def solve(state, generate):
        if state.sample_id > 6:
            raise RuntimeError("the server did not answer")
        right = state.sample_id <= most + state.epoch - 1
        state.output = ModelOutput.from_content("mock", state.target.text if right else "No idea.")
        return state

    return solve


def make_inspect_logs():
    samples = [Sample(row["question"], target=row["answer"]) for row in SUMS]
    for model, most, epochs, ending in [("strong", 5, 1, "eval"), ("weak", 2, 2, "json")]:
        task = Task(samples, solver=adds_up_to(most), scorer=[match(), includes()], name="sums")
        (log,) = run_inspect(
            task, f"mockllm/{model}", epochs=epochs, fail_on_error=False, display="none"
        )
        for sample in log.samples:
            sample.events = []
            if sample.error:
                sample.error.traceback = sample.error.traceback_ansi = ""
        log.eval.task_file = None
        write_eval_log(log, f"inspect_logs/{model}.{ending}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        make_inspect_logs()
        make_lm_eval_logs()
        for harness in ("inspect_logs", "lm_eval_logs"):
            shutil.rmtree(HERE / harness, ignore_errors=True)
            shutil.copytree(harness, HERE / harness)
