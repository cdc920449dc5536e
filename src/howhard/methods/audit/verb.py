"""The verb `audit`."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from howhard.data.corpus import is_corpus, open_corpus, refuse_unstreamed, workers_for
from howhard.data.items import name_in_output
from howhard.data.runs import Run, is_run, open_run
from howhard.data.tables import ReadOptions, Table, TableSource, read_table
from howhard.errors import InputError, check_choice, check_count
from howhard.features import guess_language
from howhard.methods.audit import output
from howhard.methods.audit.comparison import evaluated
from howhard.methods.audit.corpus_ratings import CorpusRatings, read_corpus_ratings
from howhard.methods.audit.corpus_study import CorpusStudy
from howhard.methods.audit.geometry import GEOMETRIC_METHODS
from howhard.methods.audit.judging import BaseStudy, Study, audit_judge
from howhard.methods.audit.queue import MOST_ROWS
from howhard.methods.audit.ratings import (
    Ratings,
    confidence_column,
    read_confidence,
    read_ratings,
)
from howhard.methods.audit.reviews import Reviews, read_reviews
from howhard.methods.audit.scorer import METHODS, fewest_levels
from howhard.models.encoders import (
    DEFAULT_ENCODER,
    EncoderSpec,
    encode_rows,
    encoder_name,
    is_precomputed,
)

MULTILINGUAL_ENCODER = "hf/sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def audit(
    ratings: TableSource,
    *,
    rating: str | None = None,
    scale: str | Sequence[str | float] | None = None,
    judge: str | None = None,
    method: str = "default",
    review: "TableSource | Sequence[TableSource] | None" = None,
    human: str | None = None,
    human_is_random: bool = False,
    against: str | None = None,
    confidence: str | None = None,
    encoder: EncoderSpec | None = None,
    language: str | None = None,
    riskiest: int | None = None,
    random: int | None = None,
    ray: str | None = None,
    seed: int = 0,
    **options: Unpack[ReadOptions],
) -> Run:
    """Find the ratings that a person should check, and correct the rest from a few human ones.

    Parameters
    ----------
    ratings
        A table of texts and ratings, a run of `rate` or `audit`, or a folder of Parquet files,
        which is read in batches.
    rating
        The column of the judge's ratings. Default: ``rating``.
    scale
        ``"cefr"``, or the levels from easiest to hardest. Default: the run's, or the one that the
        ratings show.
    judge
        The column that names each row's judge. Each judge is audited on its own.
    method
        ``"default"`` needs only texts and ratings. ``"exactw"`` and ``"most2"`` (Ehara 2026) use an
        encoder, and ``"logprob"`` the judge's confidence.
    review
        Review sheets that a person has filled in.
    human
        A column with a person's ratings of some rows, to learn from.
    human_is_random
        Those rows were drawn at random, so they may feed the estimate of remaining differences.
    against
        A column with a person's ratings, only to evaluate every method against.
    confidence
        The column for ``"logprob"``. Default: ``logprob``, ``confidence`` or ``entropy``.
    encoder
        A model, an endpoint, or the texts' vectors. With the default method, it adds meaning to
        length and word frequency.
    language
        The texts' language, such as ``"fr"``. Default: guessed.
    riskiest, random
        How many items of each kind go in the sheet. Default: 50, or a quarter of a small table.
    ray
        The Ray cluster on which to score Parquet: ``"HOST:PORT"``, ``"auto"`` or ``"local"``.
    seed
        Fixes the random sample and the sheet's order.

    Returns
    -------
    Run
        Each row's ``risk``, ``rank``, ``suggested`` and ``leans``, and the next review sheet.
    """
    _check_options(method, human, human_is_random, riskiest, random)
    corpus = None
    if ray is not None or is_corpus(ratings):
        corpus = open_corpus(ratings, options)
        refuse_unstreamed(
            {"--against": against, "An --encoder of ready vectors": is_precomputed(encoder)}
        )
    table, earlier = _open(ratings, options) if corpus is None else (corpus.header, None)
    kept = earlier.summary["settings"] if earlier else {}
    scale, judge = scale or kept.get("scale"), judge or kept.get("judge")
    if earlier and earlier.command == "audit":
        options["id_column"] = options.get("id_column") or kept["id_column"]
        options["text_column"] = options.get("text_column") or kept["text_column"]
        rating, language = rating or kept["rating"], language or kept["language"]
        if not human:
            human, human_is_random = kept["human"], kept["human_is_random"]
    has_vectors = isinstance(encoder, np.ndarray) or str(encoder).endswith(".npy")
    need_text = not (has_vectors and method in GEOMETRIC_METHODS)
    sheets = (
        list(review) if isinstance(review, list | tuple) else [] if review is None else [review]
    )
    with nullcontext() if corpus is None else workers_for(corpus, ray) as workers:
        read = (
            read_corpus_ratings(workers, rating=rating, scale=scale, judge=judge, human=human)
            if workers
            else read_ratings(
                table,
                options,
                rating=rating,
                scale=scale,
                judge=judge,
                human=human,
                need_text=need_text,
            )
        )
        read.check_levels(fewest_levels(method), table.origin)
        reviews = read_reviews(
            read,
            sheets,
            earlier=earlier,
            human=human,
            human_is_random=human_is_random,
            encoding=options.get("encoding"),
        )
        language = language or (guess_language(read.spaced_texts()) if read.columns.text else "en")
        if method == "logprob":
            confidence = confidence_column(table, confidence)
        if method in GEOMETRIC_METHODS:
            encoder = _encoder(encoder, language)
        sureness = confidence if method == "logprob" else None
        study = _study(read, reviews, method, language, seed, encoder, sureness)
        judges = [audit_judge(study, name) for name in read.judges]
        settings: dict[str, Any] = {
            "method": method,
            "rating": read.column,
            "scale": read.scale.levels,
            "judge": judge and table.column(judge),
            "id_column": read.columns.id,
            "text_column": read.columns.text,
            "language": study.language,
            "encoder": None if encoder is None else encoder_name(encoder),
            "confidence": confidence,
            "review": [
                os.fspath(s) if isinstance(s, str | os.PathLike) else "a table" for s in sheets
            ],
            "human": human and table.column(human),
            "human_is_random": human_is_random,
            "against": against and table.column(against),
            "seed": seed,
        }
        run = output.as_run(study, judges, settings, riskiest, random)
    about = {} if corpus is None else {"corpus": corpus.summary, "notices": corpus.notices}
    columns = {
        "text": name_in_output(table, run.schema, read.columns.text),
        "judge": name_in_output(table, run.schema, judge and table.column(judge)),
    }
    summary = {**run.summary, "columns": columns, "scale_declared": bool(scale), **about}
    run = replace(run, summary=summary)
    if against and isinstance(study, Study):
        return evaluated(run, study, judges, against, _encoder(settings["encoder"], language))
    return run


def _check_options(
    method: str, human: str | None, human_is_random: bool, riskiest: int | None, random: int | None
) -> None:
    check_choice("--method", method, METHODS)
    if human_is_random and not human:
        raise InputError("--human-is-random describes a column. Name it with --human.")
    check_count("--riskiest", riskiest, 0, MOST_ROWS)
    check_count("--random", random, 0, MOST_ROWS)


def _open(source: TableSource, options: ReadOptions) -> tuple[Table, Run | None]:
    """The table, and the run of `rate` or `audit` that it comes from, if any."""
    table = read_table(source, options)
    if not is_run(source):
        return table, None
    run = open_run(source)
    if run.command == "audit":
        table = replace(table, frame=output.as_given(run))
    return table, run if run.command in ("rate", "audit") else None


def _encoder(named: EncoderSpec | None, language: str) -> EncoderSpec:
    if named is not None:
        return named
    return DEFAULT_ENCODER if language == "en" else MULTILINGUAL_ENCODER


def _study(
    read: Ratings | CorpusRatings,
    reviews: Reviews,
    method: str,
    language: str,
    seed: int,
    encoder: EncoderSpec | None,
    confidence: str | None,
) -> BaseStudy:
    """In memory, each text is measured now. A corpus's are measured a batch at a time."""
    if isinstance(read, CorpusRatings):
        if confidence:
            read_confidence(read.corpus.distinct(confidence, 1), confidence)
        return CorpusStudy(read, reviews, method, language, seed, encoder, confidence)
    return Study(
        read,
        reviews,
        method,
        language,
        seed,
        confidence=read_confidence(read.items.table, confidence)[1] if confidence else None,
        vectors=None if encoder is None else encode_rows(read.items.texts, encoder),
        signs=None if method in GEOMETRIC_METHODS else read.reading_level(language),
    )
