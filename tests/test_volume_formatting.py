"""What an email's HTML says by colour, emphasis or a table is on its produced pages."""

import ctypes
import io
from email.message import EmailMessage

import pypdfium2
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pypdfium2 import raw

from review.production.rendering import blocks, html_formatting
from review.redaction.matching import Finder, Phrase
from tests.support import strict_volume
from tests.volumes import Case

HTML = """<style>.mine {color: red}</style>
<p>My answers are in red. See <a href="https://example.com" style="color: blue">this</a>.</p>
<p>Will you pay? <span class=mine>Never, says SECRET today.</span></p>
<p>We will <s>not</s> sign the <b>lease</b> <span style="color: white">quietly</span></p>
<table><tr><td>
<table><tr><td>Hour<td>Price<td>Buyer<tr><td>Seven<td><td>SECRET Acme</table></table>"""
PLAIN = """My answers are in red. See this<https://example.com>.
Will you pay? Never, says SECRET today.
We will not sign the lease quietly
Hour\n\nPrice\n\nBuyer\n\nSeven\n\nSECRET Acme"""


def message(html, plain=None, subject="Answers"):
    made = EmailMessage()
    made["Subject"] = subject
    if plain:
        made.set_content(plain)
        made.add_alternative(html, subtype="html")
    else:
        made.set_content(html, subtype="html")
    return made.as_bytes()


class Page:
    def __init__(self, pdf):
        self.page = pypdfium2.PdfDocument(pdf)[0]
        self.layer = self.page.get_textpage()

    def colour(self, word):
        levels = [ctypes.c_uint() for _ in range(4)]
        raw.FPDFText_GetFillColor(self.layer, self._at(word), *levels)
        return tuple(each.value for each in levels[:3])

    def corner(self, word):
        return tuple(map(round, self.layer.get_charbox(self._at(word), loose=True)[:2]))

    def is_struck(self, word):
        left, bottom, right, top = self.layer.get_charbox(self._at(word))
        lines = (each.get_bounds() for each in self.page.get_objects([raw.FPDF_PAGEOBJ_PATH]))
        return any(a <= left and right <= c and bottom < b and d < top for a, b, c, d in lines)

    def _at(self, word):
        return self.layer.search(word, match_case=True).get_next()[0]


def test_colours_deletions_and_tables_are_kept_and_redacted_words_are_not(tmp_path):
    html, plain = (each.replace("SECRET", "Quillfeather") for each in (HTML, PLAIN))
    case = Case(tmp_path, message(html, plain), message(html, subject="HTML alone"))
    case.redact(1, "Quillfeather")
    case.post("redactions/1", apply=True)
    case.produce("--prefix", "A")
    volume = case.volume()
    assert "quillfeather" not in volume.letters()
    for document in strict_volume.load(volume.folder):
        page = Page(document.images[0].read_bytes())
        assert {page.colour(word) for word in ("Never", "today")} == {(255, 0, 0)}
        assert {page.colour(word) for word in ("pay", "this", "quietly", "REDACTED")} == {(0, 0, 0)}
        assert [page.is_struck(word) for word in ("will", "not", "sign")] == [False, True, False]
        (_, row), (column, below) = page.corner("Hour"), page.corner("[REDACTED: Personal] Acme")
        assert page.corner("Buyer") == (column, row) and below == page.corner("Seven")[1] < row

    case.receive(
        message("No <font color=red>never</font>").replace(b"\n", b"\r"), message("Yes <b>do</b>")
    )
    case.produce("--format", "tiff")
    second = case.volume("VOL002")
    formats = [Image.open(io.BytesIO(second.read(line[2]))).format for line in second.lines]
    assert formats == ["JPEG", "TIFF"]


def test_different_secrets_give_the_same_formatted_page():
    def page(secret):
        finder = Finder([Phrase(secret, "REDACTED")])
        text, html = (each.replace("SECRET", secret) for each in (PLAIN, HTML))
        head = blocks.fields([("Subject", "")])
        return html_formatting.typeset(head, finder.redacted(text), message(html), finder).pdf

    assert page("Quillfeather") == page("you sign the hour")


def test_ink_can_be_read_on_its_highlight_and_no_figure_is_broken():
    figures = [f"1,234,5{n}.89" for n in range(10, 18)]
    cells = "".join(f"<td>{each}" for each in figures)
    html = f'A <span style="color: yellow; background: navy">warning</span><table><tr>{cells}'
    text = "A warning\n" + "\t".join(figures)
    head = blocks.fields([("Subject", "")])
    page = Page(html_formatting.typeset(head, text, message(html), Finder()).pdf)
    assert 0 < max(page.colour("warning")) < 100
    assert set(figures) < set(page.layer.get_text_bounded().split())


MARKUP = ["<b>", "</b>", "<s>", "<font color=red>", "<table>", "</table>", "<tr>", "<td>", "<br>"]


@given(
    st.lists(st.sampled_from([*MARKUP, "ab ", "cd ", "hidden "]), max_size=30),
    st.lists(st.sampled_from(["ab ", "cd ", "ef ", "\n", "> "]), max_size=20),
)
def test_a_page_has_the_words_of_the_text_and_none_from_the_html(html, words):
    text, head = "".join(words), blocks.fields([("Subject", "")])
    made = html_formatting.typeset(head, text, message("".join(html)), Finder())
    assert Page(made.pdf).layer.get_text_range().split() == ["Subject:", *text.split()]
