"""The JSON API of a matter."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response

from review.coding import checks, decisions, queue
from review.coding.view import view
from review.errors import NotFoundError
from review.privilege import counsel, entries
from review.production.eml import eml, file_name, original_name
from review.ranking import start
from review.reporting import progress, wording
from review.search import hits as search
from review.storage import copies, keys, samples, store
from review.storage.numbers import number_of
from review.validation import elusion, second_look
from service.matter import schemas
from service.matter.context import Caller, Opened
from service.matter.downloads import download, zipped_export
from service.matter.schemas import EmailReply, ValidationReply

router = APIRouter(prefix="/v1/review", tags=["review"])

Name = Annotated[str, Path(description="A control number, or an original id.")]


def _file(kind: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {kind: {}}}}}


@router.post("/next", summary="Take the next email")
def take_next(
    matter: Opened, reviewer: Caller, body: schemas.NextRequest | None = None
) -> schemas.NextReply:
    """It is yours for ten minutes, and asking again gives the same one until you decide it."""
    served = queue.serve(matter, reviewer, body.queue if body else "review")
    email = EmailReply.of(view(matter, served.number)) if served.number else None
    return schemas.NextReply(queue=served.queue, email=email)


@router.post("/renew", status_code=204, summary="Keep your email ten minutes more")
def renew(matter: Opened, reviewer: Caller) -> None:
    queue.renew(matter, reviewer)


@router.post("/release", status_code=204, summary="Return your email to its queue")
def release(matter: Opened, reviewer: Caller) -> None:
    queue.release(matter, reviewer)


@router.get("/emails/{name}", summary="Read an email")
def read(matter: Opened, name: Name) -> EmailReply:
    return EmailReply.of(view(matter, number_of(matter, name)))


@router.get("/emails/{name}/eml", summary="Download an email", **_file("application/octet-stream"))
def as_eml(matter: Opened, name: Name) -> Response:
    email = store.with_originals(matter, number_of(matter, name))
    return download(f"{email.id}.eml", eml(email))


@router.get(
    "/emails/{name}/original",
    summary="Download the bytes as received",
    **_file("application/octet-stream"),
)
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
    **_file("application/octet-stream"),
)
def attachment(
    matter: Opened, name: Name, position: Annotated[int, Path(ge=1, le=10**9)]
) -> Response:
    found = store.attachment(matter, number_of(matter, name), position)
    return download(file_name(found), keys.file_of(found))


@router.post("/emails/{name}/decision", summary="Decide an email")
def decide(
    matter: Opened, reviewer: Caller, name: Name, body: schemas.DecisionRequest
) -> EmailReply:
    """The answer comes once the decision is on the disk. A conflicting one gets 409."""
    number = number_of(matter, name)
    given = body.model_dump(exclude={"version", "grounds", "description"})
    decision = decisions.Decision(**given, claim=checks.Claim(body.grounds, body.description))
    decisions.decide(matter, reviewer, number, body.version, decision)
    return EmailReply.of(view(matter, number))


@router.post("/undo", summary="Undo your latest step")
def undo(matter: Opened, reviewer: Caller) -> EmailReply:
    """Repeat it to go further back."""
    return EmailReply.of(view(matter, decisions.undo(matter, reviewer).number))


@router.get("/search", summary="Search the matter")
def find(matter: Opened, query: Annotated[schemas.SearchQuery, Query()]) -> search.Hits:
    """All words must match. Quotes make a phrase, `word*` a prefix; `-word` and `OR` work too."""
    return search.search(
        matter, query.q, query.custodian, query.since, query.until, query.state, query.page
    )


@router.get("/status", summary="Counts, stopping guidance and validations")
def status(matter: Opened) -> progress.Status:
    return progress.status(matter)


@router.put("/setup", summary="Set the request, the starting search or the counsel list")
def set_up(matter: Opened, reviewer: Caller, body: schemas.Setup) -> schemas.Setup:
    with matter.writing():
        start.set_words(matter, reviewer, body.request, body.search)
        if body.counsel is not None:
            counsel.replace(matter, reviewer, entries.parse(body.counsel).terms)
    return schemas.Setup(
        request=matter.setting("request", ""),
        search=matter.setting("search", ""),
        counsel=counsel.listed(matter),
    )


@router.get("/validation/plan", summary="What a validation would cost")
def plan(matter: Opened, query: Annotated[schemas.PlanRequest, Query()]) -> elusion.Plan:
    return elusion.plan(matter, query.target, query.assumed, query.size)


@router.get("/validation", summary="Every validation, and what may be claimed")
def validations(matter: Opened) -> ValidationReply:
    found = progress.status(matter)
    claim = wording.claim(found)
    return ValidationReply(
        claim=" ".join([claim.headline, *claim.details]),
        open_sample=found.open_sample,
        validations=found.validations,
        second_looks=found.second_looks,
        gaps=found.gaps,
    )


@router.post("/validation", summary="Draw a validation sample")
def draw(
    matter: Opened, reviewer: Caller, body: schemas.PlanRequest | None = None
) -> ValidationReply:
    """`next` then serves it blind. It finishes with its last decision."""
    body = body or schemas.PlanRequest()
    elusion.draw(matter, reviewer, body.target, body.assumed, body.size)
    return validations(matter)


@router.post("/validation/second-look", summary="Draw non-responsive decisions to check blind")
def look_again(
    matter: Opened, reviewer: Caller, body: schemas.SecondLookRequest
) -> ValidationReply:
    second_look.draw(matter, reviewer, body.size)
    return validations(matter)


@router.post("/validation/abandon", summary="Give up the open sample")
def abandon(matter: Opened, reviewer: Caller) -> ValidationReply:
    samples.abandon(matter, reviewer)
    return validations(matter)


@router.post("/export", summary="Download an export as a zip", **_file("application/zip"))
def export(matter: Opened, reviewer: Caller, body: schemas.ExportRequest | None = None) -> Response:
    body = body or schemas.ExportRequest()
    return zipped_export(matter, reviewer, body.parts, body.waive_privilege)
