"""The pages of an attachment on which a reviewer draws boxes.

They are kept, since another LibreOffice or another font would move the words out from under a box.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from review.display.page_images import Drawing, page_image
from review.display.processes import rendered
from review.errors import NotFoundError
from review.production import staging
from review.production.rendering import page_redaction, pages
from review.production.rendering.kinds import kind_of
from review.production.rendering.renderer import Renderer
from review.redaction import actions
from review.storage import store
from review.storage.matter import Matter
from sources.errors import InputError, UnreadableError
from sources.ocr.pages import Box
from sources.processes.isolated import IsolatedProcess


def saved(matter: Matter, digest: bytes) -> pages.Pages | None:
    row = matter.run("SELECT pdf, pages FROM renditions WHERE digest = ?", [digest]).fetchone()
    return pages.Pages(*row) if row else None


def of(matter: Matter, number: int, position: int, page: int = 1) -> pages.Pages:
    """The attachment's pages, which are rendered and saved the first time. `page` must exist."""
    digest = actions.digest_at(matter, number, position)
    if not (made := saved(matter, digest)):
        made = _rendered(matter, number, position)
        with matter.writing():
            matter.run(
                "INSERT OR IGNORE INTO renditions VALUES (?, ?, ?)", [digest, made.count, made.pdf]
            )
            made = saved(matter, digest) or made
    if not 0 < page <= made.count:
        raise NotFoundError("The attachment has no such page.")
    return made


def picture(made: pages.Pages, page: int) -> Drawing:
    with _refusing("The page cannot be shown"):
        return rendered(page_image, made.pdf, page - 1)


def words_under(made: pages.Pages, page: int, box: Box) -> str:
    process = IsolatedProcess()
    try:
        with _refusing("The page cannot be read"):
            return page_redaction.words_under(process, made.pdf, page - 1, box)
    finally:
        process.stop()


def _rendered(matter: Matter, number: int, position: int) -> pages.Pages:
    attachment = store.attachment(matter, number, position)
    with (
        _refusing("The attachment cannot be rendered, so it can only be withheld whole"),
        staging.folder(
            matter.path.resolve().parent, "pages", "Cannot write beside the matter"
        ) as folder,
        closing(Renderer(folder)) as renderer,
    ):
        return renderer.pages(attachment, kind_of(attachment))


@contextmanager
def _refusing(said: str) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise InputError(f"{said}: {error}.") from error
