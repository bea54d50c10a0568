"""From a request's bytes to its reply's bytes. These run wherever `Executor` puts them."""

import codecs
from collections.abc import Sequence
from dataclasses import replace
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
from service.operations.metrics import Seen
from service.scoring.schemas import (
    Choices,
    EvaluateRequest,
    LabelledEmail,
    PostedEmail,
    ScoreRequest,
)
from service.scoring.uploads import Upload
from service.settings import Settings
from sources.errors import InputError
from sources.reader import looks_like_mime
from sources.record import Email
from sources.tables import parse_label

Parsed = TypeVar("Parsed")

SCORE_REQUEST = TypeAdapter(ScoreRequest)
EVALUATE_REQUEST = TypeAdapter(EvaluateRequest)


class Scorer(NamedTuple):
    """A model, with the limits that it has under the service's settings."""

    model: Model
    settings: Settings
    usual: Limits

    @classmethod
    def of(cls, model: Model, settings: Settings) -> "Scorer":
        usual = model.limits(settings.threshold, settings.cutoff, settings.false_positive_rate)
        return cls(model, settings, usual)

    def limits(self, asked: Choices) -> Limits:
        """What a request chose comes before the service's settings."""
        if asked.get("model") not in (None, self.model.id):
            detail = f"The model that was asked for is not being served. {self.model.id} is."
            raise problems.Refusal(409, detail, "model_mismatch")
        threshold, cutoff = asked.get("threshold"), asked.get("cutoff")
        if (rate := asked.get("false_positive_rate")) is not None:
            return self.model.limits(threshold, cutoff, rate)
        if threshold is None and cutoff is None:
            return self.usual
        if threshold is None:
            return Limits(self.usual.threshold, self.model.limits(cutoff=cutoff).cutoff)
        if cutoff is not None:
            return self.model.limits(threshold, cutoff)
        # The service's own cut-off must not leave a caller's threshold without effect.
        limits = self.model.limits(threshold)
        is_set = self.settings.cutoff is not None or self.settings.false_positive_rate is not None
        return replace(limits, cutoff=self.usual.cutoff) if is_set else limits

    def rate(self, limits: Limits) -> float | None:
        """The share of non-responsive mail that passes the cut-off, if the model can tell."""
        calibration = self.model.calibration
        return calibration.scores.rate(limits.cutoff) if calibration else None


class Scores(NamedTuple):
    json: bytes
    seen: Seen


class Job(NamedTuple):
    model: Model
    emails: Sequence[Email]
    limits: Limits
    explain: bool

    def score(self) -> tuple[list[Result], Seen]:
        words = WordCount()
        results = self.model.score(self.emails, self.limits, self.explain, words)
        return results, Seen.of(results, words)

    def run(self, **counts: int) -> Scores:
        results, seen = self.score()
        return Scores(self.reply(results, **counts), seen)

    def reply(self, results: list[Result], **counts: int) -> bytes:
        return orjson.dumps({**heading(self.model, self.limits), **counts, "results": results})


def heading(model: Model, limits: Limits) -> dict[str, object]:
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
