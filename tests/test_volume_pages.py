"""Redacting and producing in a real browser."""

import zipfile

from playwright.sync_api import expect

from tests.document_samples import pdf_with
from tests.matters import mime
from tests.test_review_pages import click, press, sign_in
from tests.volumes import Case, Volume, name


def drag_over(page, text, word):
    """Select a word with the mouse. In Firefox, Playwright's double click selects nothing."""
    text.scroll_into_view_if_needed()
    box = text.evaluate(
        """(text, word) => {
          const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
          while (nodes.nextNode() && !nodes.currentNode.data.includes(word));
          const range = new Range(), start = nodes.currentNode.data.indexOf(word);
          range.setStart(nodes.currentNode, start);
          range.setEnd(nodes.currentNode, start + word.length);
          return range.getBoundingClientRect().toJSON();
        }""",
        word,
    )
    middle = (box["top"] + box["bottom"]) / 2
    page.mouse.move(box["left"] + 1, middle)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=3)
    page.mouse.up()


def test_redact_produce_find_privilege_and_claw_back(serve, page, tmp_path):
    case = Case(
        tmp_path,
        mime("Hire", "Quillfeather starts today as 078-05-1120.", [("offer.pdf", pdf_with())]),
        mime("Re: Hire", "Good\n> Quillfeather starts today"),
        mime("Filing", "Counsel would delay it"),
    )

    def produce(names):
        click(page, "link", "Produce", within="Main")
        page.get_by_label("Bates prefix").fill("ABC")
        page.get_by_label("I waive the counsel list").check()
        click(page, "button", "Preview the next volume")
        click(page, "button", f"Produce {names}")
        expect(page.get_by_role("heading", name=f"Produced {names}")).to_be_visible()

    def downloaded(called):
        with page.expect_download() as download:
            page.locator("#volumes tr", has_text=called).get_by_role("link").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            archive.extractall(tmp_path / "taken")
        return Volume(tmp_path / "taken" / called)

    with serve("--matter", case.path, env={"MAILSIFT_TESSERACT": "no-tesseract"}) as server:
        sign_in(page, server.url, "Zoë")
        page.goto(f"{server.url}/review/emails/{name(1)}")
        drag_over(page, page.locator("#email .text"), "Quillfeather")
        click(page, "button", "Redact these words")
        expect(page.locator("mark.redacted")).to_have_text("Quillfeather")
        click(page, "button", "Apply it there too")
        click(page, "button", "Accept")
        click(page, "link", "Draw boxes on its pages")
        sheet = page.locator("#canvas img").bounding_box()
        page.mouse.move(sheet["x"] + 5, sheet["y"] + 0.08 * sheet["height"])
        page.mouse.down()
        page.mouse.move(sheet["x"] + 0.3 * sheet["width"], sheet["y"] + 0.14 * sheet["height"])
        page.mouse.up()
        click(page, "button", "Redact the box")
        produce("VOL001")
        first = downloaded("VOL001")
        assert first.column("REDACTED") == ["Yes", "Yes", "Yes", "No"]
        assert not any(
            each in first.letters() for each in ("quillfeather", "078051120", "coverpage")
        )

        page.goto(f"{server.url}/review/emails/{name(3)}")
        expect(page.locator("[data-bates]")).to_contain_text("VOL001 as ABC0000004")
        press(page, "p")
        case.receive(mime("Later", "Just collected"))
        produce("VOL002 and CLAWBACK001")
        expect(page.locator("#clawback")).to_contain_text("ABC0000004 to ABC0000004")
        assert downloaded("VOL002").column("BEGBATES") == ["ABC0000005"]
        assert downloaded("CLAWBACK001").pages(0)[0].split() == [
            "Withheld:",
            "Privileged",
            "ABC0000004",
        ]
