"""What the page shows of scored mail: the emails to read first, with their words marked."""

from dataclasses import dataclass

from models.model import Limits
from models.result import Result
from models.tokens import highlight
from service.scoring.jobs import Scorer
from service.scoring.schemas import UploadOptions
from service.scoring.uploads import Upload
from sources.record import Email

SHOWN_EMAILS = 50
SHOWN_CHARACTERS = 20_000

Pieces = list[tuple[str, bool]]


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
    passages: list[Passage]


@dataclass(frozen=True)
class Verdicts:
    form: UploadOptions
    limits: Limits
    scored: int
    flagged: int
    not_read_whole: int
    not_mail: int
    shown: list[Verdict]


def judge(scorer: Scorer, upload: Upload) -> Verdicts:
    model, emails, form = scorer.model, upload.emails, upload.options
    limits = scorer.limits(form.threshold, form.cutoff)
    results = model.score(emails, limits)
    order = sorted(
        range(len(emails)), key=lambda n: (results[n]["flagged"], results[n]["score"]), reverse=True
    )
    best = [emails[n] for n in order[:SHOWN_EMAILS]]
    return Verdicts(
        form=form,
        limits=limits,
        scored=len(results),
        flagged=sum(result["flagged"] for result in results),
        not_read_whole=sum(result["status"] != "ok" for result in results),
        not_mail=upload.not_mail,
        shown=list(map(_verdict, best, model.score(best, limits, explain=True))),
    )


def _verdict(email: Email, result: Result) -> Verdict:
    terms = result["terms"]
    parts = [
        ("", email.text, None),
        *((a.name or "Attachment", a.text, a.reason) for a in email.attachments),
    ]
    passages, room = [], SHOWN_CHARACTERS
    for name, text, reason in parts:
        shown = text.strip()[:room]
        room -= len(shown)
        cut = len(shown) < len(text.strip())
        passages.append(Passage(name, list(highlight(shown, terms)), cut, reason))
    return Verdict(result, email.sender, list(highlight(email.subject[:500], terms)), passages)
