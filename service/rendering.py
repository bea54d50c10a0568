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


def _code(text: object) -> Markup:
    """Show what a message puts in `backticks` as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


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
templates.filters.update(FILTERS, code=_code)


def render(request: Request, name: str, /, status_code: int = 200, **context: Any) -> HTMLResponse:
    page = templates.get_template(name).render(
        request=request, served=request.app.state.settings, **context
    )
    # Damaged mail can hold lone surrogates, which UTF-8 cannot.
    return HTMLResponse(page.encode(errors="replace"), status_code)
