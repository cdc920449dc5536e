"""Model calls in sentences: what a run used, and what a dry run would need."""

from howhard.report.wording import Row, count


def usage(used: Row | None) -> list[str]:
    """What the run's model calls came to."""
    if not used or not (used["calls"] or used["cached"]):
        return []
    sentence = f"This run made {count(used['calls'], 'model call')}"
    if used["input_tokens"] or used["output_tokens"]:
        sentence += f" ({used['input_tokens']:,} tokens in, {used['output_tokens']:,} out)"
    if used["cached"]:
        sentence += f" and took {count(used['cached'], 'reply', 'replies')} from the cache"
    sentence += "."
    if used["missing"]:
        sentence += f" No usable reply came for {count(used['missing'], 'request')}."
    return [sentence]


def plan(needed: Row) -> list[str]:
    """What the command would need."""
    if not needed["stages"]:
        return ["Dry run: no model call is needed."]
    return [
        f"Dry run: {_cost(needed)}. Retries and a reasoning model's thinking are extra.",
        *(
            f"{stage['stage']} ({stage['model']}){', estimated' * stage['estimated']}: "
            f"{_cost(stage)}."
            for stage in needed["stages"]
        ),
    ]


def _cost(needed: Row) -> str:
    return (
        f"{count(needed['calls'], 'call')}, about {needed['input_tokens']:,} tokens in and at most "
        f"{needed['max_output_tokens']:,} out, {count(needed['batch_rounds'], 'batch round')}"
    )
