"""The pages on which reviewers read and decide."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Form, Query, Request, Response
from starlette.responses import RedirectResponse

from models.tokens import highlight
from review.coding import check_groups, codes, decisions, privilege_checks, queue, undoing
from review.coding.queue import Queue
from review.coding.view import view
from review.display.viewer import Viewer
from review.errors import ConflictError, UninspectedError
from review.privilege import marks as privilege
from review.privilege.evidence import Highlighter
from review.ranking import state
from review.reporting import progress
from review.storage import disclosures, embeddings, requests, reviewers, samples
from review.storage.control_numbers import control_number, number_of
from review.storage.matter import Matter
from review.validation import elusion
from service.matter.coding.form import DecisionForm
from service.matter.coding.viewer import with_frame_styles
from service.matter.handling import notices
from service.matter.handling.context import NAME_COOKIE, Opened, Visitor, page
from service.matter.handling.roles import for_reviewers
from service.matter.redaction.pages import beside
from service.matter.search import searches as searching

router = APIRouter(prefix="/review", include_in_schema=False)

SHOWN_CHARACTERS = 200_000
"""A longer text stalls a browser, so the page says so and links to the whole."""
_SIDE_QUEUES: tuple[Queue, ...] = ("unreadable", "skipped")


def ask_name(request: Request, error: Exception | None = None) -> Response:
    """Once the name is given, the visitor goes on to the page that was asked for."""
    asked = f"{quote(request.scope['path'])}?{request.url.query}".rstrip("?")
    return page(request, "name", next=asked if error and request.method == "GET" else "")


@router.get("/name")
@for_reviewers
def name_page(request: Request) -> Response:
    return RedirectResponse("/review", 303) if request.state.reviewer else ask_name(request)


@router.post("/name")
@for_reviewers
def give_name(name: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "") -> Response:
    response = RedirectResponse(next if next.startswith("/review") else "/review", 303)
    response.set_cookie(NAME_COOKIE, quote(reviewers.checked(name)), httponly=True, samesite="lax")
    return response


@router.get("")
@for_reviewers
def next_email(
    request: Request,
    matter: Opened,
    reviewer: Visitor,
    wanted: Annotated[Queue, Query(alias="queue")] = "review",
) -> Response:
    if not matter.size() and request.state.lead:
        return RedirectResponse("/review/setup", 303)
    if wanted == "sample" and not samples.current(matter):
        return RedirectResponse("/review/validation" if request.state.lead else "/review", 303)
    served = queue.serve(matter, reviewer, wanted)
    if served.queue == "sample" and not queue.length(matter, "sample"):
        return page(request, "coded", previous=undoing.latest_step(matter, reviewer))
    if served.number is None:
        held, sealed = queue.waiting(matter, served.queue)
        return page(request, "empty", held=held, sealed=sealed, status=progress.status(matter))
    return _email_page(request, matter, reviewer, served.number, served.queue)


@router.get("/emails/{name}")
@for_reviewers
def one_email(
    request: Request,
    matter: Opened,
    reviewer: Visitor,
    name: str,
    whole: bool = False,
) -> Response:
    number = number_of(matter, name)
    return _email_page(request, matter, reviewer, number, None, whole=whole)


@router.post("/emails/{name}")
@for_reviewers
def decide(
    request: Request,
    matter: Opened,
    reviewer: Visitor,
    name: str,
    form: Annotated[DecisionForm, Form()],
) -> Response:
    number, note = number_of(matter, name), form.note.strip()
    try:
        if decision := form.decision(codes.of(matter, number)):
            decisions.decide(matter, reviewer, number, form.version, decision)
    except UninspectedError:
        return _email_page(
            request,
            matter,
            reviewer,
            number,
            form.queue,
            status_code=422,
            uninspected=True,
            note=note,
            typed_tags=requests.checked_tags(form.tags),
        )
    except ConflictError as error:
        return _stopped(request, error, form.queue, control_number(number), note)
    # The email's own page says that it must be asked back, which the next in the queue would not.
    is_recalled = (
        form.action == "privileged"
        and disclosures.of(matter, number)
        and not samples.holds(matter, number)
    )
    return _on_to(None if is_recalled else form.queue, number, request.url.query)


@router.post("/undo")
@for_reviewers
def undo(request: Request, matter: Opened, reviewer: Visitor) -> Response:
    try:
        undone = undoing.undo(matter, reviewer)
    except ConflictError as error:
        further = undoing.latest_step(matter, reviewer)
        return page(request, "stopped", 409, problem=str(error), further=further)
    if undone.remark:
        return notices.redirect("/review", undone.remark)
    return _on_to(undone.queue, undone.number, request.url.query)


def _on_to(wanted: str | None, number: int, search: str = "") -> Response:
    """The queue serves the same email again until it is settled, as after a note."""
    if wanted is None:
        return RedirectResponse(
            f"/review/emails/{control_number(number)}?{search}".rstrip("?"), 303
        )
    return RedirectResponse("/review" if wanted == "review" else f"/review?queue={wanted}", 303)


def _stopped(
    request: Request, error: Exception, wanted: Queue | None, name: str = "", note: str = ""
) -> Response:
    """A page with no decision keys, so that a quick reader cannot type past the refusal."""
    return page(request, "stopped", 409, problem=str(error), queue=wanted, name=name, note=note)


def _email_page(
    request: Request,
    matter: Matter,
    reviewer: str,
    number: int,
    served: Queue | None,
    whole: bool = False,
    **context: Any,
) -> Response:
    seen = view(matter, number, reviewer)
    found = privilege.of(matter, number)
    counsel = Highlighter(matter, [] if seen.blind else found.terms)
    marked: Callable[[str], Iterator[tuple[str, bool]]]
    trail = None if served or seen.blind else searching.trail(request, matter, number)
    if trail and trail.query:
        marked = trail.highlight
    elif not seen.blind and (served == "privilege" or (not served and seen.awaiting_check)):
        marked = Highlighter(matter, found.terms, found.sources)
    else:
        marked = partial(highlight, terms=[] if seen.blind else seen.terms)
    context.setdefault("note", undoing.removed_note(matter, reviewer, number))
    most = None if whole else SHOWN_CHARACTERS
    shown = Viewer(matter, marked, most).show(number, seen.email)
    response = page(
        request,
        "email",
        shown=shown,
        seen=seen,
        production=beside(matter, number),
        is_encoded=embeddings.has(matter, number),
        queue=served,
        highlight=marked,
        trail=trail,
        counsel=counsel,
        grounds=privilege_checks.GROUNDS,
        groups=check_groups.sizes(matter, number) if seen.awaiting_check else {},
        most=most,
        asked=matter.setting("request", ""),
        requests=requests.every(matter),
        gist=requests.gist,
        tags=requests.offered_tags(matter),
        order=state.order(matter) if served == "review" else None,
        lengths={name: queue.length(matter, name) for name in _SIDE_QUEUES},
        sample=progress.open_sample(matter),
        standing=elusion.at_stake(matter),
        previous=undoing.latest_step(matter, reviewer),
        counts=progress.headline(matter),
        **context,
    )
    return with_frame_styles(response, shown)
