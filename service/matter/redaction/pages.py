"""The pages on which a reviewer redacts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import ValidationError

from review.production.volumes import renditions
from review.redaction import actions, detection, overview, propagation, redactions, suggestions
from review.redaction.matching import Finder
from review.redaction.reasons import Reason
from review.storage import disclosures, store
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from service.matter.handling import notices
from service.matter.handling.context import SHOWN_CHARACTERS, Opened, Visitor, page
from service.matter.handling.fields import LARGEST_ORDINAL, BlankIsNone, EmailName, Ordinal
from service.matter.handling.roles import for_reviewers
from service.matter.redaction import api
from sources.errors import InputError

pages = APIRouter(prefix="/review", include_in_schema=False)

_MOST_LISTED = 200
_CONTEXT_CHARACTERS = 70
_LONGEST_EXCERPT = 280

Text = Annotated[str, Form()]
Position = Annotated[int | None, BlankIsNone, Form(ge=1, le=LARGEST_ORDINAL)]
Percent = Annotated[float | None, BlankIsNone, Form(ge=0, le=100)]


@dataclass(frozen=True)
class _Excerpt:
    """The first place where an email shows a redaction's words."""

    control_number: str
    subject: str
    before: str = ""
    words: str = ""
    """Empty if they stand only in a file, or in a header that is not shown."""
    after: str = ""
    has_unsearchable_scan: bool = False


@pages.get("/emails/{name}/redactions")
@for_reviewers
def email_page(request: Request, matter: Opened, _: Visitor, name: EmailName) -> Response:
    number = actions.number_for(matter, name)
    email, own = store.email(matter, number), redactions.of(matter, number)
    shown = detection.detector_for(matter, overview.shown_in(matter, number))

    def marked(text: str) -> Iterator[tuple[str, str]]:
        """Each piece with its class: redacted here, redacted elsewhere but shown, or none."""
        for piece, is_redacted in _pieces(text[:SHOWN_CHARACTERS], own.finder):
            if is_redacted:
                yield piece, "redacted"
            else:
                for each, is_shown in _pieces(piece, shown.finder):
                    yield each, "shown" if is_shown else ""
        if len(text) > SHOWN_CHARACTERS:
            yield "\n\n(The rest is not shown here, and is redacted in the same way.)", ""

    files = list(zip(email.attachments, redactions.digests(matter, number), strict=True))
    return page(
        request,
        "redact",
        email=email,
        files=files,
        own=own,
        sent=next(reversed(disclosures.of(matter, number)), None),
        state=api.of_email(matter, number),
        has_unsearchable_scan=propagation.has_unsearchable_scan(matter, number),
        marked=marked,
        reasons=list(Reason),
    )


@pages.post("/emails/{name}/redactions")
@for_reviewers
def redaction_form(
    matter: Opened,
    reviewer: Visitor,
    name: EmailName,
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
        return notices.redirect(back, f"Nothing was redacted: {said}.", "bad")
    except InputError as error:
        return notices.redirect(back, f"Nothing was redacted. {error}", "bad")
    return notices.redirect(back, "Withheld." if attachment and not page else "Redacted.")


@pages.post("/emails/{name}/redactions/{target}")
@for_reviewers
def step_form(
    matter: Opened,
    reviewer: Visitor,
    name: EmailName,
    target: Ordinal,
    step: Annotated[Literal["undo", "clear", "apply", "leave", "everywhere"], Form()],
) -> Response:
    """`target` is a redaction's number or, for the step `clear`, an attachment's position."""
    number, said = actions.number_for(matter, name), "Saved."
    if step == "undo":
        actions.undo(matter, reviewer, number, target)
        said = "Undone in this email."
    elif step == "clear":
        actions.clear(matter, reviewer, number, target)
    elif step == "everywhere":
        done = api.decide(matter, reviewer, target, api.ElsewhereRequest(apply=True))
        said = f"Other emails redacted: {len(done.emails):,}."
    else:
        actions.decide(matter, reviewer, target, [number], step == "apply")
    return notices.redirect(_home(number), said)


@pages.get("/emails/{name}/redactions/{position}")
@for_reviewers
def attachment_page(
    request: Request,
    matter: Opened,
    _: Visitor,
    name: EmailName,
    position: Ordinal,
    at: Annotated[int, Query(alias="page", ge=1, le=LARGEST_ORDINAL)] = 1,
) -> Response:
    number = actions.number_for(matter, name)
    try:
        count = renditions.of(matter, number, position, at).count
    except InputError as error:
        return notices.redirect(_home(number), str(error), "warn")
    email, own = store.email(matter, number), redactions.of(matter, number)
    boxes = [r for r in own.boxes(actions.digest_at(matter, number, position)) if r.page == at]
    return page(
        request,
        "boxes",
        email=email,
        reasons=list(Reason),
        position=position,
        at=at,
        count=count,
        boxes=boxes,
    )


@pages.get("/redactions")
@for_reviewers
def pending_page(request: Request, matter: Opened, _: Visitor, suggest: bool = False) -> Response:
    groups = []
    for each in overview.pending(matter):
        finder = detection.detector_for(matter, [each.redaction]).finder
        excerpts = [_excerpt(matter, number, finder) for number in each.emails[:_MOST_LISTED]]
        groups.append((api.RedactionReply.of(matter, each.redaction, each.emails), excerpts))
    return page(
        request,
        "redactions",
        groups=groups,
        changed=list(map(control_number, propagation.with_changed_files(matter))),
        suggested=_suggested(matter) if suggest else None,
    )


@pages.post("/redactions/{redaction}")
@for_reviewers
def elsewhere_form(
    matter: Opened,
    reviewer: Visitor,
    redaction: Ordinal,
    apply: Annotated[bool, Form()],
    emails: Annotated[list[str] | None, Form()] = None,
) -> Response:
    done = api.decide(
        matter, reviewer, redaction, api.ElsewhereRequest(apply=apply, emails=emails or [])
    )
    outcome = "redacted" if apply else "left as they are"
    return notices.redirect("/review/redactions", f"Emails {outcome}: {len(done.emails):,}.")


def _home(number: int) -> str:
    return f"/review/emails/{control_number(number)}/redactions"


def _pieces(text: str, finder: Finder) -> Iterator[tuple[str, bool]]:
    at = 0
    for passage in finder.passages(text):
        yield text[at : passage.start], False
        yield text[passage.start : passage.end], True
        at = passage.end
    yield text[at:], False


def _suggested(matter: Matter) -> dict[str, list[suggestions.Suggestion]]:
    return {
        control_number(number): found
        for number in overview.candidates(matter)
        if (found := suggestions.open_in(matter, number))
    }


def _excerpt(matter: Matter, number: int, finder: Finder) -> _Excerpt:
    email = store.email(matter, number)
    attached = (f"{each.name}\n{each.text}" for each in email.attachments)
    text = "\n".join([*detection.texts_of(email), *attached])
    if not (passages := finder.passages(text)):
        has_scan = propagation.has_unsearchable_scan(matter, number)
        return _Excerpt(email.id, email.subject, has_unsearchable_scan=has_scan)
    start = passages[0].start
    end = min(passages[0].end, start + _LONGEST_EXCERPT)
    before = text[max(0, start - _CONTEXT_CHARACTERS) : start]
    after = text[end : end + _CONTEXT_CHARACTERS]
    return _Excerpt(email.id, email.subject, before, text[start:end], after)
