"""The service's pages, in a browser."""

from dataclasses import asdict, replace

import pytest
from playwright.sync_api import expect

from models.bundle import load_model, save_model
from reports.formats import figure
from tests.matters import rows
from tests.test_service import BIDS, LUNCH, eml
from tests.waiting import until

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
    page.locator("#mail").get_by_role("button", name="Score").click()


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
    expect(page.locator("#results summary")).to_have_text(["Bids", "Terms", "Lunch"])
    page.get_by_text("Terms", exact=True).click()
    expect(page.locator("#results details[open]")).to_contain_text("Part of it could not be read")

    table = {"name": "many.csv", "mimeType": "text/csv", "buffer": b"words\n" + b"bids\n" * 60}
    page.get_by_text("Describe a table").click()
    page.get_by_label("Column with the text").fill("words")
    page.get_by_label("drop files").set_input_files(table)
    expect(page.locator("#results tbody tr")).to_have_count(60)

    # What describes a table does not apply to pasted text.
    page.get_by_label("Encoding").fill("cp1251")
    paste(page, "Grüße, and the bids")
    expect(page.get_by_role("article").locator(".text")).to_have_text("Grüße, and the bids")


def test_every_result_can_be_sorted_and_downloaded(page, server, downloads):
    def saved():
        whole = (path for path in downloads.iterdir() if path.suffix in ("", ".csv"))
        return b"".join(path.read_bytes() for path in whole)

    sign_in(page, server.url)
    lines = [f"{n},=Ünder {n},{BIDS if n % 3 == 0 else 'Lunch'}\n" for n in range(303)]
    files = {"mail.csv": "id,subject,text\n" + "".join(lines), "broken.csv": 'id,text\n1,"open\n'}
    page.get_by_label("drop files").set_input_files(
        [{"name": n, "mimeType": "text/csv", "buffer": text.encode()} for n, text in files.items()]
    )
    expect(page.get_by_role("heading", level=2)).to_have_text(
        "102 of 304 emails flagged for reading"
    )
    expect(page.locator("#unreadable li")).to_contain_text(["broken.csv"])
    names = page.locator("#results td:nth-child(4)")
    page.get_by_role("button", name="File or id").click()
    assert names.all_inner_texts() == [*map(str, range(303)), "broken.csv"]
    page.get_by_role("button", name="Scores higher than").click()
    assert all(int(name) % 3 == 0 for name in names.all_inner_texts()[:101])
    # Firefox saves a file that a script made, but tells Playwright nothing of it.
    page.get_by_role("link", name="Download CSV").click()
    until(saved)
    table = rows(saved())
    assert (len(table), sum(row["flagged"] == "true" for row in table)) == (304, 102)
    assert table[0]["subject"].startswith("'=Ünder")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_each_check_scores_its_own_mail_and_back_keeps_it(page, server):
    sign_in(page, server.url)
    verdict = page.get_by_role("article")
    paste(page, BIDS)
    expect(verdict).to_contain_text("scores higher than 99% of ordinary mail")
    file = {"name": "lunch.eml", "mimeType": "message/rfc822", "buffer": eml(LUNCH)}
    page.get_by_label("drop files").set_input_files(file)
    expect(verdict).to_contain_text("lunch.eml")
    page.get_by_role("slider").fill("40")
    expect(page.get_by_text("about 40% of ordinary mail is flagged")).to_be_visible()
    expect(verdict).to_contain_text("lunch.eml")
    paste(page, "The schedule")
    expect(verdict).to_contain_text("The schedule")
    page.get_by_label("Email text").fill("The schedule, revised")
    page.get_by_role("link", name="Model report").click()
    page.get_by_role("link", name="API").wait_for()
    page.go_back()
    expect(page.get_by_label("Email text")).to_have_value("The schedule, revised")
    expect(page.get_by_role("slider")).to_have_value("40")
    expect(verdict).to_contain_text("The schedule")


def test_back_returns_to_the_results_of_files(page, server, tmp_path):
    sign_in(page, server.url)
    (file := tmp_path / "lunch.eml").write_bytes(eml(LUNCH))
    page.get_by_label("drop files").set_input_files(file)
    results = page.locator("#verdicts")
    expect(results).to_contain_text("lunch.eml")
    page.get_by_role("link", name="Model report").click()
    page.wait_for_url("**/report")
    page.go_back()
    expect(results).to_contain_text("lunch.eml")
    page.get_by_role("slider").fill("40")
    expect(page.get_by_text("Choose the files again")).to_be_visible()
    expect(results).to_contain_text("lunch.eml")
    page.get_by_label("drop files").set_input_files(file)
    expect(results).to_contain_text("about 40% of ordinary mail is flagged")


def test_addresses_keep_to_https_behind_a_proxy(server):
    headers = {"Authorization": f"Bearer {KEY}", "X-Forwarded-Proto": "https"}
    moved = server.client.get("/report/", headers=headers, follow_redirects=False)
    assert moved.headers["location"].startswith("https://")


def test_the_api_can_be_read_and_tried_with_nothing_from_another_host(page, server):
    sign_in(page, server.url)
    fetched, complaints = [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.set_viewport_size({"width": 375, "height": 700})
    page.get_by_role("link", name="API").click()
    page.get_by_text("Score emails").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"flagged": true')
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert [url for url in fetched if not url.startswith((server.url, "data:"))] == complaints == []


def test_a_typed_limit_is_never_misread(page, server):
    sign_in(page, server.url)
    page.get_by_text("Change the limits").click()
    headers = {"Authorization": f"Bearer {KEY}"}
    reply = server.client.post("/v1/score", json={"emails": [{"text": BIDS}]}, headers=headers)
    score = reply.json()["results"][0]["score"]
    for typed, said in {
        "0,5": "the cut-off of 0.5",
        "80%": "For a percentage, use the slider",
        "1,200": "as a plain number",
        repr(score - 1e-7): ", above the cut-off",
    }.items():
        page.get_by_label("Cut-off").clear()
        page.get_by_label("Cut-off").press_sequentially(typed)
        paste(page, BIDS)
        expect(page.locator("#verdicts")).to_contain_text(said)
    words = page.get_by_text(", above the cut-off").inner_text().split()
    assert float(words[1].rstrip(",")) > float(words[-1]) and words[-1] != figure(score)


def test_the_report_shows_the_limits_in_force_and_all_its_columns(page, serve, bundle, tmp_path):
    model = load_model(bundle)
    card = replace(model.card, request="All <b>bids</b>", invented=True)
    save_model(replace(model, card=card, report=model.report | {"model": asdict(card)}), tmp_path)
    with serve("--model", tmp_path, "--cutoff", -99.5) as server:
        page.set_viewport_size({"width": 375, "height": 700})
        page.goto(server.url)
        expect(page.locator("#request")).to_contain_text("All <b>bids</b>")
        page.get_by_role("link", name="Model report").click()
        page.wait_for_load_state()
    expect(page.locator("#in-force")).to_contain_text("a cut-off of -99.5")
    expect(page.locator("#in-force dd")).to_contain_text(["about 100%"] * 2)
    expect(page.get_by_text("learned from invented mail")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("--")
    assert page.locator("td").evaluate_all(
        "all => all.every(c => c.getBoundingClientRect().right <= 375)"
    )
    expect(page.get_by_role("link", name="Check mail", exact=True)).to_be_visible()
