"""Checking a group of emails for privilege at once."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, Field

from review.coding import check_groups, privilege_checks
from review.coding.privilege_checks import LONGEST_DESCRIPTION, MOST_AT_ONCE, Claim, Ground
from review.privilege import marks
from review.privilege.evidence import Highlighter
from review.storage import disclosures
from review.storage.control_numbers import control_number, number_of
from review.storage.matter import Matter
from service.matter.handling import notices
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.handling.fields import Closed, EmailName
from service.matter.handling.roles import for_reviewers

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)

Names = Annotated[list[str], Field(max_length=MOST_AT_ONCE)]


class GroupCheck(Closed):
    version: int = Field(ge=0, description="As the group gave it.")
    privileged: Names = Field(default_factory=list)
    not_privileged: Names = Field(default_factory=list)
    grounds: list[Ground] | None = Field(default=None, description="For all the privileged ones.")
    description: str | None = Field(default=None, max_length=LONGEST_DESCRIPTION)


class GroupForm(Closed):
    version: int = Field(ge=0)
    shown: str
    privileged: Names = Field(default_factory=list)
    everything: bool = False
    grounds: list[Ground] = Field(default_factory=list)
    description: str = Field(default="", max_length=LONGEST_DESCRIPTION)


class Member(BaseModel):
    control_number: str
    privilege_marks: list[str]


class GroupReply(BaseModel):
    version: int
    total: int = Field(description="All that await a check. `emails` has the oldest 500.")
    emails: list[Member]


class Checked(BaseModel):
    privileged: int
    not_privileged: int
    clawback: list[str] = Field(description="The privileged ones that were already produced.")


@api.get("/emails/{name}/group", summary="The emails of a group that await a privilege check")
@for_reviewers
def read_group(matter: Opened, name: EmailName, kind: check_groups.Kind = "thread") -> GroupReply:
    found = check_groups.group(matter, number_of(matter, name), kind)
    emails = [Member(control_number=m.email.id, privilege_marks=m.marks) for m in found.members]
    return GroupReply(version=found.version, total=found.total, emails=emails)


@api.post("/privilege/checks", summary="Check several emails for privilege as one action")
@for_reviewers
def check(matter: Opened, reviewer: Caller, body: GroupCheck) -> Checked:
    """All are saved or none. One undo takes them all back."""
    privileged = _numbers(matter, body.privileged)
    cleared = _numbers(matter, body.not_privileged)
    claim = Claim(body.grounds, body.description)
    privilege_checks.check_group(matter, reviewer, body.version, privileged, cleared, claim)
    produced = [control_number(each) for each in privileged if disclosures.of(matter, each)]
    return Checked(privileged=len(privileged), not_privileged=len(cleared), clawback=produced)


@pages.get("/emails/{name}/group")
@for_reviewers
def group_page(
    request: Request,
    matter: Opened,
    _: Visitor,
    name: EmailName,
    kind: check_groups.Kind = "thread",
) -> Response:
    number = number_of(matter, name)
    found = check_groups.group(matter, number, kind)
    causes = [marks.of(matter, each.number) for each in found.members]
    inside = {each.email.id for each in found.members}
    highlight = Highlighter(
        matter,
        {term for each in causes for term in each.terms},
        {source for each in causes for source in each.sources} - inside,
    )
    return page(
        request,
        "group",
        group=found,
        highlight=highlight,
        name=control_number(number),
        grounds=privilege_checks.GROUNDS,
    )


@pages.post("/privilege/checks")
@for_reviewers
def check_form(matter: Opened, reviewer: Visitor, form: Annotated[GroupForm, Form()]) -> Response:
    shown = form.shown.split()[:MOST_AT_ONCE]
    privileged = shown if form.everything else form.privileged
    body = GroupCheck(
        version=form.version,
        privileged=privileged,
        not_privileged=sorted(set(shown) - set(privileged)),
        grounds=form.grounds,
        description=form.description,
    )
    done = check(matter, reviewer, body)
    said = f"Saved: {done.privileged:,} privileged and {done.not_privileged:,} not privileged."
    if done.clawback:
        said += f" Already produced, and now on the clawback list: {', '.join(done.clawback)}."
    return notices.redirect("/review?queue=privilege", said, "bad" if done.clawback else "good")


def _numbers(matter: Matter, names: list[str]) -> list[int]:
    return list(dict.fromkeys(number_of(matter, name) for name in names))
