"""The pages on which reviewers read, decide and search."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field
from starlette.responses import RedirectResponse

from models.tokens import highlight
from review.coding import checks, decisions, group, queue
from review.coding.queue import Queue
from review.coding.view import view
from review.errors import ConflictError, UninspectedError
from review.privilege import marks as privilege
from review.privilege.evidence import Highlighter
from review.reporting import progress
from review.storage import disclosures, reviewers, samples
from review.storage.matter import Matter
from review.storage.numbers import control_number, number_of
from review.validation import elusion
from service.matter import searching
from service.matter.context import NAME_COOKIE, Opened, Visitor, page
from service.matter.redacting import beside
from service.matter.schemas import LONGEST_NOTE, BlankIsNone, Closed

router = APIRouter(prefix="/review", include_in_schema=False)

SHOWN_CHARACTERS = 200_000
"""A longer text stalls a browser, so the page says so and links to the whole."""

_ACTIONS: dict[str, dict[str, Any]] = {
    "responsive": {"responsive": True},
    "not-responsive": {"responsive": False},
    "privileged": {"privileged": True},
    "not-privileged": {"privileged": False},
    "skip": {"skip": True},
    "undecidable": {"undecidable": True},
    "note": {},
}


class DecisionForm(Closed):
    action: Literal[
        "responsive",
        "not-responsive",
        "privileged",
        "not-privileged",
        "skip",
        "undecidable",
        "note",
    ]
    version: int = Field(0, ge=0)
    note: str = Field("", max_length=LONGEST_NOTE)
    inspected: bool = False
    grounds: list[checks.Ground] = Field(default_factory=list)
    description: str = Field("", max_length=checks.LONGEST_DESCRIPTION)
    queue: Annotated[Queue | None, BlankIsNone] = None


def ask_name(request: Request, error: Exception | None = None) -> Response:
    return page(request, "name")


@router.get("/name")
def name_page(request: Request) -> Response:
    return RedirectResponse("/review", 303) if request.state.reviewer else ask_name(request)


@router.post("/name")
def give_name(name: Annotated[str, Form()] = "") -> Response:
    response = RedirectResponse("/review", 303)
    response.set_cookie(NAME_COOKIE, quote(reviewers.checked(name)), httponly=True, samesite="lax")
    return response


@router.get("")
def next_email(
    request: Request,
    matter: Opened,
    reviewer: Visitor,
    wanted: Annotated[Queue, Query(alias="queue")] = "review",
) -> Response:
    if not matter.size():
        return RedirectResponse("/review/setup", 303)
    if wanted == "sample" and not samples.current(matter):
        return RedirectResponse("/review/validation" if request.state.lead else "/review", 303)
    served = queue.serve(matter, reviewer, wanted)
    if served.queue == "sample" and not queue.length(matter, "sample"):
        return page(request, "coded", previous=decisions.latest_step(matter, reviewer))
    if served.number is None:
        held = queue.length(matter, served.queue)
        return page(request, "empty", queue=served.queue, held=held, status=progress.status(matter))
    return _email_page(request, matter, reviewer, served.number, served.queue)


@router.get("/emails/{name}")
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
def decide(
    request: Request,
    matter: Opened,
    reviewer: Visitor,
    name: str,
    form: Annotated[DecisionForm, Form()],
) -> Response:
    number, note = number_of(matter, name), form.note.strip()
    is_claimed = form.action == "privileged"
    claim = checks.Claim(form.grounds, form.description) if is_claimed else checks.Claim()
    decision = decisions.Decision(
        **_ACTIONS[form.action], note=note, inspected=form.inspected, claim=claim, hold=True
    )
    try:
        if note or form.action != "note":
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
        )
    except ConflictError as error:
        return _stopped(request, error, form.queue, control_number(number), note)
    # The email's own page says that it must be asked back, which the next in the queue would not.
    is_recalled = (
        is_claimed and disclosures.of(matter, number) and not samples.holds(matter, number)
    )
    return _on_to(None if is_recalled else form.queue, number, request.url.query)


@router.post("/undo")
def undo(request: Request, matter: Opened, reviewer: Visitor) -> Response:
    try:
        undone = decisions.undo(matter, reviewer)
    except ConflictError as error:
        return _stopped(request, error, None)
    return _on_to(undone.via if undone.via in queue.MEMBERS else None, undone.number)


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
    seen = view(matter, number)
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
    return page(
        request,
        "email",
        seen=seen,
        production=beside(matter, number),
        queue=served,
        highlight=marked,
        trail=trail,
        counsel=counsel,
        grounds=checks.GROUNDS,
        groups=group.sizes(matter, number) if seen.awaiting_check else {},
        most=None if whole else SHOWN_CHARACTERS,
        asked=matter.setting("request", ""),
        sample=progress.open_sample(matter),
        standing=elusion.standing(matter),
        previous=decisions.latest_step(matter, reviewer),
        counts=progress.headline(matter),
        **context,
    )
