"""The pages on which reviewers read and decide."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any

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
from review.production.volumes import records
from review.ranking import state
from review.redaction import redactions, suggestions
from review.redaction.reasons import Reason
from review.reporting import progress
from review.storage import disclosures, embeddings, requests, samples
from review.storage.control_numbers import control_number, number_of
from review.storage.matter import Matter
from review.validation import elusion
from service.matter.coding.form import DecisionForm
from service.matter.coding.viewer import with_frame_styles
from service.matter.handling import notices
from service.matter.handling.context import SHOWN_CHARACTERS, Opened, Visitor, page
from service.matter.handling.fields import EmailName
from service.matter.handling.roles import for_reviewers
from service.matter.search.trail import trail_to

pages = APIRouter(prefix="/review", include_in_schema=False)

_SIDE_QUEUES: tuple[Queue, ...] = ("unreadable", "skipped")


@pages.get("")
@for_reviewers
def queue_page(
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
        status = progress.status(matter)
        return page(request, "empty", queue=served.queue, held=held, sealed=sealed, status=status)
    return _render(request, matter, reviewer, served.number, served.queue)


@pages.get("/emails/{name}")
@for_reviewers
def email_page(
    request: Request,
    matter: Opened,
    reviewer: Visitor,
    name: EmailName,
    whole: bool = False,
) -> Response:
    return _render(request, matter, reviewer, number_of(matter, name), None, whole=whole)


@pages.post("/emails/{name}")
@for_reviewers
def decision_form(
    request: Request,
    matter: Opened,
    reviewer: Visitor,
    name: EmailName,
    form: Annotated[DecisionForm, Form()],
) -> Response:
    number, note = number_of(matter, name), form.note.strip()
    try:
        if decision := form.decision(codes.of(matter, number)):
            decisions.decide(matter, reviewer, number, form.version, decision)
    except UninspectedError:
        return _render(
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
        # That page has no decision keys, so a quick reader cannot type past the refusal.
        unsaved = {"queue": form.queue, "name": control_number(number), "note": note}
        return page(request, "stopped", 409, problem=str(error), **unsaved)
    # The reviewer stays on a produced email, since its page says that it must be asked back.
    needs_clawback = (
        form.action == "privileged"
        and disclosures.of(matter, number)
        and not samples.holds(matter, number)
    )
    return _on_to(None if needs_clawback else form.queue, number, request.url.query)


@pages.post("/undo")
@for_reviewers
def undo_form(request: Request, matter: Opened, reviewer: Visitor) -> Response:
    try:
        undone = undoing.undo(matter, reviewer)
    except ConflictError as error:
        further = undoing.latest_step(matter, reviewer)
        return page(request, "stopped", 409, problem=str(error), further=further)
    if undone.remark:
        return notices.redirect("/review", undone.remark)
    return _on_to(undone.queue, undone.number, request.url.query)


def _on_to(wanted: str | None, number: int, search: str = "") -> Response:
    """Go back to the queue, which serves this email again if it is undecided, or to the email."""
    if wanted is None:
        return RedirectResponse(
            f"/review/emails/{control_number(number)}?{search}".rstrip("?"), 303
        )
    return RedirectResponse("/review" if wanted == "review" else f"/review?queue={wanted}", 303)


def _render(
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
    trail = None if served or seen.blind else trail_to(request, matter, number)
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
        sent=records.of_family(matter, number),
        redactions=len(redactions.of(matter, number).redactions),
        suggested=len(suggestions.open_in(matter, number)),
        reasons=list(Reason),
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
