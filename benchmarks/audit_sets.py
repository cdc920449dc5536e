"""The rated sets that the audit benchmarks use, each with `rating`, `judge` and `person`."""

import io

import polars as pl

from benchmarks.common import DATA

CEFR_NUMBERS = {level: at for at, level in enumerate(["A1", "A2", "B1", "B2", "C1", "C2"], 1)}
SCALE = "1,...,6"


def cefr(frame: pl.DataFrame, rating: str, person: str) -> pl.DataFrame:
    numbers = {"rating": rating, "person": person}
    levels = {name: pl.col(own).replace_strict(CEFR_NUMBERS) for name, own in numbers.items()}
    return frame.select("item_id", "text", judge=pl.lit(rating), **levels)


def readme(language: str) -> pl.DataFrame:
    frame = pl.read_csv(DATA / "readme_judges" / f"{language}.csv")
    return frame.select("item_id", "text", "judge", "rating", "entropy", person="human")


def design_sets() -> dict[str, pl.DataFrame]:
    """The sets that the features and priors were chosen on."""
    judged = pl.read_csv(DATA / "cefr_sp" / "judged.csv")
    return {
        "CEFR-SP, rater A": cefr(judged, "rating", "rater_a"),
        "CEFR-SP, rater B": cefr(judged, "rating", "rater_b"),
        "ReadMe++ English": readme("en"),
    }


def check_sets() -> dict[str, pl.DataFrame]:
    """Sets that played no part in the design. On the other sentences, a person is the judge."""
    judged = pl.read_csv(DATA / "cefr_sp" / "judged.csv")
    others = pl.read_csv(DATA / "cefr_sp" / "sentences.csv").join(
        judged, on="item_id", how="anti", maintain_order="left"
    )
    return {
        "ReadMe++ French": readme("fr"),
        "ReadMe++ Hindi": readme("hi"),
        "Other CEFR-SP, A as judge": cefr(others, "rater_a", "rater_b"),
        "Other CEFR-SP, B as judge": cefr(others, "rater_b", "rater_a"),
    }


def with_random_ratings(frame: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    """Add the column `some`: the person's ratings of `count` random items."""
    ids = frame["item_id"].unique(maintain_order=True).sample(count, seed=seed)
    return frame.with_columns(some=pl.when(pl.col("item_id").is_in(ids.implode())).then("person"))


def filled_sheet(sheet: bytes, frame: pl.DataFrame) -> pl.DataFrame:
    """A review sheet with the person's recorded ratings entered."""
    rows = pl.read_excel(io.BytesIO(sheet), columns=["item_id", "text", "check"])
    people = frame.select("item_id", your_rating="person").unique()
    return rows.join(people, on="item_id", maintain_order="left")
