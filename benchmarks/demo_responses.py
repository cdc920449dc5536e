"""Make the demo's responses again: ``python -m benchmarks.demo_responses``.

Needs the ``local`` extra. Replies are cached, so a stopped run loses little. Another processor
may round differently, and so change a few replies.
"""

import howhard
from howhard.methods.demo import QUESTIONS, RESPONSES

STYLES = {
    "hf/google/flan-t5-small": ["direct"],
    "hf/google/flan-t5-base": ["direct"],
    "hf/HuggingFaceTB/SmolLM2-135M-Instruct": ["direct", "examples"],
    "hf/HuggingFaceTB/SmolLM2-360M-Instruct": ["direct", "examples", "brief"],
    "hf/HuggingFaceTB/SmolLM2-1.7B-Instruct": ["examples"],
}
SOLVERS = [f"{model}#{style}" for model, styles in STYLES.items() for style in styles]


def main() -> None:
    result = howhard.ask(QUESTIONS, solver=SOLVERS)
    result.responses.select("model", "item_id", "correct", "reply").write_csv(RESPONSES)
    print(result)


if __name__ == "__main__":
    main()
