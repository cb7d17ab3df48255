"""The report on classified abstracts, with the words behind each call marked."""

from typing import Any

import numpy as np
import pandas as pd

from tumorlens.evaluation.classes import call_and_rival
from tumorlens.evaluation.margins import BASELINE
from tumorlens.methods.rgat.scores import OTHER_WORDS
from tumorlens.model.cohort import is_simulated
from tumorlens.model.model import Model
from tumorlens.model.result import Result
from tumorlens.reporting.pages import render_page
from tumorlens.reporting.patients import percent
from tumorlens.transforms.text import WORD, lemma, split_title

MAX_SHOWN = 300
MAX_CHARACTERS = 6_000
STATUSES = ("confident", "ambiguous", "unknown", "refused")
# A word is marked, in one of three shades, from these shares of the text's weightiest word.
SHADES = (0.08, 0.25, 0.6)
LISTED = 5


def render_abstracts_report(result: Result, model: Model) -> str:
    """One self-contained page, with all text escaped."""
    predictions, words = result.predictions, result.contributions["word"]
    # When not all fit, the statuses take turns, so that doubtful calls are not crowded out.
    turn = predictions.groupby("status").cumcount().to_numpy()
    probabilities = result.probabilities.iloc[:, 1:].to_numpy(float)
    runners_up = model.classes[call_and_rival(probabilities, model.classes)[1]]
    shown = predictions.assign(text=result.details["text"], runner_up=runners_up).iloc[
        np.sort(turn.argsort(kind="stable")[:MAX_SHOWN])
    ]
    words = words[words["sample_id"].isin(shown["sample_id"]) & ~words["word"].isin([BASELINE, OTHER_WORDS])]
    shares = {
        name: dict(rows[["word", "contribution"]].to_numpy()) for name, rows in words.groupby("sample_id")
    }
    counts = pd.crosstab(predictions["label"], predictions["status"])
    return render_page(
        "abstracts.html",
        total=len(predictions),
        counts=counts[[status for status in STATUSES if status in counts]],
        entries=[
            {
                **row,
                **_marked(row["text"], shares.get(row["sample_id"], {})),
                "percent": percent(row["probability"]),
            }
            for row in shown.to_dict("records")
        ],
        simulated=model.card["simulated"] or is_simulated(predictions["sample_id"]),
        card=model.card,
        level=f"{100 * (1 - result.alpha):g}%",
        calibrated_on=model.calibration.source,
        shortfall=model.calibration.shortfall(model.classes, result.alpha),
    )


def _marked(text: str, shares: dict[str, float]) -> dict[str, Any]:
    largest = max(map(abs, shares.values()), default=0.0) or 1.0
    notable = {word: share for word, share in shares.items() if abs(share) >= SHADES[0] * largest}
    marks = {
        lemma(word): (
            share,
            f"{'for' if share > 0 else 'against'}-{sum(abs(share) >= s * largest for s in SHADES)}",
        )
        for word, share in notable.items()
        if lemma(word)
    }
    title, body = split_title(text)
    ranked = sorted(notable.items(), key=lambda item: -abs(item[1]))
    return {
        "title": _runs(title[:MAX_CHARACTERS], marks),
        "body": _runs(
            body[:MAX_CHARACTERS] + " \N{HORIZONTAL ELLIPSIS}" * (len(body) > MAX_CHARACTERS), marks
        ),
        "title_only": bool(title) and not body,
        "leading": {
            "for": [item for item in ranked if item[1] > 0][:LISTED],
            "against": [item for item in ranked if item[1] < 0][:LISTED],
        },
    }


def _runs(text: str, marks: dict[str, tuple[float, str]]) -> list[tuple[str, float, str]]:
    """The text in runs of (characters, contribution, CSS class); a plain run has no class."""
    runs, done = [], 0
    for match in WORD.finditer(text):
        if mark := marks.get(lemma(match[0])):
            runs += [(text[done : match.start()], 0.0, ""), (match[0], *mark)]
            done = match.end()
    return [run for run in [*runs, (text[done:], 0.0, "")] if run[0]]
