"""The service's pages, in Chromium."""

import pytest
from playwright.sync_api import expect

from service.scoring.verdicts import SHOWN_EMAILS
from tests.test_service import BIDS, LUNCH, eml

KEY = "correct-horse-battery-staple"
MARKUP = '<img src="/x" onerror="document.title=1"><script>document.title=1</script></textarea>'

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(serve, bundle):
    with serve("--model", bundle, env={"MAILSIFT_API_KEY": KEY}) as running:
        yield running


def sign_in(page, url):
    page.goto(url)
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def paste(page, text):
    page.get_by_label("Email text").fill(text)
    page.get_by_role("button", name="Score").click()


def test_pasted_mail_gets_both_verdicts_and_its_words_marked(page, server):
    sign_in(page, server.url)
    page.get_by_role("button", name="Score").click()
    expect(page.get_by_role("alert")).to_have_text("Paste an email or choose a file first.")
    paste(page, f"{BIDS} {MARKUP}")
    verdict = page.get_by_role("article")
    expect(verdict).to_contain_text("Flagged: a person should read it")
    expect(verdict).to_contain_text("the threshold of")
    expect(verdict.locator(".text")).to_have_text(f"{BIDS} {MARKUP}")
    assert "bids" in verdict.locator(".text mark").all_inner_texts()
    assert verdict.locator("img, script").count() == 0

    page.get_by_text("Change the limits").click()
    page.get_by_label("Cut-off").fill("500")
    page.get_by_label("Threshold").fill("0")
    page.get_by_role("button", name="Score").click()
    expect(verdict).to_contain_text("Not flagged")
    expect(verdict).to_contain_text("not above the cut-off of 500")
    expect(verdict).to_contain_text("Outlier: unusual mail")


def test_dropped_files_are_listed_in_the_order_to_read_them(page, server):
    sign_in(page, server.url)
    files = {
        "lunch.eml": eml(LUNCH, "Lunch"),
        "damaged.eml": eml(LUNCH, "Terms", attachment=b"%PDF-1.4 damaged"),
        "bids.eml": eml(BIDS, "Bids"),
    }
    dropped = page.evaluate_handle(
        """files => {
          const transfer = new DataTransfer();
          for (const [name, text] of files) transfer.items.add(new File([text], name));
          return transfer;
        }""",
        [[name, content.decode()] for name, content in files.items()],
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": dropped})
    expect(page.get_by_role("heading", level=2)).to_have_text("2 of 3 emails flagged for reading")
    expect(page.get_by_role("heading", level=3)).to_have_text(["Bids", "Terms", "Lunch"])
    expect(page.get_by_role("article").nth(1)).to_contain_text("Part of it could not be read")

    table = {"name": "many.csv", "mimeType": "text/csv", "buffer": b"words\n" + b"bids\n" * 60}
    page.get_by_text("Describe a table").click()
    page.get_by_label("Column with the text").fill("words")
    page.get_by_label("drop files").set_input_files(table)
    expect(page.get_by_text(f"Only the first {SHOWN_EMAILS} are shown")).to_be_visible()


def test_without_script_a_pasted_raw_message_is_decoded(browser, server):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        sign_in(page, server.url)
        paste(page, eml(BIDS, MARKUP).decode())
        expect(page.get_by_role("heading", level=3)).to_have_text(MARKUP)
        expect(page.locator(".text")).to_have_text(BIDS)
        expect(page.get_by_label("Email text")).to_contain_text("base64")


def test_pages_break_no_policy_and_load_nothing_from_elsewhere(page, server):
    sign_in(page, f"{server.url}/docs")
    expect(page.get_by_role("heading", level=1)).to_have_text("HTTP API")
    expect(page.get_by_role("row", name="emails[].text").first).to_contain_text("required")
    expect(page.locator("main")).not_to_contain_text("<code>")
    asked, complaints = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    for path in ("/", "/docs", "/report"):
        page.goto(server.url + path)
        expect(page.locator("body")).to_have_css("margin", "0px")
    assert all(url.startswith(f"{server.url}/") for url in asked)
    assert complaints == []


def test_a_wrong_key_and_signing_out_leave_the_form(page, server):
    sign_in(page, server.url)
    page.get_by_role("button", name="Sign out").click()
    page.goto(f"{server.url}/report")
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not recognised")
