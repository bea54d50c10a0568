"""The form beside an email, and the decision that it stands for."""

from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import Field

from review.coding.codes import Codes
from review.coding.decisions import Decision
from review.coding.privilege_checks import LONGEST_DESCRIPTION, Claim, Ground
from review.coding.queue import Queue
from review.storage.requests import checked_tags
from service.matter.coding.schemas import LONGEST_NOTE
from service.matter.handling.fields import BlankIsNone, Closed, RequestNumbers, Tags

Code = TypeVar("Code")

_ACTIONS: dict[str, dict[str, Any]] = {
    "responsive": {"responsive": True},
    "not-responsive": {"responsive": False},
    "privileged": {"privileged": True},
    "not-privileged": {"privileged": False},
    "skip": {"skip": True},
    "undecidable": {"undecidable": True},
    "note": {},
    "tags": {},
}
_REQUEST = "request "


class DecisionForm(Closed):
    action: str = Field(pattern=f"^({'|'.join(_ACTIONS)}|{_REQUEST}[0-9]{{1,2}})$")
    version: int = Field(0, ge=0)
    note: str = Field("", max_length=LONGEST_NOTE)
    inspected: bool = False
    grounds: list[Ground] = Field(default_factory=list)
    description: str = Field("", max_length=LONGEST_DESCRIPTION)
    queue: Annotated[Queue | None, BlankIsNone] = None
    requests: RequestNumbers = Field(default_factory=list)
    requests_before: RequestNumbers = Field(default_factory=list)
    """Those that were ticked when the page was shown. The same holds for `tags_before`."""
    tags: Tags = Field(default_factory=list)
    tags_before: Tags = Field(default_factory=list)

    def decision(self, now: Codes) -> Decision | None:
        """What to save, if anything. `now` is what the email has at this moment."""
        is_request = self.action.startswith(_REQUEST)
        asked = _ACTIONS["responsive" if is_request else self.action]
        is_claimed = self.action == "privileged"
        decision = Decision(
            **asked,
            note=self.note.strip(),
            inspected=self.inspected,
            claim=Claim(self.grounds, self.description) if is_claimed else Claim(),
            requests=self._requests(now.requests),
            tags=_edited(now.tags, self.tags_before, checked_tags(self.tags)),
            hold=True,
        )
        return decision if asked or decision.note or decision.tags is not None else None

    def _requests(self, now: list[int]) -> list[int] | None:
        """The email's new requests. Only R or a request's own button saves the ticked ones."""
        if self.action == "responsive":
            return _edited(now, self.requests_before, self.requests)
        if not self.action.startswith(_REQUEST):
            return None
        pressed = int(self.action.removeprefix(_REQUEST))
        edited = _edited(now, self.requests_before, [*self.requests, pressed])
        return sorted({*(now if edited is None else edited), pressed})


def _edited(now: list[Code], shown: Iterable[Code], sent: Iterable[Code]) -> list[Code] | None:
    """Only the boxes that the reviewer changed count, so that a colleague's codes stay."""
    added, removed = set(sent) - set(shown), set(shown) - set(sent)
    return list((set(now) | added) - removed) if added or removed else None
