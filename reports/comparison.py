"""Sets a model beside the one that it replaces, and says what a client of the old one must know."""

from collections.abc import Callable, Iterator

from models.model import Model
from reports.formats import UNDEFINED, counted, decimal, figure, percent, whole
from reports.summary import main_ranking


def _auc(model: Model) -> float | None:
    auc: float | None = main_ranking(model.report)["auc"]
    return auc


def _flagged(model: Model, right: str, wrong: str) -> str:
    counts = model.report["flagged"]
    total = counts[right] + counts[wrong] if counts else 0
    return f"{counts[right]:,} of {total:,}" if total else "not measured"


_ROWS: dict[str, Callable[[Model], str]] = {
    "Model": lambda model: model.id,
    "Method": lambda model: model.method,
    "Responsive examples": lambda model: whole(model.card.responsive),
    "Non-responsive examples": lambda model: whole(model.card.non_responsive),
    "Held-out AUC": lambda model: decimal(_auc(model)).replace(UNDEFINED, "not measured"),
    "Responsive mail found": lambda model: _flagged(model, "true_positives", "false_negatives"),
    "False alarms": lambda model: _flagged(model, "false_positives", "true_negatives"),
    "Cut-off": lambda model: figure(model.cutoff),
    "Threshold": lambda model: figure(model.threshold),
}


def table(old: Model, new: Model) -> Iterator[str]:
    yield f"{'':25}{'Previous':18}Now"
    for name, cell in _ROWS.items():
        yield f"{name:25}{cell(old):18}{cell(new)}"
    yield "Each model was measured on its own held-out mail."


def warnings(old: Model, new: Model) -> Iterator[str]:
    before, after = _auc(old), _auc(new)
    if new.card.responsive < old.card.responsive or (old.ranker and not new.ranker):
        yield (
            f"This model ({new.method}, {counted(new.card.responsive, 'responsive example')}) had "
            f"less to learn from than the previous one ({old.method}, {old.card.responsive:,}), "
            "so it may miss more responsive mail."
        )
    if before is not None and after is None:
        yield "Nothing measured how much this model misses, as was done for the previous one."
    elif before is not None and after is not None:
        block = main_ranking(new.report)
        if block["auc_interval"] and block["auc_interval"][1] < before:
            yield f"This model ranks worse: its AUC is {decimal(after)}, against {decimal(before)}."
    if old.card.request and new.card.request != old.card.request:
        yield "This model was not trained with the previous one's request."


def old_cutoff(old: Model, new: Model) -> str:
    """Scores are on a new scale, which a client with a fixed cut-off cannot see."""
    if not new.calibration:
        return "Each model has its own scale, so a client's fixed cut-off now means something else."
    rate = new.calibration.scores.rate(old.cutoff)
    share = f"about {percent(rate)}" if rate else "almost none"
    return (
        "Each model has its own scale. A client that still sends the previous cut-off would flag "
        f"{share} of non-responsive mail. "
        "A false-positive rate keeps its meaning from model to model."
    )
