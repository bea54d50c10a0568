"""What the page shows of scored mail: every result in reading order, with its words marked."""

import base64
import io
from dataclasses import dataclass

from markupsafe import Markup

from models.model import WordCount
from models.result import Result, cells, columns
from models.tokens import highlight
from service.operations.metrics import Observed
from service.rendering import templates
from service.scoring.schemas import UploadOptions
from service.scoring.scorer import Scorer
from service.scoring.uploads import Upload
from sources.record import Email
from sources.writing import write_csv

MOST_CHARACTERS = 20_000
"""The most that the page shows of one email."""
PAGE_CHARACTERS = 1_000_000
OPENING_CHARACTERS = 300
"""What it shows of each further email, once it has shown PAGE_CHARACTERS in all."""
SUBJECT_CHARACTERS = 500
STAND_IN_CHARACTERS = 200
"""The start of the text that stands in for a missing subject."""

Pieces = list[tuple[str, bool]]
"""A text in pieces, each of which is highlighted or not."""


@dataclass(frozen=True)
class Passage:
    """The body, or one attachment."""

    name: str
    pieces: Pieces
    cut: bool
    reason: str | None = None


@dataclass(frozen=True)
class Verdict:
    result: Result
    sender: str
    subject: Pieces
    opening: str
    """Stands for an email with no subject in the table."""
    passages: list[Passage]


@dataclass(frozen=True)
class Verdicts:
    form: UploadOptions
    observed: Observed
    html: Markup
    """Rendered with the scoring, since thousands of rows would stall the event loop."""


def judge(scorer: Scorer, upload: Upload) -> Verdicts:
    model, words = scorer.model, WordCount()
    limits = scorer.limits(upload.options.choices)
    results = model.score(upload.emails, limits, True, words)
    ranked = sorted(zip(upload.emails, results, strict=True), key=_urgency, reverse=True)
    shown, room = [], PAGE_CHARACTERS
    for email, result in ranked:
        allowed = max(min(room, MOST_CHARACTERS), OPENING_CHARACTERS)
        shown.append(_verdict(email, result, allowed))
        room -= min(allowed, len(email.content))
    observed = Observed.of(results, words)
    html = templates.get_template("verdicts.html").render(
        model=model,
        limits=limits,
        rate=scorer.rate(limits),
        verdicts=shown,
        flagged=observed.flagged,
        not_mail=upload.not_mail,
        table=base64.b64encode(_csv(ranked)).decode(),
    )
    return Verdicts(upload.options, observed, Markup(html))


def _urgency(scored: tuple[Email, Result]) -> tuple[bool, float]:
    return scored[1]["flagged"], scored[1]["score"]


def _csv(ranked: list[tuple[Email, Result]]) -> bytes:
    table = io.StringIO()
    write_csv(table, [[*columns(explain=True), "subject", "from"]])
    write_csv(table, ([*cells(result), email.subject, email.sender] for email, result in ranked))
    # Excel takes a file for UTF-8 only by its byte order mark.
    return table.getvalue().encode("utf-8-sig", errors="replace")


def _verdict(email: Email, result: Result, room: int) -> Verdict:
    terms = result["terms"]
    parts = [
        ("", email.text, None),
        *((a.name or "Attachment", a.text, a.reason) for a in email.attachments),
    ]
    passages = []
    for name, text, reason in parts:
        shown = text.strip()[:room]
        room -= len(shown)
        cut = len(shown) < len(text.strip())
        passages.append(Passage(name, list(highlight(shown, terms)), cut, reason))
    subject = list(highlight(email.subject[:SUBJECT_CHARACTERS], terms))
    opening = " ".join(email.text[:STAND_IN_CHARACTERS].split())
    return Verdict(result, email.sender, subject, opening, passages)
