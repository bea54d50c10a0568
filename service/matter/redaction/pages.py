"""The pages on which a reviewer redacts."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import ValidationError

from review.production.volumes import records, renditions
from review.redaction import actions, detection, overview, propagation, redactions, suggestions
from review.redaction.matching import Finder
from review.redaction.reasons import Reason
from review.storage import store
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from service.matter.coding.schemas import BlankIsNone
from service.matter.handling.context import Opened, Visitor, page
from service.matter.handling.notices import redirect
from service.matter.handling.roles import for_reviewers
from service.matter.redaction import api
from service.matter.redaction.api import Number
from sources.errors import InputError

router = APIRouter(prefix="/review", include_in_schema=False)

_LISTED = 200
_AROUND = 70
_MOST_SHOWN = 200_000

Text = Annotated[str, Form()]
Position = Annotated[int | None, BlankIsNone, Form(ge=1, le=10**9)]
Percent = Annotated[float | None, BlankIsNone, Form(ge=0, le=100)]


def beside(matter: Matter, number: int) -> dict[str, Any]:
    """What the email's own page says of its production and its redactions."""
    return {
        "sent": records.of_family(matter, number),
        "made": len(redactions.of(matter, number).redactions),
        "suggested": len(suggestions.open_in(matter, number)),
        "reasons": list(Reason),
    }


@router.get("/emails/{name}/redactions")
@for_reviewers
def email_page(request: Request, matter: Opened, _: Visitor, name: str) -> Response:
    number = actions.number_for(matter, name)
    email, own = store.email(matter, number), redactions.of(matter, number)
    shown = detection.detector_for(matter, overview.shown_in(matter, number))

    def marked(text: str) -> Iterator[tuple[str, str]]:
        for piece, is_redacted in _pieces(text[:_MOST_SHOWN], own.finder):
            if is_redacted:
                yield piece, "redacted"
            else:
                yield from ((each, "shown" * hit) for each, hit in _pieces(piece, shown.finder))
        if len(text) > _MOST_SHOWN:
            yield "\n\n(The rest is not shown here, and is redacted in the same way.)", ""

    files = list(zip(email.attachments, redactions.digests(matter, number), strict=True))
    state = api.of_email(matter, number)
    context: dict[str, Any] = {
        "own": own,
        "state": state,
        "marked": marked,
        "reasons": list(Reason),
    }
    return page(request, "redact", email=email, files=files, **context)


@router.post("/emails/{name}/redactions")
@for_reviewers
def redact(
    matter: Opened,
    reviewer: Visitor,
    name: str,
    reason: Annotated[Reason, Form()],
    text: Text = "",
    description: Text = "",
    attachment: Position = None,
    page: Position = None,
    left: Percent = None,
    top: Percent = None,
    right: Percent = None,
    bottom: Percent = None,
    words: Annotated[bool, Form()] = False,
) -> Response:
    number = actions.number_for(matter, name)
    back = f"{_home(number)}/{attachment}?page={page}" if page else _home(number)
    wanted: dict[str, Any] = {"attachment": attachment} if attachment else {"text": text}
    if page:
        wanted |= {"page": page, "box": [(each or 0) / 100 for each in (left, top, right, bottom)]}
    try:
        body = api.RedactionRequest(reason=reason, description=description, words=words, **wanted)
        api.make(matter, reviewer, number, body)
    except ValidationError as error:
        said = error.errors()[0]["msg"].removeprefix("Value error, ")
        return redirect(back, f"Nothing was redacted: {said}.", "bad")
    except InputError as error:
        return redirect(back, f"Nothing was redacted. {error}", "bad")
    return redirect(back, "Withheld." if attachment and not page else "Redacted.")


@router.post("/emails/{name}/redactions/{target}")
@for_reviewers
def change(
    matter: Opened,
    reviewer: Visitor,
    name: str,
    target: Number,
    step: Annotated[Literal["undo", "clear", "apply", "leave", "everywhere"], Form()],
) -> Response:
    """The target is a redaction or, to clear one, an attachment."""
    number, said = actions.number_for(matter, name), "Saved."
    if step == "undo":
        actions.undo(matter, reviewer, number, target)
        said = "Undone in this email."
    elif step == "clear":
        actions.clear(matter, reviewer, number, target)
    elif step == "everywhere":
        done = api.decide(matter, reviewer, target, api.DecisionRequest(apply=True))
        said = f"Other emails redacted: {len(done.emails):,}."
    else:
        actions.decide(matter, reviewer, target, [number], step == "apply")
    return redirect(_home(number), said)


@router.get("/emails/{name}/redactions/{position}")
@for_reviewers
def attachment_page(
    request: Request,
    matter: Opened,
    _: Visitor,
    name: str,
    position: Number,
    at: Annotated[int, Query(alias="page", ge=1, le=10**9)] = 1,
) -> Response:
    number = actions.number_for(matter, name)
    try:
        count = renditions.of(matter, number, position, at).count
    except InputError as error:
        return redirect(_home(number), str(error), "warn")
    email, own = store.email(matter, number), redactions.of(matter, number)
    boxes = [r for r in own.boxes(actions.digest_at(matter, number, position)) if r.page == at]
    context: dict[str, Any] = {"position": position, "at": at, "count": count, "boxes": boxes}
    return page(request, "boxes", email=email, reasons=list(Reason), **context)


@router.get("/redactions")
@for_reviewers
def pending_page(request: Request, matter: Opened, _: Visitor, suggest: bool = False) -> Response:
    groups = [
        (
            api.RedactionReply.of(matter, each.redaction, each.emails),
            [
                _passage(matter, n, detection.detector_for(matter, [each.redaction]).finder)
                for n in each.emails[:_LISTED]
            ],
        )
        for each in overview.pending(matter)
    ]
    found = ((n, suggestions.open_in(matter, n)) for n in overview.candidates(matter) if suggest)
    return page(
        request,
        "redactions",
        groups=groups,
        adrift=list(map(control_number, propagation.adrift(matter))),
        suggested=[(control_number(n), each) for n, each in found if each] if suggest else None,
    )


@router.post("/redactions/{redaction}")
@for_reviewers
def decide(
    matter: Opened,
    reviewer: Visitor,
    redaction: Number,
    apply: Annotated[bool, Form()],
    emails: Annotated[list[str] | None, Form()] = None,
) -> Response:
    done = api.decide(
        matter, reviewer, redaction, api.DecisionRequest(apply=apply, emails=emails or [])
    )
    outcome = "redacted" if apply else "left as they are"
    return redirect("/review/redactions", f"Emails {outcome}: {len(done.emails):,}.")


def _home(number: int) -> str:
    return f"/review/emails/{control_number(number)}/redactions"


def _pieces(text: str, finder: Finder) -> Iterator[tuple[str, bool]]:
    at = 0
    for passage in finder.passages(text):
        yield text[at : passage.start], False
        yield text[passage.start : (at := passage.end)], True
    yield text[at:], False


def _passage(matter: Matter, number: int, finder: Finder) -> tuple[str, str, tuple[str, ...]]:
    """The email's number and subject, and the first match between the words around it."""
    email = store.email(matter, number)
    text = "\n".join(
        [*detection.texts_of(email), *(f"{a.name}\n{a.text}" for a in email.attachments)]
    )
    for found in finder.passages(text)[:1]:
        start, end = found.start, min(found.end, found.start + 4 * _AROUND)
        around = text[max(0, start - _AROUND) : start], text[start:end], text[end : end + _AROUND]
        return email.id, email.subject, around
    return email.id, email.subject, ()
