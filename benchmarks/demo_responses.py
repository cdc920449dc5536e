"""Make the demo's responses again: ``python -m benchmarks.demo_responses``.

Needs the ``local`` extra. Replies are cached, and the file is rewritten after each model, so a
stopped run loses little.
"""

import howhard
from howhard.methods.demo import QUESTIONS, RESPONSES

STYLES = {
    "hf/google/flan-t5-small": ["direct", "examples"],
    "hf/HuggingFaceTB/SmolLM2-135M-Instruct": ["direct", "examples", "brief"],
    "hf/google/flan-t5-base": ["direct", "examples"],
    "hf/HuggingFaceTB/SmolLM2-360M-Instruct": ["direct", "examples", "brief"],
    "hf/HuggingFaceTB/SmolLM2-1.7B-Instruct": ["examples"],
}


def main() -> None:
    solvers: list[str] = []
    for model, styles in STYLES.items():
        solvers += [f"{model}#{style}" for style in styles]
        result = howhard.ask(QUESTIONS, solver=solvers)
        result.responses.select("model", "item_id", "correct", "reply").write_csv(RESPONSES)
        print(result, flush=True)


if __name__ == "__main__":
    main()
