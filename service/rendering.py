"""Renders the pages of the service and of a matter, all within one layout."""

import re
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse

from reports.formats import FILTERS

FOLDER = Path(__file__).parent
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

_COMMAND = r"(?:(?<![\w-])--[a-z]{2}|`(?:mailsift|review|uv|pip) )"
_ASIDE = re.compile(rf" ?\([^()]*{_COMMAND}[^()]*\)")
_CLAUSE_START = re.compile(r"(?=[.:;] |, or )")


def for_a_page(message: object) -> str:
    """A message without its advice on commands and options, which a page's reader cannot follow."""
    first, *rest = _CLAUSE_START.split(_ASIDE.sub("", str(message)))
    kept = [clause for clause in rest if not re.search(_COMMAND, clause)]
    if re.search(_COMMAND, first):
        first = "A setting is missing or wrong"
    elif kept == rest:
        return "".join([first, *rest])
    return f"{''.join([first, *kept]).rstrip('.')}. Whoever runs this server can help."


def _code(text: object) -> Markup:
    """Show what a message puts in `backticks` as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _linked(text: object) -> Markup:
    """Link each control number in a line to its email."""
    link = r'<a href="/review/emails/\g<0>">\g<0></a>'
    return Markup(re.sub(r"\bMS\d{7,}\b", link, str(escape(text))))


templates = Environment(
    loader=ChoiceLoader(
        [
            FileSystemLoader(FOLDER / "templates"),
            PrefixLoader({"matter": FileSystemLoader(FOLDER / "matter" / "templates")}),
        ]
    ),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update(FILTERS, code=_code, linked=_linked, for_a_page=for_a_page)


def render(request: Request, name: str, /, status_code: int = 200, **context: Any) -> HTMLResponse:
    page = templates.get_template(name).render(
        request=request, served=request.app.state.settings, **context
    )
    # Damaged mail can hold lone surrogates, which UTF-8 cannot.
    return HTMLResponse(page.encode(errors="replace"), status_code)
