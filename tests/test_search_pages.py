"""Search, terms, scope and validation in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.matters import Desk, mail, numbered, rows
from tests.test_review_pages import click, press, sign_in


@pytest.fixture(scope="module")
def served(serve, tmp_path_factory):
    emails = [
        *numbered(52, "gas", text="<b>Gas</b> is at a high price", custodian="Ann"),
        *numbered(10, "found", responsive=True, custodian="Ann"),
        mail("other", "The price of lunch", custodian="Bob"),
    ]
    desk = Desk(tmp_path_factory.mktemp("pages"), emails)
    with serve("--matter", desk.path) as server:
        yield desk, server.url
        assert "Traceback" not in server.log()


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    press(page, "Enter")


def test_from_a_query_through_its_hits_and_back(served, page):
    desk, url = served
    sign_in(page, url, "Ann")
    page.goto(f"{url}/review/search?state=undecided&sort=date")
    search(page, "gas w/x price")
    expect(page.locator("#problem mark")).to_have_text("w/x")
    search(page, "gas w/6 pri*")
    expect(page.locator("#total")).to_have_text("52 emails")
    expect(page.locator("#reading")).to_contain_text("within 6 words of a word that starts with")
    expect(page.locator("#hits li").first.locator("mark")).to_have_text(["Gas", "price"])
    assert page.locator("#hits b").count() == 0
    page.get_by_label("A name for this search").fill("Gas prices")
    click(page, "button", "Save the search")

    with page.expect_navigation():
        page.locator("#MS0000050").click()
    expect(page.locator("#email .text mark")).to_have_text(["Gas", "price"])
    page.keyboard.type("ff")
    expect(page.locator("mark[style*=solid]")).to_have_text("price")
    press(page, "n")
    press(page, "j")
    expect(page.locator("#hit")).to_have_text("Hit 51 of 52")
    press(page, "b")
    expect(page.locator("#MS0000051")).to_be_focused()
    press(page, "Enter")
    press(page, "k")
    assert (
        desk.email(page.locator("#email").get_attribute("data-control-number"))["responsive"]
        is False
    )

    click(page, "link", re.compile("^Search$"))
    click(page, "link", "Gas prices")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the list").click()
    assert len(rows(download.value.path().read_bytes())) == 51


def test_the_term_report_and_the_scope(served, page):
    desk, url = served
    sign_in(page, url, "Ann")
    page.goto(f"{url}/review/terms")
    listed = {"name": "terms.txt", "mimeType": "text/plain", "buffer": b"price\nlunch\nzebra"}
    page.locator("[name=file]").set_input_files(listed)
    click(page, "button", "Count the hits")
    expect(page.locator("#terms > tbody > tr > td")).to_have_text(["53", "52", "1", "0", "0", "0"])
    expect(page.locator("#no-hits")).to_contain_text("Line 3: zebra")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    assert rows(download.value.path().read_bytes())[1]["Bob: hits"] == "1"

    click(page, "link", re.compile("^Setup$"))
    click(page, "link", re.compile("^Scope$"))
    page.get_by_role("checkbox", name="Ann").check()
    page.get_by_label("Time zone").select_option("America/Chicago")
    click(page, "button", "See what it leaves out")
    expect(page.get_by_role("row", name="Left out by the custodians")).to_contain_text("1")
    assert desk.get("scope")["scope"] is None
    click(page, "button", "Set the scope")
    expect(page.locator("#scope")).to_contain_text("mail held by Ann")
    assert desk.get("scope")["timezone"] == "America/Chicago"


def retype(page, label, number):
    """In Firefox, Playwright's `fill` adds to what a number field holds."""
    page.get_by_label(label).clear()
    page.get_by_label(label).fill(number)


def test_a_sample_is_drawn_as_typed_and_its_last_code_can_be_corrected(served, page):
    desk, url = served
    sign_in(page, url, "Ann")
    page.goto(f"{url}/review/progress")
    expect(page.locator("#guidance")).to_contain_text("Keep reading")
    expect(page.locator("#guidance")).not_to_contain_text("p =")
    retype(page, "Target recall", "75")
    click(page, "button", "Set the target")
    click(page, "link", re.compile("^Validation$"))
    expect(page.get_by_label("Target recall")).to_have_value("0.75")
    retype(page, "Target recall", "0.7")
    retype(page, "Sample size", "2")
    click(page, "button", "Draw the sample")
    expect(page.locator("main")).to_contain_text("70%")
    desk.decide("found0", "bob", responsive=False)
    click(page, "button", "Draw the sample of 2")
    expect(page.locator("#notice")).to_contain_text("The figures have changed")
    assert desk.get("validation")["validations"] == []
    click(page, "button", "Draw the sample of 2")
    click(page, "link", "Code the sample")

    for key in "nnur":
        press(page, key)
    assert desk.get("validation")["validations"][0]["recall"] is None
    click(page, "button", "Finish the sample")
    [attempt] = desk.get("validation")["validations"]
    assert [attempt[name] for name in ("target", "size", "responsive")] == [0.7, 2, 1]
    expect(page.get_by_label("Target recall")).to_have_value("0.7")
    click(page, "link", "Progress", within="Main")
    expect(page.locator("#guidance")).to_have_class("notice bad")
    expect(page.locator("#guidance")).to_contain_text("did not show its 70% target")

    click(page, "link", re.compile("^Validation$"))
    retype(page, "Decisions to check", "1")
    click(page, "button", "Start a second look")
    click(page, "link", "Code the sample")
    for key in "nn":
        press(page, key)
    click(page, "button", "Finish the sample")
    expect(page.locator("#second-look")).to_contain_text("mixed in, it overturned 1")
    expect(page.locator(".overturned a")).to_have_count(1)
