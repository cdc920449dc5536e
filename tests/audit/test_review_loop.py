import io

import numpy as np
import openpyxl
import polars as pl
import pytest

import howhard
from howhard.data.scales import CEFR


@pytest.fixture(scope="module")
def frame(world):
    return world(shift=1, person_noise=0.4)


@pytest.fixture(scope="module")
def first(frame):
    return howhard.audit(frame)


@pytest.fixture(scope="module")
def sheet(first, frame, fill, tmp_path_factory):
    return fill(first.sheets["review.xlsx"], frame, tmp_path_factory.mktemp("s") / "review.xlsx")


@pytest.fixture(scope="module")
def second(frame, sheet):
    return howhard.audit(frame, review=sheet)


def agreement(items, column="suggested"):
    unchecked = items.filter(pl.col("reviewer_rating").is_null())
    return (unchecked[column] == unchecked["person"]).mean()


def with_some(frame, rows):
    return frame.with_columns(some=pl.when(pl.int_range(pl.len()).is_in(list(rows))).then("person"))


def test_the_sheet_is_blind_and_shuffled_with_a_drop_down(first):
    book = openpyxl.load_workbook(io.BytesIO(first.sheets["review.xlsx"]))
    rows = list(book["review"].values)
    flagged = set(first.items.filter("flagged")["item_id"])
    is_flagged = [row[0] in flagged for row in rows[1:]]
    assert (len(is_flagged), sum(is_flagged)) == (100, 50)
    assert 15 < sum(is_flagged[:50]) < 35
    assert not {cell for page in book for row in page.values for cell in row} & set(CEFR)
    assert book["review"].data_validations.dataValidation[0].formula1 == '"A1,A2,B1,B2,C1,C2"'


def test_a_filled_sheet_corrects_a_shifted_judge(second):
    summary = second.summary
    assert agreement(second.items, "rating") < 0.2
    assert agreement(second.items) > 0.65
    assert (summary["n_reviewed"], summary["n_random"]) == (100, 50)
    truth = 1 - agreement(second.items)
    assert summary["remaining_share_low"] < truth < summary["remaining_share_high"]
    reviewed = second.items.drop_nulls("reviewer_rating")
    assert reviewed["suggested"].equals(reviewed["person"])
    assert reviewed["rank"].min() == 301


def test_risk_becomes_a_calibrated_probability(world):
    run = howhard.audit(with_some(world(1200, person_noise=0.6), range(200)), human="some")
    unchecked = run.items.filter(pl.col("some").is_null()).sort("risk")
    for half in unchecked.iter_slices(500):
        assert half["risk"].mean() == pytest.approx(1 - agreement(half, "rating"), abs=0.08)


def test_a_judge_that_is_right_is_left_alone(world):
    run = howhard.audit(with_some(world(slips=0), range(50)), human="some")
    assert agreement(run.items) == 1
    assert run.items["risk"].mean() < 0.05


def test_only_rows_known_to_be_random_feed_the_estimate(frame, sheet):
    runs = [
        howhard.audit(with_some(frame, range(50)), human="some"),
        howhard.audit(frame, review=pl.read_excel(sheet).drop("check")),
        howhard.audit(
            pl.concat([frame, frame.tail(1).with_columns(item_id=pl.lit("new"))]), review=sheet
        ),
    ]
    for run in runs:
        assert (run.summary["calibrated"], run.summary["n_random"]) == (True, 0)
        assert "remaining" not in run.summary
        assert "cannot be estimated" in repr(run)


def test_the_interval_covers_in_simulated_reviews(frame):
    rng, covered = np.random.default_rng(0), []
    for _ in range(20):
        some = with_some(frame, rng.choice(400, 50, replace=False))
        run = howhard.audit(some, human="some", human_is_random=True, riskiest=0, random=0)
        low, high = run.summary["remaining_share_low"], run.summary["remaining_share_high"]
        covered.append(low <= 1 - agreement(run.items) <= high)
        assert high - low <= 0.3
    assert sum(covered) >= 18


def test_rounds_repeat_and_no_entry_is_lost(cli, frame, fill, tmp_path):
    frame.write_csv("ratings.csv")
    out, command = tmp_path / "howhard-audit", ("audit", "ratings.csv")
    assert cli(*command).exit_code == 0
    one = fill((out / "review.xlsx").read_bytes(), frame, out / "review.xlsx", rows=60)
    filled = one.read_bytes()
    assert "review-2.xlsx" in cli(*command, "--review", one).output
    two = fill((out / "review-2.xlsx").read_bytes(), frame, out / "review-2.xlsx")
    results = []
    for sheets in ([two], [one, two]):
        assert cli(*command, "--review", *sheets).exit_code == 0
        results.append(howhard.load(out))
    results += [howhard.audit(out), howhard.audit("ratings.csv", review=out)]
    for run in results:
        assert run.summary["n_reviewed"] == 160
        assert run.summary["n_random"] == results[0].summary["n_random"] > 70
        assert run.items.equals(results[0].items)
    assert one.read_bytes() == filled


def test_a_correction_to_an_earlier_sheet_wins(frame, second, sheet, fill, tmp_path):
    later = fill(second.sheets["review.xlsx"], frame, tmp_path / "later.xlsx")
    changed = pl.read_excel(sheet).head(1).with_columns(your_rating=pl.lit("C2"))
    run = howhard.audit(frame, review=[changed, later])
    assert run.items.filter(item_id=changed["item_id"][0])["suggested"][0] == "C2"
    with pytest.raises(howhard.InputError, match=r"'C2' in the table, row 1"):
        howhard.audit(frame, review=[changed, sheet])


@pytest.mark.parametrize(
    "resave",
    [
        lambda rows: rows.sort("text"),
        lambda rows: rows.with_columns(pl.col("item_id").cast(int)),
        lambda rows: rows.with_columns(" " + pl.col("your_rating").str.to_lowercase()),
        lambda rows: rows.with_columns(pl.col("text").str.replace_all("e", "?")),
        lambda rows: rows.with_columns(comment=pl.lit("hmm")).select(pl.all().reverse()),
        lambda rows: rows.drop("item_id"),
        lambda rows: rows.drop("text").rename({"your_rating": "Your Rating"}),
    ],
)
def test_a_sheet_saved_another_way_gives_the_same(frame, sheet, second, resave, tmp_path):
    resave(pl.read_excel(sheet)).write_csv(path := tmp_path / "review.csv", separator=";")
    run = howhard.audit(frame, review=path)
    assert run.items.equals(second.items)
    assert run.summary["remaining"] == second.summary["remaining"]


def test_a_sheet_fits_a_table_without_ids_after_sorting(frame, fill, tmp_path):
    bare = frame.drop("item_id")
    path = fill(howhard.audit(bare).sheets["review.xlsx"], bare, tmp_path / "review.xlsx")
    run = howhard.audit(bare.sort("text"), review=path)
    reviewed = run.items.drop_nulls("reviewer_rating")
    assert reviewed["reviewer_rating"].equals(reviewed["person"])
    assert run.summary["n_random"] == 50


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        ({"your_rating": pl.lit("B1+")}, r"row 1, column 'your_rating': 'B1\+' is not on"),
        ({"your_rating": pl.lit(None)}, "has no ratings"),
        ({"text": pl.col("text").reverse()}, "row 1: .* has no item"),
        ({"item_id": pl.col("item_id").reverse()}, "row 1: .* has no item"),
    ],
)
def test_a_spoilt_sheet_is_refused(frame, sheet, spoil, message):
    with pytest.raises(howhard.InputError, match=message):
        howhard.audit(frame, review=pl.read_excel(sheet).with_columns(**spoil))


def test_a_sheet_for_other_texts_under_the_same_ids_is_refused(world, sheet):
    with pytest.raises(howhard.InputError, match="table that this sheet was made from"):
        howhard.audit(world(seed=1), review=sheet)


def test_texts_and_levels_stay_text(fill, tmp_path):
    texts = ["=1+1", "</script><b>x", "http://a.example", "007", "+1", "a\nb", "{=A1}", "@x"]
    levels = ["=low", 'so, "so"']
    frame = pl.DataFrame({"text": texts, "rating": levels * 4, "person": levels[1]})
    run = howhard.audit(frame, scale=levels, language="en", riskiest=8).save(tmp_path)
    book = openpyxl.load_workbook(tmp_path / "review.xlsx")
    cells = [cell for page in book for row in page.iter_rows() for cell in row if cell.value]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {*texts, *levels} <= {cell.value for cell in cells}
    assert "<b>x" not in (tmp_path / "report.html").read_text("utf-8")
    path = fill(run.sheets["review.xlsx"], frame, tmp_path / "filled.xlsx")
    done = howhard.audit(frame, scale=levels, language="en", review=path).save(tmp_path / "done")
    assert done.items["suggested"].to_list() == [levels[1]] * 8
    assert not done.sheets


def test_one_sheet_serves_every_judge(world, fill, tmp_path):
    judges = [world(shift=shift).with_columns(judge=pl.lit(f"by {shift}")) for shift in (-1, 1)]
    both = pl.concat(judges)
    path = fill(howhard.audit(both, judge="judge").sheets["review.xlsx"], both, tmp_path / "r.xlsx")
    run = howhard.audit(both, judge="judge", review=path).save(tmp_path / "run")
    assert run.judges["n_random"].to_list() == [50, 50]
    assert all(agreement(own) > 0.8 for own in run.items.partition_by("judge"))


def test_a_run_stands_for_its_table_whatever_its_columns(world):
    rows = world(80).select("text", level="rating", rating="person", rank=pl.lit(1))
    both = pl.concat([rows.with_columns(by=pl.lit(name)) for name in "ab"])
    both = both.with_columns(rating=pl.when(pl.int_range(160) < 30).then("rating"))
    run = howhard.audit(both, rating="level", judge="by", human="rating", human_is_random=True)
    again = howhard.audit(run)
    assert again.items.equals(run.items)
    assert again.summary == run.summary | {"scale_declared": True}


def test_a_forgotten_sheet_is_kept_and_pointed_out(first, frame, fill, tmp_path):
    filled = fill(first.sheets["review.xlsx"], frame, tmp_path / "review.xlsx").read_bytes()
    assert "was not given to --review" in repr(first.save(tmp_path))
    assert (tmp_path / "review.xlsx").read_bytes() == filled
