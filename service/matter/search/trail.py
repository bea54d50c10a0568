"""The way back from an email to the search that led to it, and on to the next hit."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from fastapi import Request
from pydantic import ValidationError

from review.display.highlights import Highlight
from review.search import highlighting, hit_lists, selection
from review.search.query import Query as Parsed
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from service.matter.search.searches import PageQuery
from sources.errors import InputError


@dataclass(frozen=True)
class Trail:
    """The search from which an email's page was opened."""

    query: Parsed | None
    place: hit_lists.Place | None
    previous: str | None
    next: str | None
    back: str

    def highlight(self, text: str, field: str = "text") -> Iterator[tuple[str, bool]]:
        if self.query is None:
            return iter([(text, False)])
        return highlighting.highlighted(self.query, text, field)

    def highlight_subject(self, text: str) -> Iterator[tuple[str, bool]]:
        return self.highlight(text, "subject")

    def highlight_header(self, field: str, counsel: Highlight) -> Highlight:
        """A search's matches must not hide that counsel is among an email's people."""
        if (query := self.query) is None:
            return counsel
        return lambda text: highlighting.highlighted(query, text, field, counsel(text))


def trail_to(request: Request, matter: Matter, number: int) -> Trail | None:
    """Read the search from the address of the email's page, if it has one."""
    given = {k: v for k, v in request.query_params.items() if k in PageQuery.model_fields}
    if not given:
        return None
    try:
        asked = PageQuery.model_validate(given)
        query, _ = selection.read(matter, asked.selection())
    except (ValidationError, InputError):
        # The email can still be read. The search page says what is wrong with the search.
        return Trail(None, None, None, None, f"/review/search?{urlencode(given)}")
    kept = hit_lists.kept(matter, asked.list, asked.parameters())
    place = hit_lists.place(matter, kept.found, number) if kept else None
    if place is None:
        return Trail(query, None, None, None, f"/review/search?{urlencode(asked.parameters())}")
    listed = urlencode(asked.parameters() | {"list": asked.list})
    previous, following = (
        f"/review/emails/{control_number(each)}?{listed}" if each else None
        for each in (place.previous, place.next)
    )
    back = f"/review/search?{listed}&page={place.page}#{control_number(number)}"
    return Trail(query, place, previous, following, back)
