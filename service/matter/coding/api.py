"""The JSON API of a matter."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from review.coding import decisions, privilege_checks, queue, undoing
from review.coding.view import view
from review.errors import NotFoundError
from review.privilege import counsel, entries
from review.production.eml import eml, file_name, original_name
from review.ranking import start, state
from review.reporting import progress
from review.storage import copies, keys, requests, store
from review.storage.control_numbers import number_of
from service.matter.coding import schemas
from service.matter.coding.schemas import EmailReply
from service.matter.handling.context import Caller, Opened, name_of
from service.matter.handling.downloads import download, file_reply, zipped_export
from service.matter.handling.roles import for_reviewers
from sources.errors import InputError

router = APIRouter(prefix="/v1/review", tags=["review"])

Name = Annotated[str, Path(description="A control number, or an original id.")]


@router.post("/next", summary="Take the next email")
@for_reviewers
def take_next(
    matter: Opened, reviewer: Caller, body: schemas.NextRequest | None = None
) -> schemas.NextReply:
    """It is yours for ten minutes, and asking again gives the same one until you decide it."""
    served = queue.serve(matter, reviewer, body.queue if body else "review")
    email = EmailReply.of(view(matter, served.number, reviewer)) if served.number else None
    return schemas.NextReply(queue=served.queue, email=email, order=state.order(matter))


@router.post("/renew", status_code=204, summary="Keep your email ten minutes more")
@for_reviewers
def renew(matter: Opened, reviewer: Caller) -> None:
    queue.renew(matter, reviewer)


@router.post("/release", status_code=204, summary="Return your email to its queue")
@for_reviewers
def release(matter: Opened, reviewer: Caller) -> None:
    queue.release(matter, reviewer)


@router.get("/emails/{name}", summary="Read an email")
@for_reviewers
def read(request: Request, matter: Opened, name: Name) -> EmailReply:
    return EmailReply.of(view(matter, number_of(matter, name), name_of(request)))


@router.get(
    "/emails/{name}/eml", summary="Download an email", **file_reply("application/octet-stream")
)
@for_reviewers
def as_eml(matter: Opened, name: Name) -> Response:
    email = store.with_originals(matter, number_of(matter, name))
    return download(f"{email.id}.eml", eml(email))


@router.get(
    "/emails/{name}/original",
    summary="Download the bytes as received",
    **file_reply("application/octet-stream"),
)
@for_reviewers
def original(matter: Opened, name: Name) -> Response:
    """An item of a PST comes converted to .eml. A row of a table has no bytes of its own: 404."""
    email = store.with_originals(matter, number := number_of(matter, name))
    if email.original is None:
        source = copies.of(matter, number)[0].source
        raise NotFoundError(f"The matter keeps no file for {email.id}. It came from {source}.")
    return download(original_name(email), email.original)


@router.get(
    "/emails/{name}/attachments/{position}",
    summary="Download an attachment",
    **file_reply("application/octet-stream"),
)
@for_reviewers
def attachment(
    matter: Opened, name: Name, position: Annotated[int, Path(ge=1, le=10**9)]
) -> Response:
    found = store.attachment(matter, number_of(matter, name), position)
    return download(file_name(found), keys.file_of(found))


@router.post("/emails/{name}/decision", summary="Decide an email")
@for_reviewers
def decide(
    matter: Opened, reviewer: Caller, name: Name, body: schemas.DecisionRequest
) -> EmailReply:
    """The answer comes once the decision is on the disk. A conflicting one gets 409."""
    number = number_of(matter, name)
    given = body.model_dump(exclude={"version", "grounds", "description"})
    decision = decisions.Decision(
        **given, claim=privilege_checks.Claim(body.grounds, body.description)
    )
    decisions.decide(matter, reviewer, number, body.version, decision)
    return EmailReply.of(view(matter, number, reviewer))


@router.post("/undo", summary="Undo your latest step")
@for_reviewers
def undo(matter: Opened, reviewer: Caller) -> EmailReply:
    """Repeat it to go further back. A step that a colleague has overtaken gives 409, once."""
    return EmailReply.of(view(matter, undoing.undo(matter, reviewer).number, reviewer))


@router.get("/status", summary="Counts, stopping guidance and validations")
@for_reviewers
def status(matter: Opened) -> progress.Status:
    return progress.status(matter)


@router.put("/setup", summary="Set the requests, tags, starting search or counsel list")
def set_up(matter: Opened, reviewer: Caller, body: schemas.Setup) -> schemas.Setup:
    with matter.writing():
        start.set_words(matter, reviewer, body.request, body.search)
        if body.requests is not None:
            numbered = {each.number: each.text for each in body.requests}
            if len(numbered) < len(body.requests):
                raise InputError("Two requests have the same number.")
            requests.replace(matter, reviewer, numbered)
        if body.tags is not None:
            requests.offer_tags(matter, reviewer, body.tags)
        if body.counsel is not None:
            counsel.replace(matter, reviewer, entries.parse(body.counsel).terms)
    return schemas.Setup(
        request=matter.setting("request", ""),
        requests=[
            schemas.NumberedRequest(number=number, text=text)
            for number, text in requests.every(matter).items()
        ],
        tags=requests.offered_tags(matter),
        search=matter.setting("search", ""),
        counsel=counsel.listed(matter),
    )


@router.post("/export", summary="Download an export as a zip", **file_reply("application/zip"))
def export(matter: Opened, reviewer: Caller, body: schemas.ExportRequest | None = None) -> Response:
    body = body or schemas.ExportRequest()
    return zipped_export(matter, reviewer, body.parts, body.waive_privilege)
