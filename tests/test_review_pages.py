"""A matter's pages in a real browser."""

import re
import zipfile

from playwright.sync_api import expect

from sources.options import ReadOptions
from sources.reader import read_emails
from sources.record import Attachment
from tests.matters import Desk, mail, mime, numbered, rows

expect.set_options(timeout=30_000)


def sign_in(page, url, name):
    page.goto(url if "/review" in url else f"{url}/review")
    page.get_by_label("Your name").fill(name)
    press(page, "Enter")


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, role, name, within=None):
    """`within` names a navigation bar."""
    area = page.get_by_role("navigation", name=within) if within else page
    with page.expect_navigation():
        area.get_by_role(role, name=name).click()


def subject(page):
    return page.locator("#email h1").inner_text()


def test_from_an_empty_matter_to_a_validated_export_that_reads_back(
    mailsift, serve, page, tmp_path
):
    sheet = ("hours.txt", b"HE7 40 MW")
    sent = {
        **{f"Bid {n}": mime(f"Bid {n}", f"Megawatt bid {n}, café þ", [sheet]) for n in range(5)},
        "Bid advice": mime("Bid advice", "On the megawatt bid", From="jd@law.example"),
        "Bid copied": mime("Bid copied", "The megawatt bid is in", Cc="jd@law.example"),
        **{f"Lunch {n}": mime(f"Lunch {n}", f"Soup in room {n}") for n in range(7)},
    }
    case = tmp_path / "case.matter"
    mailsift("review", "add", case, check=True)
    with serve("--matter", case) as server:
        sign_in(page, server.url, "Zoë")
        expect(page.get_by_text("This matter has no mail yet")).to_be_visible()
        page.locator("[name=files]").set_input_files(
            [
                {"name": f"{n}.eml", "mimeType": "message/rfc822", "buffer": b}
                for n, b in sent.items()
            ]
        )
        click(page, "button", "Add the mail")
        page.locator("[name=request]").fill("Megawatt bids")
        page.locator("[name=counsel]").fill("law.example")
        click(page, "button", "Save")
        click(page, "link", "Start reviewing")

        first = subject(page)
        page.keyboard.press("t")
        page.keyboard.type("runs no keys")
        page.keyboard.press("Escape")
        press(page, "s")
        assert subject(page) != first
        press(page, "u")
        assert subject(page) == first
        found = 0
        while found < 7:
            found += (responsive := subject(page).startswith("Bid"))
            press(page, "r" if responsive else "n")

        click(page, "link", "Progress")
        expect(page.get_by_text("Gain curve").first).to_be_visible()
        click(page, "link", "Privilege check")
        for _ in range(2):
            expect(page.locator("#marks")).to_contain_text("law.example")
            assert page.locator("[data-key=n]").count() == 0
            press(page, "p" if subject(page) == "Bid advice" else "c")

        click(page, "link", "Go to validation")
        expect(page.locator("#cost")).to_contain_text("7 responsive emails found")
        click(page, "button", "Draw the sample")
        click(page, "button", re.compile("Draw the sample|Put it on record"))
        if page.get_by_role("link", name="Code the sample").count():
            click(page, "link", "Code the sample")
        while page.locator("#email").count():
            assert page.locator("mark").count() == 0
            press(page, "n")
        if "/validation" not in page.url:
            click(page, "button", "Finish the sample")
        expect(page.locator("#claim")).to_contain_text(
            "Recall is at least 100% with 95% confidence"
        )

        click(page, "link", "Go to export")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the export").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            archive.extractall(out := tmp_path / "out")
        assert "Traceback" not in server.log()

    due = {name: sent[name] for name in sent if name.startswith("Bid") and name != "Bid advice"}
    natives = list(read_emails([out / "production" / "emails"], ReadOptions(originals=True)))
    assert {email.subject: email.original for email in natives} == due
    assert [each.original for email in natives for each in email.attachments] == [sheet[1]] * 5
    loaded = list(read_emails([out / "production" / "production.dat"]))
    assert len(loaded) == len(natives)
    for row, native in zip(loaded, natives, strict=True):
        assert native.id.endswith(f"{row.id}.eml")
        assert (row.status, row.content.strip()) == ("ok", native.content.strip())
        for name in ("subject", "sender", "to", "cc", "date"):
            assert getattr(row, name) == getattr(native, name)
    [withheld] = rows((out / "privilege-log.csv").read_bytes())
    assert (withheld["subject"], withheld["decided_by"]) == ("Bid advice", "Zoë")
    assert "Recall is at least 100%" in (out / "methods.html").read_text("utf-8")


def test_mail_stays_text_and_a_refusal_stops_the_keys(serve, page, tmp_path):
    markup = '"><img src=/beacon onerror="document.title=1"><script>document.title=1</script>'
    attached = (Attachment(markup, markup, media_type="text/html", original=markup.encode()),)
    hostile = mail(
        "h", markup, subject=markup, sender=markup, custodian=markup, attachments=attached
    )
    desk = Desk(tmp_path, [hostile, mail("scan", status="partial", reason="a scan"), *numbered(1)])
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with serve("--matter", desk.path) as server:
        sign_in(page, server.url, "Ann")
        for path in ("search?q=beacon", "emails/h"):
            page.goto(f"{server.url}/review/{path}")
            expect(page.locator("main")).to_contain_text(markup)
            assert page.locator("main img, main script").count() == 0
        assert all(url.startswith(server.url) and not url.endswith("/beacon") for url in asked)

        desk.decide("h", "Bob", responsive=True)
        press(page, "n")
        expect(page.get_by_role("alert")).to_contain_text("Bob decided MS0000001")
        assert page.locator("#decision").count() == 0
        assert desk.email("h")["responsive"] is True

        page.goto(f"{server.url}/review?queue=unreadable")
        press(page, "n")
        expect(page.get_by_role("alert")).to_contain_text("I have looked at the originals")
        page.keyboard.press("o")
        press(page, "n")
        assert desk.email("scan")["responsive"] is False
