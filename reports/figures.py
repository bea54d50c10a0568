"""The charts that reports share, drawn from the blocks of `reports.summary`."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from reports import formats
from reports.charts import Axis, Mark, Series, Style, line_chart
from reports.summary import Block

Rankings = Mapping[str, Block]
STYLES: tuple[Style, ...] = ("first", "second", "third", "fourth")


def reading_chart(rankings: Rankings, flagged: Block, rows: str, wanted: str) -> Markup:
    return line_chart(
        "Recall against reading",
        "Read from the highest score down. The sooner a line climbs, the less there is to read.",
        _lines(rankings, "share_read"),
        Axis(f"Share of {rows} read", "percent", high=1),
        Axis(f"{wanted} found", "percent", high=1),
        [Mark("Flagged", flagged["share_read"], flagged["recall"])],
    )


def roc_chart(rankings: Rankings, flagged: Block, wanted: str, others: str) -> Markup:
    return line_chart(
        "ROC curve",
        "What each cut-off finds, against its false alarms. AUC is the area under the line.",
        _lines(rankings, "false_positive_rate"),
        Axis(f"{others} flagged", "percent", high=1),
        Axis(f"{wanted} found", "percent", high=1),
        [Mark("Flagged", flagged["false_positive_rate"], flagged["recall"])],
    )


def density_chart(density: Block, measure: str, limit: Mark, classes: tuple[str, str]) -> Markup:
    """`classes` names the positive class, then the negative one."""
    steps = np.repeat(density["edges"], 2)
    series = [
        Series(name, steps, np.pad(np.repeat(density[key], 2), 1), style, filled=True)
        for name, key, style in zip(classes, ("positive", "negative"), STYLES, strict=False)
        if density[key]
    ]
    logarithmic = density["logarithmic"]
    return line_chart(
        f"{measure} by class",
        f"The less the classes overlap, the better the {limit.name.lower()} can part them."
        if len(series) > 1
        else f"There is only one class here: {series[0].name.lower()}.",
        series,
        Axis(f"{measure} (log scale)", "log") if logarithmic else Axis(measure, low=None),
        Axis("Share of the class", "percent"),
        [limit],
    )


def loss_chart(loss: Sequence[float]) -> Markup:
    return line_chart(
        "Training loss",
        "The network's mean error in each round of training. It should fall, then level off.",
        [Series("Loss", np.arange(1, len(loss) + 1), np.divide(loss, loss[0] or 1))],
        Axis("Epoch", "count"),
        Axis(f"Share of the first loss, {formats.figure(loss[0])}", "percent"),
    )


def _lines(rankings: Rankings, across: str) -> list[Series]:
    lines = [
        Series(name, block["curve"][across], block["curve"]["recall"], style)
        for (name, block), style in zip(rankings.items(), STYLES, strict=False)
    ]
    return [*lines, Series("Random order", [0, 1], [0, 1], "guide")]
