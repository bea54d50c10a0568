"""The JSON API through which a program takes, reads and decides emails."""

from fastapi import APIRouter, Request, Response

from review.coding import decisions, privilege_checks, queue, undoing
from review.coding.view import view
from review.errors import NotFoundError
from review.production.eml import eml, file_name, original_name
from review.ranking import state
from review.storage import copies, keys, store
from review.storage.control_numbers import number_of
from service.matter.coding import schemas
from service.matter.coding.schemas import EmailReply
from service.matter.handling.context import Caller, Opened, name_of
from service.matter.handling.downloads import BYTES, download, file_reply
from service.matter.handling.fields import EmailName, Ordinal
from service.matter.handling.roles import for_reviewers

api = APIRouter(prefix="/v1/review", tags=["review"])


@api.post("/next", summary="Take the next email")
@for_reviewers
def take_next(
    matter: Opened, reviewer: Caller, body: schemas.NextRequest | None = None
) -> schemas.NextReply:
    """It is yours for ten minutes, and asking again gives the same one until you decide it."""
    served = queue.serve(matter, reviewer, body.queue if body else "review")
    email = EmailReply.of(view(matter, served.number, reviewer)) if served.number else None
    return schemas.NextReply(queue=served.queue, email=email, order=state.order(matter))


@api.post("/renew", status_code=204, summary="Keep your email ten minutes more")
@for_reviewers
def renew(matter: Opened, reviewer: Caller) -> None:
    queue.renew(matter, reviewer)


@api.post("/release", status_code=204, summary="Return your email to its queue")
@for_reviewers
def release(matter: Opened, reviewer: Caller) -> None:
    queue.release(matter, reviewer)


@api.get("/emails/{name}", summary="Read an email")
@for_reviewers
def read(request: Request, matter: Opened, name: EmailName) -> EmailReply:
    return EmailReply.of(view(matter, number_of(matter, name), name_of(request)))


@api.get("/emails/{name}/eml", summary="Download an email", **file_reply(BYTES))
@for_reviewers
def as_eml(matter: Opened, name: EmailName) -> Response:
    email = store.with_originals(matter, number_of(matter, name))
    return download(f"{email.id}.eml", eml(email))


@api.get(
    "/emails/{name}/original",
    summary="Download the bytes as received",
    **file_reply(BYTES),
)
@for_reviewers
def original(matter: Opened, name: EmailName) -> Response:
    """An item of a PST is converted to .eml. A row of a table has no file, and gives 404."""
    number = number_of(matter, name)
    email = store.with_originals(matter, number)
    if email.original is None:
        source = copies.of(matter, number)[0].source
        raise NotFoundError(f"The matter keeps no file for {email.id}. It came from {source}.")
    return download(original_name(email), email.original)


@api.get(
    "/emails/{name}/attachments/{position}",
    summary="Download an attachment",
    **file_reply(BYTES),
)
@for_reviewers
def attachment(matter: Opened, name: EmailName, position: Ordinal) -> Response:
    found = store.attachment(matter, number_of(matter, name), position)
    return download(file_name(found), keys.file_of(found))


@api.post("/emails/{name}/decision", summary="Decide an email")
@for_reviewers
def decide(
    matter: Opened, reviewer: Caller, name: EmailName, body: schemas.DecisionRequest
) -> EmailReply:
    """The answer comes once the decision is on the disk. A conflicting one gets 409."""
    number = number_of(matter, name)
    given = body.model_dump(exclude={"version", "grounds", "description"})
    decision = decisions.Decision(
        **given, claim=privilege_checks.Claim(body.grounds, body.description)
    )
    decisions.decide(matter, reviewer, number, body.version, decision)
    return EmailReply.of(view(matter, number, reviewer))


@api.post("/undo", summary="Undo your latest step")
@for_reviewers
def undo(matter: Opened, reviewer: Caller) -> EmailReply:
    """Repeat it to go further back. A step that a colleague has overtaken gives 409, once."""
    return EmailReply.of(view(matter, undoing.undo(matter, reviewer).number, reviewer))
