"""The bodies of a matter's JSON API."""

from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, StrictInt

from review.coding import view
from review.coding.privilege_checks import LONGEST_DESCRIPTION, Ground
from review.coding.queue import Queue
from review.coding.related_mail import Relatives
from review.privilege.entries import MOST_TERMS
from review.production.exports.parts import USUAL, Part
from review.ranking import start
from review.ranking.state import Order
from review.search import query
from review.storage.copies import Copy
from review.storage.disclosures import Sent
from review.storage.requests import LAST_NUMBER, LONGEST_TEXT, MOST_TAGS
from sources.record import Form, Status

LONGEST_NOTE = 10_000

BlankIsNone = BeforeValidator(lambda value: None if value == "" else value)
"""A form sends a field that was left empty as the empty text."""
RequestNumbers = Annotated[list[int], Field(max_length=LAST_NUMBER)]
Tags = Annotated[list[Annotated[str, Field(max_length=2_000)]], Field(max_length=2 * MOST_TAGS + 1)]


class Closed(BaseModel):
    """An unknown field is refused, so that nothing sent is silently ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NextRequest(Closed):
    queue: Queue = Field(default="review", description="An open sample replaces all but privilege.")


class DecisionRequest(Closed):
    model_config = ConfigDict(json_schema_extra={"examples": [{"responsive": True, "version": 0}]})

    responsive: StrictBool | None = None
    requests: list[StrictInt] | None = Field(
        default=None,
        max_length=LAST_NUMBER,
        description="All that it answers, by number. Any at all make it responsive.",
    )
    tags: Tags | None = Field(default=None, description="All of its tags, in place of the old.")
    privileged: StrictBool | None = Field(
        default=None, description="False clears a mark for a check."
    )
    grounds: list[Ground] | None = Field(default=None, description="Of a privileged email.")
    description: str | None = Field(
        default=None, max_length=LONGEST_DESCRIPTION, description="For the privilege log."
    )
    skip: StrictBool = False
    undecidable: StrictBool = Field(
        default=False, description="In a sample. It counts as responsive."
    )
    note: str = Field(default="", max_length=LONGEST_NOTE)
    inspected: StrictBool = Field(
        default=False, description="Needed to call partial or unreadable mail not responsive."
    )
    hold: StrictBool = Field(
        default=False, description="Keep the sample open should this be its last code."
    )
    version: int = Field(
        default=0,
        ge=0,
        description="As you got it. A decision, sample or privilege mark since then gives 409.",
    )


class AttachmentReply(BaseModel):
    name: str
    status: Status
    reason: str | None
    text: str
    ocr: bool = Field(description="Some of its text was recognised from pictures.")
    download: str


class EmailReply(BaseModel):
    control_number: str
    id: str = Field(description="The original id of its first copy.")
    copies: list[Copy]
    version: int = Field(description="The moment of this reading. Send it with your decision.")
    status: Status
    reason: str | None
    sender: str = Field(serialization_alias="from")
    to: list[str]
    cc: list[str]
    bcc: list[str]
    date: str | None
    subject: str
    text: str
    attachments: list[AttachmentReply]
    blind: bool = Field(description="In the open sample: with nothing to hint at the answer.")
    responsive: bool | None
    coded_unread: bool = Field(description="Its decision was made for many emails at once.")
    requests: list[int]
    tags: list[str]
    privileged: bool | None
    privilege_marks: list[str] = Field(description="Why it needs a privilege check, if it does.")
    awaiting_privilege_check: bool
    grounds: list[Ground]
    description: str
    disclosures: list[Sent] = Field(description="Each time that it was produced.")
    clawback: str | None = Field(description="A warning, if it was produced and is privileged.")
    original: Form | None = Field(
        description="What `/original` gives: MIME, MIME made from a PST's item, a file or none."
    )
    terms: list[str] = Field(description="The words to highlight.")
    thread: Relatives
    near_duplicates: Relatives
    history: list[view.Entry] = Field(description="Its decisions and notes, oldest first.")

    @classmethod
    def of(cls, seen: view.View) -> Self:
        email = seen.email
        same = ("status", "reason", "sender", "to", "cc", "bcc", "subject", "text")
        shown = ("copies", "version", "blind", "responsive", "privileged", "terms", "history")
        return cls(
            **{name: getattr(email, name) for name in same},
            **{name: getattr(seen, name) for name in shown},
            control_number=email.id,
            coded_unread=seen.coded_unread,
            requests=seen.codes.requests,
            tags=seen.codes.tags,
            id=seen.copies[0].id,
            date=email.date.isoformat() if email.date else None,
            attachments=[
                AttachmentReply(
                    name=each.name,
                    status=each.status,
                    reason=each.reason,
                    text=each.text,
                    ocr=each.ocr,
                    download=f"/v1/review/emails/{email.id}/attachments/{position}",
                )
                for position, each in enumerate(email.attachments, 1)
            ],
            privilege_marks=list(seen.marks),
            awaiting_privilege_check=seen.awaiting_check,
            grounds=list(seen.claim.grounds or ()),
            description=seen.claim.description or "",
            disclosures=list(seen.disclosures),
            clawback=seen.clawback,
            original=seen.original.form,
            thread=seen.thread,
            near_duplicates=seen.near_duplicates,
        )


class NextReply(BaseModel):
    queue: Queue
    email: EmailReply | None = Field(description="Null if nothing in the queue is free.")
    order: Order = Field(description="Whether the review queue is likeliest first yet.")


class NumberedRequest(Closed):
    number: int = Field(ge=1, le=LAST_NUMBER)
    text: str = Field(max_length=LONGEST_TEXT)


class Setup(Closed):
    """In a request, what is left out stays as it is."""

    request: str | None = Field(default=None, max_length=start.LONGEST_REQUEST)
    requests: list[NumberedRequest] | None = Field(
        default=None, max_length=LAST_NUMBER, description="The whole list of numbered requests."
    )
    tags: Tags | None = Field(default=None, description="Those that reviewers are offered.")
    search: str | None = Field(default=None, max_length=query.LONGEST)
    counsel: list[Annotated[str, Field(max_length=500_000)]] | None = Field(
        default=None, max_length=MOST_TERMS, description="The whole list, in place of the old one."
    )


class ExportRequest(Closed):
    parts: list[Part] = Field(default=list(USUAL), min_length=1)
    waive_privilege: bool = False
