"""What the reference answer, short or worked, shows about the way to it."""

import polars as pl

from howhard.features import numbers
from howhard.features.properties import Property, whole_words
from howhard.features.words import sentences_of

_CALCULATOR_NOTE = r"<<[^<>]*>>"
_FINAL_LINE = r"\n\s*####.*"
_RESULT = rf"=\s*[$€£]?\s*(?:{numbers.NUMERAL})"


def with_solution(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Add the columns that the properties below read."""
    answer = pl.col("answer").str.to_lowercase().str.replace_all(_CALCULATOR_NOTE, "")
    return frame.with_columns(
        solution=answer.str.replace(_FINAL_LINE, "").str.strip_chars(),
        final=answer.str.extract_all(numbers.NUMERAL).list.last(),
    ).with_columns(
        steps=sentences_of(_text),
        solution_numbers=numbers.numbers_in(_text, numbers.NUMERAL),
        results=numbers.numbers_in(_text, _RESULT),
        operands=numbers.numbers_in(_text.str.replace_all(_RESULT, "="), numbers.NUMERAL),
        final_number=numbers.numbers_in(pl.col("final"), numbers.NUMERAL).list.first(),
    )


def _answer(name: str, value: pl.Expr, claim: str, single: str | None = None) -> Property:
    subject = "The reference answer"
    return Property(
        f"answer_{name}", "answer", value, f"{subject} {claim}", single and f"{subject} {single}"
    )


def _per_step(pattern: str) -> pl.Expr:
    return _steps.list.eval(pl.element().str.count_matches(pattern))


def _stems(text: pl.Expr) -> pl.Expr:
    return text.str.extract_all(r"\p{L}{3,}").list.eval(pl.element().str.head(4))


_text = pl.col("solution")
_steps = pl.col("steps")
_given = pl.col("question_numbers")
_used = pl.col("solution_numbers")
_results = pl.col("results")
_operands = pl.col("operands")
_length = _text.str.count_matches(r"\S+")
_is_worked = _text.str.contains("=", literal=True)
_unstated = _operands.list.set_difference(_given).list.set_difference(_results)
_repeated = _operands.list.eval(pl.element().filter(pl.element().is_duplicated()))
_operations = _text.str.count_matches(numbers.OPERATION)
_CONVERSIONS = [7.0, 12.0, 24.0, 30.0, 52.0, 60.0, 365.0, 1000.0, 3600.0]

_WORKING = (
    _answer("words", _length, "has {n} or more words"),
    _answer("steps", _steps.list.len(), "takes {n} or more steps (sentences or lines)"),
    _answer("longest_step", _per_step(r"\S+").list.max(), "has a step of {n} or more words"),
    _answer(
        "prose_steps",
        _per_step("=").list.count_matches(0) * _is_worked,
        "has {n} or more steps in words alone beside its equations",
        "has a step in words alone beside its equations",
    ),
    _answer(
        "equations", _text.str.count_matches("="), "has {n} or more equals signs", "has an equation"
    ),
    _answer(
        "operations",
        _operations,
        "has {n} or more arithmetic operations",
        "has an arithmetic operation",
    ),
    *(
        _answer(
            name, _text.str.count_matches(pattern), f"has {{n}} or more {name}", f"uses {name[:-1]}"
        )
        for name, pattern in numbers.OPERATIONS.items()
    ),
    _answer(
        "operation_kinds",
        pl.sum_horizontal(_text.str.contains(pattern) for pattern in numbers.OPERATIONS.values()),
        "uses at least {n} of the four arithmetic operations",
        "has an arithmetic operation",
    ),
    _answer(
        "busiest_step",
        _per_step(numbers.OPERATION).list.max(),
        "has a step with {n} or more operations",
        "has an arithmetic operation",
    ),
    _answer(
        "reasons",
        _text.str.count_matches(whole_words("because since therefore thus hence so means")),
        'gives {n} or more reasons ("because", "so")',
        'gives a reason ("because", "so")',
    ),
    _answer(
        "unknown",
        _text.str.contains(
            r"(?-u:\b)let [a-z] (?:be|=|rep|equal|stand)|(?:^|\s)[0-9]*[a-z] ?= ?[0-9]"
        ),
        "solves for an unknown",
    ),
    _answer(
        "brackets", _text.str.contains(r"\([^()]*[-+*/][^()]*\)"), "has a calculation in brackets"
    ),
    _answer(
        "extra_operations",
        (_operations - _given.list.len()).clip(lower_bound=0),
        "has at least {n} more operations than the question has numbers",
        "has more operations than the question has numbers",
    ),
    _answer(
        "ends_subtracting",
        _steps.list.last().str.contains(numbers.OPERATIONS["subtractions"]),
        "has a subtraction in its last step",
    ),
    _answer(
        "ends_dividing",
        _steps.list.last().str.contains(numbers.OPERATIONS["divisions"]),
        "has a division in its last step",
    ),
    _answer("decimals", _text.str.contains(r"\.[0-9]*[1-9]"), "uses decimals"),
    _answer("percentages", _text.str.contains(numbers.PERCENT), "uses percentages"),
)

_QUANTITIES = (
    _answer("numbers", _used.list.n_unique(), "has {n} or more different numbers", "has a number"),
    _answer(
        "new_numbers",
        _used.list.set_difference(_given).list.len(),
        "has {n} or more numbers that are not in the question",
        "has a number that is not in the question",
    ),
    _answer(
        "unstated_numbers",
        _unstated.list.len() * _is_worked,
        "uses {n} or more numbers that are neither given nor worked out",
        "uses a number that is neither given nor worked out",
    ),
    _answer(
        "conversion",
        _is_worked & _unstated.list.eval(pl.element().is_in(_CONVERSIONS)).list.any(),
        "uses a usual conversion factor (7, 12, 60) that is not given",
    ),
    _answer(
        "out_of_order",
        _is_worked
        & (_given.list.head(2).list.set_intersection(_used.list.head(2)).list.len() == 0),
        "starts its working from numbers other than the question's first two",
    ),
    _answer(
        "unused_numbers",
        _given.list.set_difference(_used).list.len() * _is_worked,
        "leaves {n} or more of the question's numbers out of its working",
        "leaves one of the question's numbers out of its working",
    ),
    _answer(
        "chained_results",
        _results.list.set_intersection(_operands).list.len(),
        "carries {n} or more intermediate results into other steps",
        "carries an intermediate result into another step",
    ),
    _answer(
        "reused_numbers",
        _operands.list.len() - _operands.list.n_unique(),
        "reuses a number {n} or more times",
        "uses the same number twice",
    ),
    _answer(
        "reused_results",
        _repeated.list.set_intersection(_results).list.len(),
        "uses {n} or more of its intermediate results more than once",
        "uses an intermediate result more than once",
    ),
    _answer(
        "reused_givens",
        _repeated.list.set_intersection(_given).list.len(),
        "uses {n} or more of the question's numbers more than once",
        "uses one of the question's numbers more than once",
    ),
    _answer("digits", _text.str.count_matches("[0-9]"), "has {n} or more digits", "has a number"),
    _answer(
        "coinciding_results",
        _results.list.set_intersection(_given).list.len(),
        "works out {n} or more values that also stand in the question",
        "works out a value that also stands in the question",
    ),
    _answer(
        "fractional_results",
        _results.list.eval(pl.element() % 1 > 0).list.any(),
        "works out a value that is not a whole number",
    ),
    _answer("largest_number", _used.list.max(), "has a number of {n} or more"),
    _answer(
        "significant_digits",
        numbers.significant_digits(_text),
        "has a number with {n} or more significant digits",
        "has a number",
    ),
    _answer("final_size", pl.col("final_number"), "ends on a number of size {n} or more"),
    _answer(
        "final_digits",
        numbers.significant_digits(pl.col("final")),
        "ends on a number with {n} or more significant digits",
        "has a number",
    ),
    _answer(
        "final_separator",
        pl.col("final").str.contains(",", literal=True),
        "ends on a number written with a thousands separator",
    ),
    _answer(
        "final_given",
        _given.list.contains(pl.col("final_number")),
        "ends on a number that stands in the question",
    ),
    _answer(
        "final_inferred",
        _is_worked & (_results.list.last() != pl.col("final_number")),
        "ends on a number other than its last calculation's result",
    ),
)

_FORM = (
    _answer("is_number", _text.str.contains(rf"^[-$]?(?:{numbers.NUMERAL})$"), "is just a number"),
    _answer("is_yes", _text.str.contains(r"^(?:yes|true)\.?$"), 'is "yes" or "true"'),
    _answer("is_no", _text.str.contains(r"^(?:no|false)\.?$"), 'is "no" or "false"'),
    _answer(
        "rare_words",
        pl.col("answer.rare"),
        "has {n} or more rare words (used less than once in a million)",
        "has a rare word (used less than once in a million)",
    ),
    _answer(
        "rarest_word",
        pl.col("answer.rarest"),
        "has a word of rarity {n} or more (3 is everyday, 6 is rare)",
    ),
    _answer("distinct_words", pl.col("answer.distinct"), "uses {n} or more different words"),
    _answer(
        "new_words",
        _stems(_text).list.set_difference(_stems(pl.col("question_lower"))).list.len(),
        "brings in {n} or more words that are not in the question",
        "brings in a word that is not in the question",
    ),
    _answer(
        "skipped_words",
        _stems(pl.col("question_lower")).list.set_difference(_stems(_text)).list.len() * _is_worked,
        "leaves {n} or more of the question's words out of its working",
    ),
    _answer(
        "words_per_step",
        _length / _steps.list.len().clip(lower_bound=1),
        "averages {n} or more words a step",
    ),
    _answer(
        "and_question_words",
        pl.col("answer.words") + pl.col("question.words"),
        "and the question have {n} or more words together",
    ),
    _answer(
        "relative_length",
        100 * _length / pl.col("question").str.count_matches(r"\S+").clip(lower_bound=1),
        "is at least {n}% as long as the question",
    ),
)

ANSWERS = (*_WORKING, *_QUANTITIES, *_FORM)
