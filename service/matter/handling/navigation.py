"""A matter's pages, grouped into the few sections that the masthead names."""

from collections.abc import Callable
from dataclasses import dataclass

_SECTIONS = (
    {"/overview": "Overview"},
    {"": "Review"},
    {"/search": "Search", "/terms": "Terms"},
    {"/progress": "Progress", "/validation": "Validation"},
    {"/volumes": "Produce", "/redactions": "Redactions", "/export": "Export"},
    {"/setup": "Setup", "/scope": "Scope", "/sources": "Sources", "/reread": "Read again"},
)


@dataclass(frozen=True)
class Section:
    """A section is named after the first of its pages that the visitor may open."""

    address: str
    label: str
    pages: list[tuple[str, str]]
    is_current: bool


def sections(path: str, may_open: Callable[[str], bool]) -> list[Section]:
    here = "/".join(path.split("/")[:3])
    found = []
    for each in _SECTIONS:
        pages = [(f"/review{to}", label) for to, label in each.items() if may_open(f"/review{to}")]
        if pages:
            found.append(Section(*pages[0], pages, here in dict(pages)))
    return found
