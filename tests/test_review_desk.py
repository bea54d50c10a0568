"""The reviewer's pages in a real browser: keys, coding many at once, Setup, and a phone."""

import re

import pytest
from playwright.sync_api import expect

from tests.matters import Desk, mail, mime, numbered
from tests.test_review_pages import click, press, sign_in

COMMAND_LINE = re.compile(r"(?<![\w-])--[a-z]|mailsift (review|score|serve)|uv sync")


@pytest.fixture(scope="module")
def office(serve, tmp_path_factory):
    """One server for all these tests. Each keeps to emails and a reviewer of its own."""
    thread = [
        mail(f"t{n}", f"Reply {n}", subject="Pipes", sender="al@example.com") for n in range(102)
    ]
    emails = [
        *numbered(3),
        mail("long", "A line of a long email.\n" * 500),
        mail("scan", status="partial", reason="it is not text, or needs --encoding"),
        *thread,
    ]
    desk = Desk(tmp_path_factory.mktemp("desk"), emails)
    requests = [{"number": 1, "text": "Bids"}, {"number": 2, "text": "Hiring"}]
    desk.ask("PUT", "/v1/review/setup", json={"requests": requests}).raise_for_status()
    with serve("--matter", desk.path) as server:
        desk.url = server.url
        yield desk
        assert "Traceback" not in server.log()


def showing(page):
    return page.locator("#email").get_attribute("data-control-number")


def test_digits_code_to_requests_and_undo_takes_back_just_the_last_step(office, page):
    sign_in(page, office.url, "Ann")
    page.goto(f"{office.url}/review/emails/e0")
    page.keyboard.press("Shift+Digit1")
    page.get_by_label("hot", exact=True).check()
    page.keyboard.press("a")
    page.keyboard.type("Key doc\nlater")
    page.keyboard.press("Escape")
    page.keyboard.press("t")
    page.keyboard.type("See line two")
    page.keyboard.press("Escape")
    press(page, "2")
    expect(page.locator("#previous")).to_have_text("MS0000001: responsive, request: 1, request: 2")
    coded = office.email("e0")
    assert (coded["requests"], coded["tags"]) == ([1, 2], ["hot", "key doc", "later"])

    office.decide("e1", "Bob", responsive=True)
    page.goto(f"{office.url}/review/emails/e1")
    press(page, "r")
    press(page, "u")
    assert (showing(page), office.email("e0")["responsive"]) == ("MS0000002", True)
    click(page, "link", "Progress")
    expect(page.locator("#requests")).to_contain_text(re.compile(r"2\. Hiring\s*1"))

    page.goto(f"{office.url}/review/emails/e2")
    press(page, "n")
    office.decide("e2", "Bob", responsive=True)
    press(page, "u")
    expect(page.get_by_role("alert")).to_contain_text("changed MS0000003")
    click(page, "button", "Undo the step before it")
    assert (showing(page), office.email("e0")["requests"]) == ("MS0000001", [])
    expect(page.locator("#decision")).to_contain_text("See line two")

    page.locator("#note").fill("A slip")
    click(page, "button", "Save the note alone")
    press(page, "u")
    expect(page.locator("#note")).to_have_value("A slip")


def test_a_long_thread_is_listed_whole_and_coded_at_once(office, page):
    sign_in(page, office.url, "Cat")
    page.goto(f"{office.url}/review/emails/t0")
    click(page, "link", "Show all 102")
    expect(page.locator(".emails li")).to_have_count(100)
    click(page, "link", "Next")
    expect(page.locator(".emails li")).to_have_count(2)
    click(page, "link", "Code them at once")
    page.get_by_label("Not responsive").check()
    click(page, "button", "Continue")
    assert office.get("status")["set_aside"] == 0
    click(page, "button", "Yes, code 102 emails")
    assert office.get("status")["set_aside"] == 101
    press(page, "u")
    expect(page.locator("#notice")).to_contain_text("Undone: 102 at once")
    assert office.email("t0")["responsive"] is None

    page.goto(f"{office.url}/review/search?q=subject:pipes")
    click(page, "link", "Code all 102 at once")
    page.get_by_label("Tags, with commas between").fill("pipes")
    click(page, "button", "Continue")
    click(page, "button", "Yes, code 102 emails")
    assert office.get("status")["tags"]["pipes"] == 102


def test_on_a_phone_the_decision_is_in_view_and_review_links_to_the_other_queues(office, page):
    page.set_viewport_size({"width": 375, "height": 667})
    sign_in(page, office.url, "Dan")
    click(page, "link", "Skipped (0)")
    page.go_back()
    click(page, "link", "Partial and unreadable (1)")
    assert not COMMAND_LINE.search(page.locator("body").inner_text())
    page.goto(f"{office.url}/review/emails/long")
    for name in ("Responsive", "Not responsive", "Skip for now"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    assert page.locator(".verdicts").bounding_box()["height"] < 70
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_adding_mail_keeps_what_was_typed_and_back_works_after_any_form(serve, page, tmp_path):
    desk = Desk(tmp_path)
    files = {"bid.eml": mime("Bid", "Megawatts"), "odd.csv": b"one,two\nfirst,second\n"}
    with serve("--matter", desk.path) as server:
        sign_in(page, server.url, "Ann")
        page.locator("[name=requests]").fill("1. Bids\n1. Hiring")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator("#upload")).to_contain_text("Two requests have the number 1")
        page.locator("[name=request]").fill("Power")
        page.locator("[name=requests]").fill("Bids\nHiring")
        page.locator("[name=files]").set_input_files(
            [{"name": name, "mimeType": "text/plain", "buffer": b} for name, b in files.items()]
        )
        with page.expect_navigation():
            page.get_by_role("button", name="Add the mail").click()
            expect(page.locator("#upload progress")).to_be_visible()
        expect(page.locator("#done")).to_contain_text("odd.csv was refused")
        assert not COMMAND_LINE.search(page.locator("body").inner_text())
        expect(page.locator("[name=request]")).to_have_value("Power")
        expect(page.locator("[name=requests]")).to_have_value("1. Bids\n2. Hiring\n")

        click(page, "button", re.compile("^Save$"))
        click(page, "link", "Produce")
        page.go_back()
        expect(page.get_by_role("heading", name="Setup")).to_be_visible()
        click(page, "link", "Produce")
        click(page, "link", "Export")
        click(page, "button", "Download the export")
        assert not COMMAND_LINE.search(page.locator("#problem").inner_text())
        click(page, "link", "Back to the start")
        page.go_back()
        expect(page.get_by_role("heading", name="Export")).to_be_visible()


def test_the_pages_say_why_a_queue_is_unranked_or_empty(page, tmp_path):
    emails = [mail("advice", "From jd@law.example"), *numbered(2)]
    desk = Desk(tmp_path, emails, lawyers=["law.example"])

    def show(path):
        page.set_content(desk.ask("GET", path).text)
        return page.locator("main")

    expect(show("/review")).to_contain_text("no request and no responsive email to learn from")
    desk.decide("advice", responsive=True)
    expect(show("/review")).to_contain_text("emails do not come likeliest first")
    desk.decide("e0", responsive=False)
    desk.post("validation/second-look", size=1)
    expect(show("/review?queue=privilege")).to_contain_text("The open second look holds some")
    expect(page.locator("main")).not_to_contain_text("other reviewers")
