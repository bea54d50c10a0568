"""An email as its sender saw it, with nothing that runs, loads or hides."""

import io
import re
import threading
from email.message import EmailMessage
from html import unescape
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from review.display.bodies import Body
from review.display.framing import framed
from review.display.plain_text import blocks
from review.display.sanitising import sanitised
from sources.options import ReadOptions
from sources.reader import read_upload
from tests.mail_samples import docx, message, pdf, xlsx, zipped
from tests.matters import Desk, mail
from tests.support.scanner import saved
from tests.waiting import until

RED = saved("PNG", Image.new("RGB", (60, 40), "red"))
HOSTILE = """<html><head><base href="{url}/base/"><link rel=stylesheet href="{url}/link">
<link rel=prefetch href="{url}/prefetch"><meta http-equiv=refresh content="0;url={url}/refresh">
<style>@import "{url}/import"; @font-face {{font-family: f; src: url({url}/font)}}
p {{font-family: f; background: url({url}/css); cursor: url({url}/cursor), auto}}</style>
<script src="{url}/script"></script><script>top.ran = 1; fetch("{url}/fetch")</script></head>
<body background="{url}/body" onload="top.ran = 1"><p>The megawatt bid.</p>
<img src="{url}/img" srcset="{url}/srcset 2x" onerror="top.ran = 1"><img src="/review/undo">
<img src="cid:drawing"><img src="data:image/svg+xml,<svg onload='top.ran = 1'/>">
<a href="{url}/followed" ping="{url}/ping" target=_top>Follow</a>
<a href="javascript:top.ran = 1">Run</a><iframe src="{url}/frame"></iframe>
<object data="{url}/object"></object><embed src="{url}/embed"><video poster="{url}/poster"></video>
<form action="{url}/form"><input type=image src="{url}/input"><button>Send</button></form>
<svg onload="top.ran = 1"><image href="{url}/svg"/></svg><table background="{url}/table"></table>
<div style="position:fixed;list-style:url({url}/list);color:red}}*{{background:url({url}/b)">
<noscript><p title="</noscript><img src={url}/mutated onerror='top.ran = 1'>"></noscript>
<math><mtext><table><mglyph><style><img src="{url}/mglyph" onerror="top.ran = 1"></body></html>"""


def html_mail(subject, html, plain=None, pictures=()):
    sent = EmailMessage()
    sent["From"], sent["Subject"] = "desk@example.com", subject
    if plain:
        sent.set_content(plain)
        sent.add_alternative(html, "html")
    else:
        sent.set_content(html, "html")
    for name, kind, data in pictures:
        sent.get_body(["html"]).add_related(data, "image", kind, cid=f"<{name}>")
    return sent.as_bytes()


def desk_with(folder, *mails, **more):
    options = ReadOptions(originals=True)
    emails = [e for n, m in enumerate(mails) for e in read_upload(f"{n}.eml", m, None, options)]
    return Desk(folder, emails, **more)


def shown(desk, number, **params):
    reply = desk.ask("GET", f"/review/emails/MS{number:07}", params=params).raise_for_status()
    page = LexborHTMLParser(reply.text)
    frames = [LexborHTMLParser(each.attributes["srcdoc"]) for each in page.css("iframe")]
    return page, frames


def texts(tree, selector):
    return [node.text() for node in tree.css(selector)]


def no_marks(text):
    return [(text, False)]


@pytest.fixture
def witness():
    """A server on loopback that notes every connection."""
    calls = []

    class Noting(BaseHTTPRequestHandler):
        def handle(self):
            calls.append(self.client_address)

    with HTTPServer(("127.0.0.1", 0), Noting) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", calls=calls)
        server.shutdown()


def test_hostile_html_runs_and_requests_nothing_and_the_keys_still_work(
    serve, page, witness, tmp_path
):
    hostile = HOSTILE.format(url=witness.url)
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg"><image href="{witness.url}/in"/></svg>'
    styled = '<style>.gone{text-decoration:line-through}</style><p>We <span class="gone">will'
    desk = desk_with(
        tmp_path,
        html_mail("Hostile", hostile, pictures=[("drawing", "svg+xml", drawing.encode())]),
        message(attached={"page.html": hostile.encode(), "a.pdf": pdf("The megawatt bid")}),
        html_mail("Styled", f'{styled}</span><img src="cid:a">', pictures=[("a", "png", RED)]),
    )
    with serve("--matter", desk.path) as server:
        requests, complaints = [], []
        page.context.add_cookies([{"name": "mailsift_name", "value": "ann", "url": server.url}])
        page.context.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda said: complaints.append(said.text))
        frame = page.frame_locator("iframe.formatted")
        for number in (1, 2):
            address = f"{server.url}/review/emails/MS000000{number}?q=megawatt"
            page.goto(address)
            expect(frame.locator("mark")).to_have_text(["megawatt"])
            for label in ("Follow", "Run", "Send"):
                frame.get_by_text(label, exact=True).click()
            assert (page.url, page.evaluate("window.ran")) == (address, None)
        page.locator(".sheet img").scroll_into_view_if_needed()
        expect(page.locator(".sheet img")).not_to_have_js_property("naturalWidth", 0)
        assert not complaints, "the policy had to stop what the sanitiser let through"
        ours = re.compile(rf"{server.url}/(static/|review/emails/)")
        assert [url for url in requests if not ours.match(url)] == []
        assert witness.calls == []

        page.goto(f"{server.url}/review/emails/MS0000003")
        expect(frame.get_by_text("will")).to_have_css("text-decoration-line", "line-through")
        expect(frame.locator("img")).to_have_js_property("naturalWidth", 60)
        assert page.locator("iframe").bounding_box()["height"] < 150
        frame.get_by_text("will").click()
        page.keyboard.press("v")
        expect(page.locator("iframe")).to_be_hidden()
        expect(page.locator("#email .as-text")).to_be_visible()
        page.keyboard.press("v")
        frame.get_by_text("will").click()
        with page.expect_navigation():
            page.keyboard.press("r")
        assert desk.email("MS0000003")["responsive"] is True

        # The witness does hear a browser that is let through.
        page.goto("about:blank")
        page.set_content(f'<img src="{witness.url}/control">')
        until(lambda: witness.calls)


@pytest.mark.parametrize(
    "hiding",
    [
        '<div style="display:none"><b>{}</b></div>',
        "<style>.a {{visibility: hidden !important}}</style><p class=a>{}</p>",
        "<font color=white>{}</font>",
        '<table bgcolor="000080"><tr><td><span style="color:rgb(0,0,130)">{}',
        "<body bgcolor=black>{}",
        '<p style="font-size:10%">{}</p>',
        '<p style="color:transparent">{}</p>',
        "<p hidden>{}</p>",
    ],
)
def test_hidden_text_is_shown_and_marked(hiding):
    clean = sanitised(Body([hiding.format("Hendry")]))
    [span] = LexborHTMLParser(clean.html).css('[title="Hidden in the original"]')
    assert (span.text(), clean.has_revealed_text) == ("Hendry", True)
    assert not re.search("display|visibility|transparent|hidden=", clean.html)


FRAGMENTS = st.sampled_from(
    [
        *(f"<{tag}>" for tag in ("b", "/b", "p", "table", "td", "svg", "math", "select", "mark")),
        *("<xmp>", "</xmp>", "<!--", "-->", "&lt;", '"', "<", ">", " onclick=x", "word", "\0"),
        *('<a title=" style=&quot;x}*{y" style="color:red">', '<img src=x alt="<b>">', "<a href="),
        '<div style="margin:-9999px 1e9px;border:9in solid url(x);width:0;font-size:1e400px">',
    ]
)


@given(st.lists(FRAGMENTS, max_size=25))
def test_any_html_comes_out_with_only_known_parts_and_no_highlight_of_its_own(fragments):
    frame = framed(sanitised(Body(["".join(fragments)])).html, no_marks, "n")
    page = LexborHTMLParser(frame.page)
    assert not page.css("body :is(mark, svg, math, select, xmp, img, style, [onclick], [href])")
    assert not re.search(r"url\(|-\d{2}|\*{y", unescape(page.css_first("style").text()))


def test_a_privilege_check_shows_counsel_wherever_the_html_does_not(tmp_path):
    split = "<p>Ask Odile Hen<b>dry</b>.</p><p style='display:none'>Odile Hendry agrees.</p>"
    link = '<p>Ask <a href="mailto:odile.hendry@law.example">her</a>.</p>'
    desk = desk_with(
        tmp_path,
        html_mail("Split", split),
        html_mail(
            "More",
            "<p>Do pay. Or not.</p>",
            "Do not pay.\nOr not.\nOdile Hendry says so.\n[cid:logo@x]",
        ),
        html_mail("Link", link),
        lawyers=["Odile Hendry"],
    )
    for number in (1, 2, 3):
        desk.decide(f"MS000000{number}", responsive=True)
    page, [frame] = shown(desk, 1)
    assert "".join(texts(frame, "mark")).replace(" ", "") == "OdileHendry" * 2
    assert page.css(".revealed")
    assert not page.css(".unseen")
    page, _ = shown(desk, 2)
    assert texts(page, ".unseen .text") == ["Do not pay.\nOdile Hendry says so."]
    assert page.css(".unseen mark")
    page, _ = shown(desk, 3)
    assert "odile.hendry@law.example" in page.css_first("details.links[open]").text()


def test_tables_deletions_and_pages_have_highlights_except_in_a_blind_sample(tmp_path):
    sheet = xlsx(Owed=[["Party", "To us", "By us"], ["Note"], ["Reliant", "", "megawatt"]])
    clause = "<w:p><w:r><w:t>Shall </w:t></w:r><w:del><w:r><w:delText>not</w:delText></w:r></w:del>"
    files = {
        "sheets.zip": zipped({"owed.xlsx": sheet}),
        "owed.csv": b'Party;To us;By us\n"Gas; Inc";;megawatt\n',
        "redline.docx": docx(f"{clause}</w:p>"),
        "bid.pdf": pdf("The megawatt bid"),
    }
    desk = desk_with(tmp_path, message(attached=files), html_mail("Bid", "<p>A megawatt</p>"))
    page, _ = shown(desk, 1, q="megawatt")
    assert texts(page, "#attachment-1 tr:last-child td") == ["Reliant", "", "megawatt"]
    assert len(page.css("#attachment-1 table")) == 1
    assert texts(page, "#attachment-2 tr:last-child td") == ["Gas; Inc", "", "megawatt"]
    assert texts(page, "#attachment-3 del") == ["not"]
    assert (len(page.css("td mark")), len(page.css(".sheet rect"))) == (2, 1)

    desk.add([mail("found", responsive=True)])
    desk.post("validation", size=2)
    for number in (1, 2):
        page, frames = shown(desk, number, q="megawatt")
        assert "Blind sample" in page.text()
        assert not any(each.css("mark, .sheet rect") for each in [page, *frames])


def test_tabs_that_only_indent_or_align_make_no_table():
    typed = "\tFirst thought.\n\tSecond.\nName\t\tAnn\nTelephone\t555\n\n1.\tPay.\n2.\tSign."
    typed += "\n\nFrom: \tAnn\nSubject:\tLunch"
    assert blocks(typed, "", no_marks) == []


def test_pages_are_images_that_the_server_made(tmp_path):
    fax = saved("TIFF", Image.new("1", (90, 50)), Image.new("1", (70, 50)))
    files = {"fax.tif": fax, "a.png": RED + b"<script>", "cut.png": RED[:60], "a.txt": b"text"}
    desk = desk_with(tmp_path, message(attached=files))

    def image(position, page):
        return desk.ask("GET", f"/review/emails/MS0000001/attachments/{position}/pages/{page}")

    assert Image.open(io.BytesIO(image(1, 2).content), formats=["PNG"]).size == (70, 50)
    assert b"<script>" not in image(2, 1).raise_for_status().content
    refused = [image(*place).status_code for place in [(1, 3), (4, 1), (5, 1), (1, 0), (3, 1)]]
    assert refused == [404, 404, 404, 422, 422]
    assert len(shown(desk, 1)[0].css("#attachment-1 .sheet")) == 2


def test_mail_that_cannot_be_drawn_is_shown_as_text(tmp_path):
    long = html_mail("Long", f"<p>Gravel</p>{' ' * 5_000_000}")
    page, frames = shown(desk_with(tmp_path, long), 1)
    assert "limit of 5,000,000 characters" in page.text()
    assert (texts(page, "#email .text"), frames) == (["Gravel"], [])


def test_outlook_mail_is_shown_with_its_pictures(data, tmp_path):
    options = ReadOptions(originals=True)
    path = data / "formats" / "msg" / "embedded image.msg"
    desk = Desk(tmp_path, read_upload(path.name, path.read_bytes(), None, options))
    _, [frame] = shown(desk, 1)
    assert frame.css('img[src^="data:image/"]')
