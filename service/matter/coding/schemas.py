"""The JSON bodies in which an email is served and decided."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt

from review.coding import view
from review.coding.privilege_checks import LONGEST_DESCRIPTION, Ground
from review.coding.queue import Queue
from review.coding.related_mail import Relatives
from review.ranking.state import Order
from review.storage.copies import Copy
from review.storage.disclosures import Sent
from review.storage.requests import LAST_NUMBER
from service.matter.handling.fields import Closed, Tags
from sources.record import Form, Status

LONGEST_NOTE = 10_000


class NextRequest(Closed):
    queue: Queue = Field(
        default="review",
        description="An open sample takes the place of every queue but `privilege`.",
    )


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
        default=False,
        description="Only in a sample, where it counts as a responsive email that was missed.",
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
        description="The email's `version` when you read it. A later decision, sample or "
        "privilege mark gives 409.",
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
    blind: bool = Field(description="It is in the open sample, so nothing hints at the answer.")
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
        return cls(
            control_number=email.id,
            id=seen.copies[0].id,
            copies=seen.copies,
            version=seen.version,
            status=email.status,
            reason=email.reason,
            sender=email.sender,
            to=list(email.to),
            cc=list(email.cc),
            bcc=list(email.bcc),
            date=email.date.isoformat() if email.date else None,
            subject=email.subject,
            text=email.text,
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
            blind=seen.blind,
            responsive=seen.responsive,
            coded_unread=seen.coded_unread,
            requests=seen.codes.requests,
            tags=seen.codes.tags,
            privileged=seen.privileged,
            privilege_marks=list(seen.marks),
            awaiting_privilege_check=seen.awaiting_check,
            grounds=list(seen.claim.grounds or ()),
            description=seen.claim.description or "",
            disclosures=list(seen.disclosures),
            clawback=seen.clawback,
            original=seen.original.form,
            terms=list(seen.terms),
            history=seen.history,
            thread=seen.thread,
            near_duplicates=seen.near_duplicates,
        )


class NextReply(BaseModel):
    queue: Queue
    email: EmailReply | None = Field(description="Null if nothing in the queue is free.")
    order: Order = Field(description="Whether the review queue is likeliest first yet.")
