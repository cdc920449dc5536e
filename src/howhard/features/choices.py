"""The choices of a multiple-choice question, and where its key stands among them."""

import polars as pl

from howhard.features.properties import Property

_choices = pl.col("choices")
_key = pl.col("key")
_count = _choices.list.len()
_lengths = _choices.list.eval(pl.element().str.len_chars())
_key_length = _lengths.list.get(_key, null_on_oob=True)
_ordered = _lengths.list.sort()
_tokens = _choices.list.join(" ").str.to_lowercase().str.extract_all(r"\w+")
_distinct = _tokens.list.n_unique()
_in_question = _tokens.list.set_intersection(pl.col("question_lower").str.extract_all(r"\w+"))
_CATCH_ALL = r"(?i)(?:none|all|both|neither) of (?:the|these)|cannot be determined|not enough info"

CHOICES = (
    Property("choices", "choices", _count, "The question has {n} or more choices"),
    Property(
        "choice_words",
        "choices",
        _tokens.list.len() / _count,
        "The choices average {n} or more words",
    ),
    Property(
        "choice_overlap",
        "choices",
        100 * (1 - _distinct / _tokens.list.len()),
        "At least {n}% of the choices' words repeat an earlier word of the choices",
    ),
    Property(
        "choice_echo",
        "choices",
        100 * _in_question.list.len() / _distinct,
        "At least {n}% of the choices' words come from the question",
    ),
    Property(
        "numeric_choices",
        "choices",
        _choices.list.eval(pl.element().str.contains(r"^\W*[0-9][0-9\W]*$")).list.all(),
        "The choices are all numbers or dates",
    ),
    Property(
        "catch_all_choice",
        "choices",
        _choices.list.join(" ").str.contains(_CATCH_ALL),
        'A choice is a catch-all ("none of the above")',
    ),
    Property("key_first", "key", _key == 0, "The right choice is the first"),
    Property("key_last", "key", _key == _count - 1, "The right choice is the last"),
    Property(
        "key_longest",
        "key",
        _key_length > _ordered.list.get(-2, null_on_oob=True),
        "The right choice is the longest",
    ),
    Property(
        "key_shortest",
        "key",
        _key_length < _ordered.list.get(1, null_on_oob=True),
        "The right choice is the shortest",
    ),
)
