"""What a question's numbers, symbols and English wording ask of a solver."""

import polars as pl

from howhard.features import numbers
from howhard.features.properties import Property, whole_words

_text = pl.col("question_lower")
_numbers = pl.col("question_numbers")
_numbers_by_sentence = pl.col("sentences").list.eval(
    pl.element().str.to_lowercase().str.count_matches(numbers.NUMBER)
)


def _flag(name: str, pattern: str, claim: str) -> Property:
    return Property(name, "question", _text.str.contains(pattern), f"The question {claim}")


def _count(name: str, value: str | pl.Expr, claim: str, single: str | None = None) -> Property:
    count = _text.str.count_matches(value) if isinstance(value, str) else value
    return Property(
        name, "question", count, f"The question {claim}", single and f"The question {single}"
    )


def _cue(name: str, words: str, one: str, several: str, examples: str) -> Property:
    return _count(
        name,
        whole_words(words),
        f"has {{n}} or more {several} ({examples})",
        f"has {one} ({examples})",
    )


def _kinds(words: str) -> pl.Expr:
    found = _text.str.extract_all(whole_words(words))
    return found.list.eval(pl.element().str.head(3)).list.n_unique()


_ARITHMETIC = (
    _count("numbers", _numbers.list.len(), "gives {n} or more numbers", "gives a number"),
    _count(
        "distinct_numbers",
        _numbers.list.n_unique(),
        "gives {n} or more different numbers",
        "gives a number",
    ),
    _count(
        "repeated_numbers",
        _numbers.list.len() - _numbers.list.n_unique(),
        "repeats a number it has already given {n} or more times",
        "gives the same number twice",
    ),
    _count(
        "spelled_numbers",
        numbers.SPELLED_NUMBER,
        "gives {n} or more numbers in words",
        "gives a number in words",
    ),
    _count(
        "densest_sentence",
        _numbers_by_sentence.list.max(),
        "has a sentence with {n} or more numbers",
        "gives a number",
    ),
    _count(
        "numberless_sentences",
        _numbers_by_sentence.list.count_matches(0),
        "has {n} or more sentences without a number",
        "has a sentence without a number",
    ),
    _count(
        "words_per_number",
        pl.when(_numbers.list.len() > 0).then(pl.col("question.words") / _numbers.list.len()),
        "gives numbers, with {n} or more words to each",
    ),
    _count("largest_number", _numbers.list.max(), "has a number of {n} or more"),
    _count(
        "significant_digits",
        numbers.significant_digits(_text),
        "has a number with {n} or more significant digits",
        "has a number in digits",
    ),
    _count(
        "operations",
        numbers.OPERATION,
        "has {n} or more arithmetic signs",
        "has an arithmetic sign",
    ),
    _count(
        "time_units",
        _kinds("seconds minutes? hours? hourly days? daily week(?:s|ly)? month(?:s|ly)? years?"),
        "mixes {n} or more units of time",
        "uses a unit of time",
    ),
    _count(
        "measure_units",
        _kinds(
            "inch(?:es)? feet yards? miles? (?:centi|kilo|milli)?(?:met|lit)(?:er|re)s? cm km "
            "kg ml (?:kilo)?grams? ounces? pounds? tons? gallons? quarts? pints?"
        ),
        "mixes {n} or more units of length, weight or volume",
        "uses a unit of length, weight or volume",
    ),
    _cue("rates", "per each every apiece", "a rate", "rates", '"per", "each"'),
    _cue(
        "multiples",
        "twice thrice double[ds]? triple[ds]? times_(?:as|more|the|less) half_(?:as|the)",
        "a multiple of another quantity",
        "multiples of other quantities",
        '"twice", "times as many"',
    ),
    _cue("comparisons", "than", "a comparison", "comparisons", '"more than", "older than"'),
    _cue(
        "remainders",
        "remain(?:s|ed|ing|der)? left_?overs? the_rest (?:is|are|has|have|was|were)_left",
        "a reference to what remains",
        "references to what remains",
        '"the rest", "remaining"',
    ),
    _cue(
        "changes",
        "(?:in|de)creas(?:e[sd]?|ing) reduce[sd]? grows? rises? drops? gains? loses? raised?",
        "a change in a quantity",
        "changes in quantities",
        '"increases", "loses"',
    ),
    _flag("percentages", numbers.PERCENT, "uses percentages"),
    _flag("decimals", r"[0-9]\.[0-9]", "uses decimals"),
    _flag(
        "fractions",
        numbers.FRACTION
        + "|"
        + whole_words("half thirds quarters? (?:a|one).(?:third|fourth|fifth)"),
        "uses fractions",
    ),
    _flag("negative_numbers", r"(?:^|[\s(=])[-−][0-9]", "has a negative number"),
    _flag("money", r"[$€£¥] ?[0-9]|" + whole_words("dollars? cents? euros?"), "involves money"),
    _flag(
        "finance",
        whole_words("profits? discount(?:s|ed)? interest_rate tax(?:es)? sav(?:e|es|ings) fees?"),
        "involves profit, discounts, savings, tax or fees",
    ),
    _flag("clock_times", r"[0-9]:[0-9]{2}|[0-9] ?[ap]\.?m(?-u:\b)|o'clock", "gives a time of day"),
    _flag(
        "dates",
        whole_words("1[5-9][0-9]{2} 20[0-9]{2} [0-9]{1,2}/[0-9]{1,2}/[0-9]{2,4}"),
        "has a date, or a number that looks like a year",
    ),
    _flag("ages", whole_words("years?.old older younger ages? how_old"), "involves ages"),
    _flag(
        "speed", whole_words("speeds? mph km/h (?:miles|kilometers)_(?:per|an)"), "involves speed"
    ),
    _flag("averages", whole_words("averages? median the_mean"), "involves an average"),
    _flag("ratios", whole_words("ratios? proportion(?:s|al)?"), "involves a ratio"),
    _flag(
        "geometry",
        whole_words("area perimeter volume radius diameter angles? triangles? rectang(?:le|ular)"),
        "involves geometry",
    ),
    _flag(
        "chance",
        whole_words("probability chance odds randomly at_random how_many_ways"),
        "involves probability or counting ways",
    ),
    _flag("totals", whole_words("total altogether in_all combined together"), "mentions a total"),
    _flag(
        "differences",
        whole_words("how_(?:many|much)_(?:more|less|fewer|longer|older|faster) difference"),
        "asks for a difference",
    ),
    _flag(
        "starting_value",
        whole_words("originally initially at_first to_begin_with at_the_(?:start|beginning)"),
        'refers back to a starting state ("originally", "at first")',
    ),
    _flag("rounding", whole_words("nearest rounded approximately"), "involves rounding"),
)

_LOGIC = (
    _count(
        "negations",
        whole_words("not no never none neither nor nobody nothing cannot without") + "|n['’]t",
        'has {n} or more negations ("not", "never")',
        'has a negation ("not", "never")',
    ),
    _cue(
        "conditions",
        "if unless whenever assum(?:e|ing) suppose",
        "a condition",
        "conditions",
        '"if", "unless"',
    ),
    _cue(
        "quantifiers",
        "all every(?:one|body)? some(?:one)? any(?:one)? both",
        "a quantifier",
        "quantifiers",
        '"all", "some"',
    ),
    _cue("alternatives", "or", "an alternative", "alternatives", '"or"'),
    _cue("conjunctions", "and", "a conjunction", "conjunctions", '"and"'),
    _cue(
        "causes",
        "because since therefore thus hence so caus(?:e[sd]?|ing)",
        "a cause or consequence",
        "causes or consequences",
        '"because", "so"',
    ),
    _cue(
        "contrasts",
        "but however although though whereas instead despite",
        "a contrast",
        "contrasts",
        '"but", "although"',
    ),
    _cue(
        "restrictions",
        "only except excluding at_least at_most exactly",
        "a restriction",
        "restrictions",
        '"only", "at least"',
    ),
    _cue(
        "sequence",
        "before after(?:wards?)? then next later earlier until finally ago",
        "a word of time order",
        "words of time order",
        '"before", "then"',
    ),
    _cue(
        "ordinals",
        "first second third fourth fifth last [0-9]+(?:st|nd|rd|th)",
        "an ordinal",
        "ordinals",
        '"first", "last"',
    ),
    _cue(
        "positions",
        "(?:the|turn)_(?:left|right) (?:left|right)most above below behind between "
        "north south east west",
        "a word of position",
        "words of position",
        '"above", "the left"',
    ),
    _cue(
        "extremes",
        "most least best worst "
        "(?:high|low|larg|small|bigg|long|short|old|young|new|great)est "
        "maximum minimum",
        "a superlative",
        "superlatives",
        '"most", "largest"',
    ),
    _cue(
        "modals", "must might could should would", "a modal verb", "modal verbs", '"must", "could"'
    ),
    _cue(
        "pronouns",
        "he she it they him her them his its their",
        "a third-person pronoun",
        "third-person pronouns",
        '"she", "their"',
    ),
    _cue(
        "clauses",
        "that which who whose whom where when while",
        "a word that can open a clause",
        "words that can open a clause",
        '"which", "while"',
    ),
    _flag(
        "passive",
        whole_words("(?:is|are|was|were|be|been)_[a-z]{2,}ed"),
        'has a passive form ("was used")',
    ),
)

_FORM = (
    _count("brackets", r"[(\[{]", "opens {n} or more brackets", "has brackets"),
    _count("question_marks", r"[?？؟]", "has {n} or more question marks", "has a question mark"),
    _flag("quotation", r'"[^"]+"|[“«]', "has a quotation"),
    _flag("blank", r"(?:^|\s)_+(?:$|[\s.,'])", "has a blank to fill"),
    _flag("formula", r"\\[a-z]+\{|[a-z0-9)]\^|[a-z] ?= ?-?[0-9]", "has a formula"),
    _flag("code", r"```|(?-u:\b)def \w+\(|\);|=>", "has program code"),
    _flag("asks_who", r"(?:^|[.?] )who(?-u:\b)", "asks who"),
    _flag("asks_when", r"^when(?-u:\b)|(?:what|which) (?:year|date)", "asks when"),
    _flag("asks_where", r"(?:^|[.?] )where(?-u:\b)", "asks where"),
    _flag("asks_why", whole_words("why explain prove"), "asks why, or for a proof"),
    _flag("asks_amount", whole_words("how_many how_much"), "asks how many or how much"),
    _flag(
        "asks_duration",
        whole_words("how_long how_many_(?:minutes|hours|days|weeks|months|years)"),
        "asks how long",
    ),
)

WORDING = (*_ARITHMETIC, *_LOGIC, *_FORM)
