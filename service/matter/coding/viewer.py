"""The images of an attachment's pages, and the policy of a page that shows formatted mail."""

from fastapi import APIRouter, HTTPException, Response

from review.display.viewer import Shown, page_of
from review.storage.control_numbers import number_of
from service.matter.handling.context import Opened, Visitor
from service.matter.handling.fields import EmailName, Ordinal
from service.matter.handling.roles import for_reviewers
from service.rendering import POLICY
from sources.errors import UnreadableError

pages = APIRouter(prefix="/review", include_in_schema=False)


@pages.get("/emails/{name}/attachments/{position}/pages/{page}")
@for_reviewers
def page_image(
    matter: Opened, _: Visitor, name: EmailName, position: Ordinal, page: Ordinal
) -> Response:
    try:
        drawing = page_of(matter, number_of(matter, name), position, page)
    except UnreadableError as error:
        raise HTTPException(422, f"The page cannot be drawn: {error}.") from None
    return Response(drawing.content, media_type=drawing.media_type)


def with_frame_styles(response: Response, shown: Shown) -> Response:
    """Let the page's frames use the styles that the viewer wrote, and no others."""
    if any(part.html for part in shown.parts):
        allowed = f"style-src 'self' 'nonce-{shown.nonce}'"
        response.headers["Content-Security-Policy"] = POLICY.replace("style-src 'self'", allowed)
    return response
