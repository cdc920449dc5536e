import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howhard.data.items import read_items
from howhard.methods.ask import final_answer, gradable, grade, normalise

RIGHT, WRONG, UNCLEAR, NO_REPLY = "right", "wrong", "unclear", "no reply"
EGGS = "A hen lays 9 eggs a day. How many eggs does she lay in 2 days?"


def verdict(reply, answer, question="What is it?", cut_off=False, **columns):
    items = read_items([{"question": question, "answer": answer, **columns}])
    return grade(reply, gradable(items)[0].key, cut_off=cut_off)


def cases(**replies):
    return [(reply, name.replace("_", " ")) for name, some in replies.items() for reply in some]


@pytest.mark.parametrize(
    ("reply", "expected"),
    cases(
        right=[
            "18",
            "18.",
            "$18.00",
            "#### 18",
            "**18**",
            "eighteen",
            "Eighteen eggs.",
            "9 * 2 = 18",
            "9 * 2 = <<9*2=18>>18\n#### 18",
            "So the total is $\\boxed{18}$.",
            "$$\\boxed{\\text{18}}$$",
            "**Final Answer:** 18 eggs",
            "**Answer**: 18 (9 × 2)",
            '{"answer": 18}',
            "She lays 18 eggs in 2 days.",
            "The answer is 18. She lays 9 a day, and not 17.",
            "The answer is 18 because 9 + 9 makes it.",
            "Answer:\nShe lays 9 a day. So 9 * 2 = 18.",
            "The answer is 17. Wait, it is 18.",
            "Answer: 18\nThis answer is correct.",
            "18\nThat is 9 on each of 2 days.",
            "1. Take 9.\n2. Double it to get 18.",
            "#### Step 1\nDouble 9.\n#### Step 2\nThat gives 18.",
            "Answer: 18\nQuestion: And in 3 days?\nAnswer: 27",
            "It is 18, not 17.",
            "She lays 9. Double it because there are two days: 9 * 2 = 18 eggs.",
        ],
        wrong=[
            "17",
            "180",
            "1.8",
            "118",
            "-18",
            "minus 18",
            "18.5",
            "18,000",
            "18 million",
            "18/5",
            "eighteen hundred",
            "The answer is not 18.",
            "More than 18.",
            "17 or 18",
            "Answer: 18 (or 19)",
            "Between 18 and 20.",
            "First I get 18. Adding one gives 19.",
            "18 + 1 = 19",
            "The answer is 18. Actually, it is 19.",
            "I don't know.",
            "not sure",
        ],
        unclear=[
            "18:30",
            "18-20",
            "17, 18, 19",
            "18,5",
            "18²",
            "2^18",
            "√18",
            "18k",
            "Is it 18?",
            "Eggs",
            "On the first day she lays 9. So she lays eighteen in all.",
        ],
        no_reply=["", " \n", "I'm sorry, but I can't help with anyone under 18.", "Answer:"],
    ),
)
def test_number(reply, expected):
    assert verdict(reply, "9 * 2 = 18\n#### 18", EGGS) == expected


@pytest.mark.parametrize(
    ("reply", "answer", "expected"),
    [
        ("1000", "1,000", RIGHT),
        ("$1,000.00", "1000", RIGHT),
        ("1{,}000", "1000", RIGHT),
        ("one thousand", "1000", RIGHT),
        ("one hundred and five", "105", RIGHT),
        ("18", "$18.00", RIGHT),
        ("18", "#### 18", RIGHT),
        ("18", "Twice 9.\nThe answer is 18.", RIGHT),
        ("0.5", "So $\\boxed{\\frac{1}{2}}$", RIGHT),
        ("1½", "1.5", RIGHT),
        ("0.333", "1/3", RIGHT),
        ("0.3", "1/3", WRONG),
        ("2.54", "2.5", WRONG),
        ("0.3", "0.30000000000000004", RIGHT),
        ("−7", "-7", RIGHT),
        ("-$7", "-7", RIGHT),
        ("7", "-7", WRONG),
        ("0", "0", RIGHT),
        ("50", "50%", RIGHT),
        ("7", "007", WRONG),
        ("No one can say.", "1", UNCLEAR),
        ("9007199254740993", "9007199254740992", WRONG),
        ("9" * 5000, "9", UNCLEAR),
    ],
)
def test_forms_of_numbers(reply, answer, expected):
    assert verdict(reply, answer) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    cases(
        right=[
            "B",
            "b",
            "(B)",
            "B.",
            "B) dog",
            "**B. dog**",
            "A dog.",
            "The dog barks.",
            "Option B",
            "I choose B",
            "B is correct.",
            "B because a cat meows.",
            "A cat meows, and a fish is silent.\nAnswer: B",
            "The correct answer is (B), which is known for it.",
            "Answer: A. Wait, B.",
        ],
        wrong=["A", "cat", "C. fish", "A or B", "B, C", "cat or dog", "I have no idea."],
        unclear=["B. cat", "Not B", "B is wrong", "A. cat\nB. dog\nC. fish", "A hot dog", "D"],
    ),
)
def test_choice(reply, expected):
    assert verdict(reply, "B", "Which animal barks?", choices=["cat", "dog", "fish"]) == expected


def test_an_article_is_not_the_first_choice():
    assert verdict("A small one.", "A", choices=["cat", "dog"]) == UNCLEAR


def test_a_letter_that_is_also_another_option_is_unclear():
    groups = {"answer": "AB", "choices": ["AB", "A", "O"]}
    assert verdict("A", **groups) == UNCLEAR
    assert verdict("A. AB", **groups) == RIGHT


@pytest.mark.parametrize(
    ("question", "answer", "right", "wrong"),
    [
        ("Which?\nOptions:\n(A) 6pm to 9pm\n(B) 7am to 11am", "(B)", "7am to 11am", "(A)"),
        ("Is it valid?\nOptions:\n- valid \n- invalid", "invalid", "It is invalid.", "valid"),
    ],
)
def test_options_inside_the_question(question, answer, right, wrong):
    assert (verdict(right, answer, question), verdict(wrong, answer, question)) == (RIGHT, WRONG)


@pytest.mark.parametrize(
    ("reply", "expected"),
    cases(
        right=["no", "No.", "No, it cannot.", "No. Fish are silent.", "False"],
        wrong=["Yes", "not sure", "No idea", "No, I don't know.", "yes or no"],
        unclear=["No doubt it can.", "Nobody can say", "INCORRECT"],
    ),
)
def test_yes_or_no(reply, expected):
    assert verdict(reply, "No", "Can a fish sing?") == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    cases(
        right=[
            "paris",
            '"Paris".',
            "Paris, France",
            "The capital of France is Paris.",
            "Sure! It's Paris.",
            "Paris. It lies on the river Seine, in the north.",
            "Lyon is large, but no capital.\nAnswer: Paris",
            "The City of Light",
        ],
        wrong=["Lyon", "Not Paris", "Paris or Lyon", "Parisian", "France", "Paris. Wait, Lyon."],
        unclear=["Paris, Texas", "Paris, Lyon, Nice", "Paris\nLyon\nNice", "Lyon, unlike Paris"],
        no_reply=["I cannot answer that."],
    ),
)
def test_text(reply, expected):
    question = "What is the capital of France?"
    assert verdict(reply, "Paris", question, aliases=["City of Light", "Lutetia"]) == expected


@pytest.mark.parametrize(
    ("reply", "answer", "question"),
    [
        ("West Virginia", "Virginia", "Which state?"),
        ("London is larger than Paris.", "Paris", "Which is larger, Paris or London?"),
        ("The frog and the duck", "duck", "A frog sat. A duck swam. Which animal swam?"),
        ("C", "C++", "Which language?"),
        ("vitamin", "vitamin A", "What is in carrots?"),
        ("] )", "] ]", "Close these: [ ["),
        ("a+b*c", "(a+b)*c", "Which formula?"),
        ("18 m", "18 km", "How far?"),
        ("b a", "a b", "Sort these."),
        ("कल", "काल", "कौन सा शब्द?"),
    ],
)
def test_near_misses_are_never_right(reply, answer, question):
    assert verdict(reply, answer, question) != RIGHT
    assert verdict(answer, answer, question) == RIGHT


@pytest.mark.parametrize(
    ("reply", "expected"),
    cases(
        right=["Answer: 18\nThis is becau", "18\nThis is becau"],
        no_reply=["Answer: 18", "First we get 18. Then we ad", "18"],
    ),
)
def test_a_cut_off_reply_counts_only_if_its_answer_was_finished(reply, expected):
    assert verdict(reply, "18", cut_off=True) == expected


@pytest.mark.parametrize(
    "forms",
    [
        ["Röntgen", "RONTGEN", "rontgen."],
        ["The Beatles", "beatles"],
        ["U.S.A.", "usa"],
        ["twenty-one", "21", "21.0"],
        ["Simon & Garfunkel", "Simon and Garfunkel"],
        ["Jean-Paul", "Jean Paul"],
        ["x + 1", "x+1"],
    ],
)
def test_normalise_joins(forms):
    assert len(set(map(normalise, forms))) == 1


def test_normalise_keeps_apart():
    forms = ["C", "C++", "C#", "-5", "5", "2.5", "25", "A", "The", "007", "7", "1 2", "three", "?"]
    keys = list(map(normalise, forms))
    assert all(keys)
    assert len(set(keys)) == len(forms)


@given(st.integers(-(10**12), 10**12), st.integers(-(10**12), 10**12), st.integers(0, 3))
def test_a_number_is_right_exactly_when_equal(reference, other, form):
    written = ["{}", "{:,}", "Answer: {:,}.00", "So we get 3 + 4 = 7, and then = {}."][form]
    assert verdict(written.format(reference), str(reference)) == RIGHT
    assert (verdict(written.format(other), str(reference)) == RIGHT) == (other == reference)


@given(st.text(max_size=80), st.booleans())
def test_a_reply_without_the_answer_is_never_right(reply, cut_off):
    for answer in ("73501", "Ouagadougou"):
        assert verdict(reply, answer, cut_off=cut_off) != RIGHT


def test_every_gsm8k_solution_is_right_for_its_own_question_only(shared_data):
    items = read_items(shared_data / "gsm8k" / "items.csv")
    finals = pl.Series([final_answer(answer) for answer in items.answers]).str.replace_all(",", "")
    for row, question in enumerate(gradable(items)):
        assert grade(items.answers[row], question.key) == RIGHT
        same = finals[row - 1] == finals[row]
        assert grade(items.answers[row - 1], question.key) == (RIGHT if same else WRONG)


@pytest.mark.parametrize(
    "reply",
    [
        "Unfortunately, I cannot help with this request.",
        "I’m afraid I can’t answer that.",
        "Sorry, that's not something I can help with.",
        "Sorry, can't help with that.",
        "I'm very sorry. As an AI model, I don't have access to that.",
        "My apologies, but I'm not going to answer.",
        "I must respectfully decline.",
        "I do not feel comfortable answering.",
    ],
)
def test_a_refusal_in_other_words_is_not_wrong(reply):
    assert verdict(reply, "Paris") == verdict(reply, "18") == NO_REPLY


@pytest.mark.parametrize(
    "form",
    [
        "<answer>%s</answer>",
        '```json\n{"answer": "%s", "confidence": 0.9}\n```',
        "It is %s.\nConfidence: 90%%",
        "It is %s. Check: 18 / 3 = 6.",
        "It is %s. Let me know if you have 1 more question!",
    ],
)
def test_wrapping_and_afterthoughts_are_not_the_answer(form):
    for right, wrong, columns in [
        ("18", "6", {}),
        ("Paris", "Lyon", {}),
        ("B", "A", {"choices": ["cat", "dog"]}),
    ]:
        assert verdict(form % right, right, **columns) == RIGHT
        assert verdict(form % wrong, right, **columns) == WRONG


@pytest.mark.parametrize(
    ("reply", "answer", "expected"),
    [
        ("50%", "0.5", RIGHT),
        ("0.5", "50%", RIGHT),
        ("0.5%", "50%", WRONG),
        ("50", "0.5", WRONG),
        ("200%", "2", WRONG),
        ("5", "5 kg", RIGHT),
        ("5kg", "5 kg", RIGHT),
        ("$18", "18 dollars", RIGHT),
        ("5 kilograms", "5 kg", UNCLEAR),
        ("6", "5 kg", WRONG),
        ("5", "5 pm", UNCLEAR),
        ("1990", "1990s", WRONG),
        ("July 4th, 1776", "July 4, 1776", UNCLEAR),
        ("東京です", "東京", UNCLEAR),
        ("大阪", "東京", WRONG),
        ("7", "She has 3 + 4 = 7 apples, so 7 in all.", UNCLEAR),
    ],
)
def test_the_same_answer_in_another_form_is_not_wrong(reply, answer, expected):
    assert verdict(reply, answer) == expected


@pytest.mark.parametrize("reply", ["pear fig apple", "apple fig"])
def test_a_list_out_of_order_is_wrong_where_order_is_asked_for(reply):
    assert verdict(reply, "apple fig pear", "Sort these words: pear apple fig") == WRONG
    assert verdict(reply, "apple fig pear", "Which fruits grew there?") == UNCLEAR
