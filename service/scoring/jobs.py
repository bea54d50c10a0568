"""From a request's bytes to its reply's bytes. These run wherever `Executor` puts them."""

import codecs
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import orjson
from pydantic import TypeAdapter, ValidationError
from starlette.exceptions import HTTPException

from models.model import Limits, Model, WordCount
from models.result import Result
from reports.report import evaluate
from service import problems
from service.capacity import MAX_VALUES, MIB
from service.operations.metrics import Observed
from service.scoring.schemas import (
    EvaluateRequest,
    LabelledEmail,
    PostedEmail,
    ScoreRequest,
)
from service.scoring.scorer import Scorer
from service.scoring.uploads import Upload
from sources.errors import InputError
from sources.reader import looks_like_mime
from sources.record import Email
from sources.tables import parse_label

Parsed = TypeVar("Parsed")

SCORE_REQUEST = TypeAdapter(ScoreRequest)
EVALUATE_REQUEST = TypeAdapter(EvaluateRequest)


class Scores(NamedTuple):
    """A finished reply, and what the metrics should count of it."""

    json: bytes
    observed: Observed


class Job(NamedTuple):
    """Emails that are ready to score, with what their request chose."""

    model: Model
    emails: Sequence[Email]
    limits: Limits
    explain: bool

    def score(self) -> tuple[list[Result], Observed]:
        words = WordCount()
        results = self.model.score(self.emails, self.limits, self.explain, words)
        return results, Observed.of(results, words)

    def run(self, **counts: int) -> Scores:
        results, observed = self.score()
        return Scores(self.reply(results, **counts), observed)

    def reply(self, results: list[Result], **counts: int) -> bytes:
        return orjson.dumps({**heading(self.model, self.limits), **counts, "results": results})


def heading(model: Model, limits: Limits) -> dict[str, object]:
    """The fields that say which model and limits a reply comes from."""
    return {
        "model": model.id,
        "method": model.method,
        "threshold": limits.threshold,
        "cutoff": limits.cutoff,
        "false_positive_rate": limits.false_positive_rate,
    }


def read_json(scorer: Scorer, body: bytes) -> Job:
    request = _parse(SCORE_REQUEST, body)
    emails = [_email(place, posted) for place, posted in enumerate(request["emails"])]
    limits = scorer.limits(request)
    return Job(scorer.model, emails, limits, request.get("explain", False))


def score_json(scorer: Scorer, body: bytes) -> Scores:
    return read_json(scorer, body).run()


def score_upload(scorer: Scorer, upload: Upload) -> Scores:
    options = upload.options
    limits = scorer.limits(options.choices)
    return Job(scorer.model, upload.emails, limits, options.explain).run(not_mail=upload.not_mail)


def evaluate_json(scorer: Scorer, body: bytes) -> bytes:
    request = _parse(EVALUATE_REQUEST, body)
    emails = [
        _email(place, posted, _label(place, posted))
        for place, posted in enumerate(request["emails"])
    ]
    limits = scorer.limits(request)
    return orjson.dumps(evaluate(scorer.model, emails, limits))


def _parse(shape: TypeAdapter[Parsed], body: bytes) -> Parsed:
    if len(body) > MIB and _has_too_many_values(body):
        raise problems.too_many_emails()
    try:
        # PowerShell and Notepad begin a UTF-8 file with a byte order mark.
        return shape.validate_json(body.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        faults = error.errors(include_url=False, include_context=False, include_input=False)
    if faults[0]["type"] == "too_long":
        raise problems.too_many_emails()
    if faults[0]["type"] == "json_invalid":
        raise problems.Refusal(
            422,
            f"body: {faults[0]['msg']}. Send UTF-8 JSON here, or files to /v1/score/files.",
            "invalid_json",
        )
    raise problems.invalid(faults)


def _has_too_many_values(body: bytes) -> bool:
    """Count without parsing, since millions of tiny values would take gigabytes and a minute."""
    characters = np.frombuffer(body, np.uint8)
    # Most mail has too few such marks even if those inside its text are counted.
    if sum(np.count_nonzero(characters == mark) for mark in b",[{") <= MAX_VALUES:
        return False
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # A body that holds more strings than this is past the limit whatever the rest may be.
    structure = b"".join(unescaped.split(b'"', 4 * MAX_VALUES)[::2])
    return sum(map(structure.count, b",[{")) > MAX_VALUES


def _email(place: int, posted: PostedEmail, responsive: bool | None = None) -> Email:
    text, given = posted["text"], posted.get("id")
    if looks_like_mime(text):
        raise problems.Refusal(
            422,
            f"emails[{place}].text is a raw MIME message, whose encoded parts would go unread. "
            "Upload it to /v1/score/files.",
            "raw_mime",
        )
    name = f"emails[{place}]" if given is None else str(given)
    return Email(name, text, posted.get("subject") or "", responsive=responsive)


def _label(place: int, posted: LabelledEmail) -> bool | None:
    if posted["responsive"] is None:
        return None
    try:
        return parse_label(str(posted["responsive"]))
    except InputError:
        raise HTTPException(
            422, f"emails[{place}].responsive: Input should be true, false or null"
        ) from None
