"""From a request's bytes to its reply's bytes. These run wherever `Executor` puts them."""

import codecs
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import orjson
from pydantic import TypeAdapter, ValidationError
from starlette.exceptions import HTTPException

from models.model import Limits, Model
from models.result import Result
from reports.report import evaluate
from service import problems
from service.capacity import MAX_VALUES, MIB
from service.scoring.schemas import EvaluateRequest, LabelledEmail, PostedEmail, ScoreRequest
from service.scoring.uploads import Upload
from sources.errors import InputError
from sources.reader import looks_like_mime
from sources.record import Email
from sources.tables import parse_label

Parsed = TypeVar("Parsed")

SCORE_REQUEST = TypeAdapter(ScoreRequest)
EVALUATE_REQUEST = TypeAdapter(EvaluateRequest)


class Scorer(NamedTuple):
    """A model with the limits that the service was started with."""

    model: Model
    threshold: float | None
    cutoff: float | None

    def limits(self, threshold: float | None = None, cutoff: float | None = None) -> Limits:
        limits = self.model.limits(
            self.threshold if threshold is None else threshold,
            self.cutoff if cutoff is None else cutoff,
        )
        # The service's own cut-off must not leave a caller's threshold without effect.
        only_threshold = threshold is not None and cutoff is None
        return replace(limits, flag_outliers=True) if only_threshold else limits


class Scores(NamedTuple):
    json: bytes
    scored: int
    flagged: int


class Job(NamedTuple):
    model: Model
    emails: Sequence[Email]
    limits: Limits
    explain: bool

    def run(self, **counts: int) -> Scores:
        return self.reply(self.model.score(self.emails, self.limits, self.explain), **counts)

    def reply(self, results: list[Result], **counts: int) -> Scores:
        json = orjson.dumps({**heading(self.model, self.limits), **counts, "results": results})
        return Scores(json, len(results), sum([result["flagged"] for result in results]))


def heading(model: Model, limits: Limits) -> dict[str, object]:
    return {
        "model": model.id,
        "method": model.method,
        "threshold": limits.threshold,
        "cutoff": limits.cutoff,
    }


def read_json(scorer: Scorer, body: bytes) -> Job:
    request = _parse(SCORE_REQUEST, body)
    emails = [_email(place, posted) for place, posted in enumerate(request["emails"])]
    limits = scorer.limits(request.get("threshold"), request.get("cutoff"))
    return Job(scorer.model, emails, limits, request.get("explain", False))


def score_json(scorer: Scorer, body: bytes) -> Scores:
    return read_json(scorer, body).run()


def score_upload(scorer: Scorer, upload: Upload) -> Scores:
    options = upload.options
    limits = scorer.limits(options.threshold, options.cutoff)
    return Job(scorer.model, upload.emails, limits, options.explain).run(not_mail=upload.not_mail)


def evaluate_json(scorer: Scorer, body: bytes) -> bytes:
    request = _parse(EVALUATE_REQUEST, body)
    emails = [
        _email(place, posted, _label(place, posted))
        for place, posted in enumerate(request["emails"])
    ]
    limits = scorer.limits(request.get("threshold"), request.get("cutoff"))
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
        raise HTTPException(
            422, f"body: {faults[0]['msg']}. Send UTF-8 JSON here, or files to /v1/score/files."
        )
    raise problems.invalid(faults)


def _has_too_many_values(body: bytes) -> bool:
    """Count without parsing, since millions of tiny values would take gigabytes and a minute."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # A body that holds more strings than this is past the limit whatever the rest may be.
    structure = b"".join(unescaped.split(b'"', 4 * MAX_VALUES)[::2])
    return sum(map(structure.count, b",[{")) > MAX_VALUES


def _email(place: int, posted: PostedEmail, responsive: bool | None = None) -> Email:
    text, given = posted["text"], posted.get("id")
    if looks_like_mime(text):
        raise HTTPException(
            422,
            f"emails[{place}].text is a raw MIME message, whose encoded parts would go unread. "
            "Upload it to /v1/score/files.",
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
