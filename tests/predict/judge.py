"""A scripted model that answers each of `predict`'s prompts."""

import re

from howhard.models import Reply
from tests.scripted import quoted

WRONG = ["Lyon", "Nice", "Lille", "Metz", "Brest", "Nantes", "Dijon", "Tours", "Reims", "Rouen"]


def kind(request):
    if request.choices:
        return "pair"
    fields = (request.schema or {}).get("properties", {})
    kinds = {"candidates": "list", "difficulty": "rate", "option_1": "options"}
    return next((kinds[name] for name in kinds if name in fields), "point" if fields else "answer")


def appeal(answer):
    """The plausibility that the model holds an answer to have."""
    return 80 - 6 * WRONG.index(answer) if answer in WRONG else 10 * len(answer) % 100


def listed(answers, **more):
    entries = [
        {"answer": a, "justification": "A city.", "plausibility": appeal(a)} for a in answers
    ]
    return {**more, "candidates": entries}


def judge(request):
    texts = quoted(request.user)
    match kind(request):
        case "rate":
            return {"reason": "It is obscure.", "difficulty": len(texts[0]) % 101}
        case "list":
            count = int(re.search(r"exactly (\d+)", request.system)[1])
            return listed(WRONG[:count], best_answer="Paris")
        case "options":
            options = texts[-len(request.schema["properties"]) :]
            return {f"option_{n}": {"plausibility": appeal(o)} for n, o in enumerate(options, 1)}
        case "point":
            return {"justification": "Seen alone.", "plausibility": appeal(texts[-1]) // 2}
        case "pair":
            return "A" if appeal(texts[-2]) > appeal(texts[-1]) else "B"
    return Reply("Paris", logprob=-len(texts[0]) / 10, output_tokens=2)


def item(scores, **more):
    """An item that brings candidates: their plausibilities by answer, or a list of those."""
    scores = scores if isinstance(scores, dict) else dict(zip(WRONG, scores, strict=False))
    candidates = [{"answer": answer, "plausibility": score} for answer, score in scores.items()]
    return {"question": "Which city is it?", "candidates": candidates, **more}
