"""The JSON API of redactions."""

from typing import Annotated, Literal, Self

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from review.coding.privilege_checks import LONGEST_DESCRIPTION
from review.production.volumes import renditions
from review.redaction import actions, overview, redactions, suggestions
from review.redaction.matching import Phrase
from review.redaction.reasons import Reason
from review.redaction.redactions import Redaction
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from service.matter.handling.context import Caller, Opened
from service.matter.handling.fields import LARGEST_ORDINAL, Closed, EmailName, Ordinal
from service.matter.handling.roles import for_reviewers
from sources.errors import InputError
from sources.text.charsets import valid

api = APIRouter(prefix="/v1/review", tags=["redaction"])

Share = Annotated[float, Field(ge=0, le=1)]

_FEWEST_LETTERS = 4
"""A box over fewer letters is not also redacted as text, since so few stand in all mail."""


class RedactionRequest(Closed):
    """Give `text`; or an `attachment` with a `page` and a `box`; or one alone, to withhold it."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "078-05-1120", "reason": "personal"}]}
    )

    reason: Reason
    text: str | None = Field(default=None, max_length=actions.LONGEST_TEXT)
    attachment: int | None = Field(
        default=None, ge=1, le=LARGEST_ORDINAL, description="Counted from 1."
    )
    page: int | None = Field(default=None, ge=1, le=LARGEST_ORDINAL)
    box: tuple[Share, Share, Share, Share] | None = Field(
        default=None, description="Left, top, right and bottom, as shares of the page."
    )
    words: StrictBool = Field(default=True, description="Redact the words under a box as text too.")
    description: str = Field(
        default="", max_length=LONGEST_DESCRIPTION, description="For the privilege log."
    )

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.text is None) == (self.attachment is None):
            raise ValueError("give either the text or an attachment")
        if (self.page is None) != (self.box is None) or (self.box and self.text is not None):
            raise ValueError("a box needs an attachment and a page")
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("a box needs a width and a height")
        return self


class RedactionReply(BaseModel):
    number: int
    kind: Literal["text", "box", "attachment"]
    reason: Reason
    description: str
    text: str | None
    subject: str = Field(description="What it keeps back, in a line.")
    page: int | None
    box: tuple[float, float, float, float] | None
    elsewhere: list[str] = Field(
        description="Responsive mail that still shows it, and is withheld."
    )

    @classmethod
    def of(cls, matter: Matter, made: Redaction, elsewhere: list[int]) -> Self:
        return cls(
            number=made.number,
            kind=made.kind,
            reason=made.reason,
            description=made.description,
            text=made.text or None,
            subject=overview.subject(matter, made),
            page=made.page or None,
            box=made.box,
            elsewhere=list(map(control_number, elsewhere)),
        )


class RedactionsReply(BaseModel):
    redactions: list[RedactionReply]
    shows: list[RedactionReply] = Field(description="Redactions that this email still shows.")
    let_show: list[RedactionReply] = Field(description="Those that someone has let it show.")
    suggestions: list[suggestions.Suggestion]


class ElsewhereRequest(Closed):
    apply: StrictBool = Field(description="False lets the emails go as they are.")
    emails: list[str] | None = Field(
        default=None, max_length=100_000, description="By default, all that still show it."
    )


class DecidedReply(BaseModel):
    emails: list[str]


def make(matter: Matter, reviewer: str, number: int, body: RedactionRequest) -> None:
    actions.redact(matter, reviewer, number, *_asked_for(matter, number, body))


def _asked_for(matter: Matter, number: int, body: RedactionRequest) -> list[Redaction]:
    why = body.reason, " ".join(valid(body.description).split())
    if body.attachment is None:
        text = Redaction("text", *why, valid(body.text or ""))
        return [actions.checked_text(matter, number, text)]
    digest = actions.digest_at(matter, number, body.attachment)
    if not (body.box and body.page):
        return [Redaction("attachment", *why, digest=digest)]
    box = Redaction("box", *why, digest=digest, page=body.page, box=body.box)
    rendition = renditions.of(matter, number, body.attachment, body.page)
    words = renditions.words_under(rendition, body.page, body.box) if body.words else ""
    if len(Phrase(words).letters) < _FEWEST_LETTERS:
        return [box]
    return [box, Redaction("text", *why, words)]


def of_email(matter: Matter, number: int) -> RedactionsReply:
    own = redactions.of(matter, number).redactions
    others = {each.redaction.number: each.emails for each in overview.pending(matter, own)}
    return RedactionsReply(
        redactions=[
            RedactionReply.of(matter, each, [n for n in others.get(each.number, []) if n != number])
            for each in own
        ],
        shows=[RedactionReply.of(matter, each, []) for each in overview.shown_in(matter, number)],
        let_show=[RedactionReply.of(matter, r, []) for r in overview.let_through(matter, number)],
        suggestions=suggestions.open_in(matter, number),
    )


@api.get("/emails/{name}/redactions", summary="List an email's redactions")
@for_reviewers
def listed(matter: Opened, name: EmailName) -> RedactionsReply:
    return of_email(matter, actions.number_for(matter, name))


@api.post("/emails/{name}/redactions", summary="Redact words or a box, or withhold an attachment")
@for_reviewers
def redact(
    matter: Opened, reviewer: Caller, name: EmailName, body: RedactionRequest
) -> RedactionsReply:
    """A redaction by text covers every occurrence in the family, headers and attachments too."""
    number = actions.number_for(matter, name)
    make(matter, reviewer, number, body)
    return of_email(matter, number)


@api.delete("/emails/{name}/redactions/{redaction}", status_code=204, summary="Undo a redaction")
@for_reviewers
def undo(matter: Opened, reviewer: Caller, name: EmailName, redaction: Ordinal) -> None:
    """For a redaction that this email was let show, it takes that decision back."""
    actions.undo(matter, reviewer, actions.number_for(matter, name), redaction)


@api.get(
    "/emails/{name}/attachments/{position}/produced/{page}",
    summary="See the page on which a box is drawn",
    response_class=Response,
    responses={200: {"content": {"image/png": {}, "image/jpeg": {}}}},
)
@for_reviewers
def picture(matter: Opened, name: EmailName, position: Ordinal, page: Ordinal) -> Response:
    rendition = renditions.of(matter, actions.number_for(matter, name), position, page)
    drawn = renditions.picture(rendition, page)
    return Response(drawn.content, media_type=drawn.media_type)


@api.post(
    "/emails/{name}/attachments/{position}/cleared",
    status_code=204,
    summary="Say that an attachment shows no redacted words but under boxes",
)
@for_reviewers
def clear(matter: Opened, reviewer: Caller, name: EmailName, position: Ordinal) -> None:
    actions.clear(matter, reviewer, actions.number_for(matter, name), position)


@api.get("/redactions", summary="List the redactions that responsive mail still shows")
@for_reviewers
def pending(matter: Opened) -> list[RedactionReply]:
    return [
        RedactionReply.of(matter, each.redaction, each.emails) for each in overview.pending(matter)
    ]


@api.post("/redactions/{redaction}", summary="Apply a redaction to other mail, or decline to")
@for_reviewers
def decide(
    matter: Opened, reviewer: Caller, redaction: Ordinal, body: ElsewhereRequest
) -> DecidedReply:
    if body.emails is None:
        found = overview.pending(matter, redactions.numbered(matter, [redaction]))
        numbers = [number for each in found for number in each.emails]
    elif not (numbers := [actions.number_for(matter, name) for name in body.emails]):
        raise InputError("Choose at least one email.")
    actions.decide(matter, reviewer, redaction, numbers, body.apply)
    return DecidedReply(emails=list(map(control_number, numbers)))
