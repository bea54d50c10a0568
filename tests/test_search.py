"""The search language, its hits, saved searches and the term report."""

import html
import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review.ranking import ranker, start
from review.search import hits
from review.search.query import QueryError
from review.search.selection import Selection
from review.storage import log
from review.storage.matter import open_matter
from sources.options import ReadOptions
from sources.reader import read_emails
from sources.record import Attachment
from tests.mail_samples import untar
from tests.matters import Desk, mail, mime, rows


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    sheets = (Attachment("prices.txt", "clearing price"), Attachment("cap.txt", "cap lifted"))
    april = datetime(2024, 4, 30, 23, 59, tzinfo=UTC)
    emails = [
        mail("a", "The day-ahead bid is in", custodian="West Desk", attachments=sheets),
        mail("b", "Bids ahead of the day, and lunch at the café", custodian="Plant", date=april),
        mail("c", "明日の入札について: not a bid", date=None, to=("Ann B <x.b@example.com>",)),
    ]
    desk = Desk(tmp_path_factory.mktemp("search"), emails)
    desk.decide("a", note="Ask the trader about this")
    desk.decide("b", note="Ask nobody")
    desk.post("undo")
    with open_matter(desk.path) as matter, matter.writing():
        action = log.begin(matter, "ann", "direct")
        action.code(1, "tag", "hot doc")
        action.code(2, "request", "3")
    return desk


@pytest.mark.parametrize(
    ("text", "filters", "expected"),
    [
        ("bid", {}, "ac"),
        ("bid!", {}, "abc"),
        ("“day ahead”", {}, "a"),
        ("day ahead", {}, "ab"),
        ("CAFE", {}, "b"),
        ("入札", {}, "c"),
        ("ahead clearing OR lunch", {}, "ab"),
        ("ahead -lunch", {}, "a"),
        ('"not"', {}, "c"),
        ('"price cap" OR "in clearing" OR price W/9 lifted OR filename:"txt cap"', {}, ""),
        ("b@example.com", {}, "bc"),
        ("anyone:b@example.com", {}, "b"),
        ("to:X*@example.com", {}, "c"),
        ('to:"ann b"', {}, "c"),
        ('to:"B, Annie <x.b@example.com>"', {}, "c"),
        ("MS0000003", {}, "c"),
        ("ms0000003 OR id:a", {}, "ac"),
        ("note:(ask W/2 trade*)", {}, "a"),
        ("note:nobody", {}, ""),
        ('tag:"Hot Doc"', {}, "a"),
        ("tag:hot", {}, ""),
        ("NOT tag:* request:3", {}, "b"),
        ("custodian:desk", {}, "a"),
        ("date:2024-04-30", {}, "b"),
        ("date:..2024-03", {}, "a"),
        ("date:2024..", {}, "ab"),
        ("bid*", {"custodian": "Plant"}, "b"),
        ("", {"since": "2024-04-01", "until": "2024-04-30"}, "b"),
    ],
)
def test_what_a_query_finds(desk, text, filters, expected):
    assert "".join(desk.found(text, **filters)) == expected


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("(gas OR power", "character 1, “(”: this bracket is never closed"),
        ("gas) OR power", "character 4, “)”: this bracket closes none"),
        ('gas "price cap', 'character 5, “"price cap”: this quotation mark is never closed'),
        ("gas AND", "character 5, “AND”: a term must follow"),
        ("gas OR or power", "character 8, “or”: a term must come before"),
        ("gas w/s price", "character 5, “w/s”: proximity is written"),
        ("gas W/0 price", "character 5, “W/0”: a distance is from 1"),
        ("(gas AND oil) W/5 price", "character 1, “(gas AND oil)”: each side"),
        ("gas sender:ann", "character 5, “sender:”: the fields are"),
        ("date:05/03/2001", "character 6, “05/03/2001”: write dates with the year first"),
        ("date:2001-02-30..", "the calendar has no 2001-02-30"),
        ("date:2001-05-03.. 2001-05-09", "character 6, “2001-05-03.. 2001-05-09”: write a range"),
        ("date:2001-05-03 ..2001-05-09", "write a range with no spaces"),
        ("date:2001 TO 2002", "write a range with no spaces"),
        ("gas p/5 price", "character 5, “p/5”: proximity is written"),
        ("gas w\\5 price", "proximity is written"),
        ("gas andnot price", "the operators are"),
        ("gas & power", "character 5, “&”: a term needs a letter"),
        ("ap%ple", "no fuzzy"),
        ("(" * 40 + "gas" + ")" * 40, "nested 30 deep"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_place(desk, text, said):
    reply = desk.ask("GET", "/v1/review/search", params={"q": text})
    assert reply.status_code == 422
    assert said in reply.json()["detail"]


SYNTAX = ["OR", "AND", "NOT", "w/2", "bid", "date:", "to:", "note:", "bates:", "2024", "a@b", ".."]


@given(
    st.lists(st.sampled_from([*SYNTAX, *"    \"'*?~!-^:+(){},\0“"]) | st.text(max_size=2)).map(
        "".join
    )
)
def test_any_text_is_either_searched_or_refused(desk, text):
    with open_matter(desk.path) as matter:
        try:
            assert set(hits.find(matter, Selection(text)).numbers) <= {1, 2, 3}
        except QueryError as error:
            assert "".join(error.parts) == text


def test_a_reply_says_how_the_query_was_read_and_what_it_left_out(desk):
    found = desk.get("search", q='bid~ not pre/3 "price cap*" AND subject:x OR *ead')
    assert found["reading"] == (
        "Emails with any form of “bid” somewhere not at most 3 words before the phrase "
        "“price cap*”, and (with “x” in the subject, or with a word that ends with “ead”)."
    )
    assert "add brackets" in found["cautions"][0]
    assert desk.get("search", q="custodian:nobody")["cautions"] == [
        "No email has the custodian “nobody”."
    ]
    assert desk.get("search", q="bid", since="2020-01-01")["undated"] == 1
    assert desk.get("search", q="bid date:2020..")["undated"] == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gas but not price", "but not"),
        ("gas within 5 of price", "within 5"),
        ("gas/5 price", "gas/5"),
        ("gas +5 price", "+5"),
        ('"gas w/5 price"', "w/5"),
        ('"but not gas" NOT PRE/5 price W/2 24/7', None),
    ],
)
def test_words_that_may_have_been_meant_as_an_operator_are_pointed_out(desk, text, words):
    cautions = desk.get("search", q=text)["cautions"]
    assert [f"“{words}” is searched for as words" in each for each in cautions] == [True] * bool(
        words
    )
    if words:
        assert cautions[0] in desk.post("terms", terms=[text])["terms"][0]["caution"]


def test_matches_among_the_people_and_file_names_are_marked_beside_counsel(tmp_path):
    to = (*(f"p{n}@example.com" for n in range(6)), "al@law.example", "pat.o'neil@example.com")
    sent = mail("kay", "Rates", to=to, attachments=(Attachment("rates.txt", "Pipes"),))
    desk = Desk(tmp_path, [sent], lawyers=["al@law.example"])
    q = "from:kay to:pat.o\u2019neil@example.com filename:rates"
    assert desk.found(q) == ["kay"]
    page = desk.ask("GET", "/review/emails/kay", params={"q": q}).text
    headers = page[page.index('<dl class="headers">') : page.index("</dl>")]
    marks = re.findall("<mark>(.*?)</mark>", html.unescape(headers))
    assert marks == ["kay", "al", "law", "pat.o'neil@example.com", "rates"]
    assert "must match whole" in desk.get("search", q="from:kay@example")["cautions"][0]


def test_hits_quote_their_matches_wildcards_too(desk):
    [hit] = desk.get("search", q="*ead W/1 bid AND clear*")["emails"]
    assert [
        (each["where"], [each["text"][start:end] for start, end in each["marks"]])
        for each in hit["passages"]
    ] == [("Body", ["ahead", "bid"]), ("prices.txt", ["clearing"])]


def test_hits_are_sorted_saved_and_downloaded(desk):
    def order(sort):
        found = desk.get("search", q="bid*", sort=sort)["emails"]
        return "".join(each["control_number"][-1] for each in found)

    assert (order("date"), order("newest")) == ("123", "213")
    assert "not ranked" in desk.get("search", sort="likelihood")["cautions"][0]
    with open_matter(desk.path) as matter:
        start.set_words(matter, "ann", search="lunch W/3 caf*")
        ranker.rank_once(matter)
    assert order("likelihood")[0] == "2"
    desk.post("searches", name="Bids", q="bid*", sort="newest")
    desk.post("searches", expect=409, name="bids", q="lunch")
    desk.post("searches", expect=422, name="Broken", q="(lunch")
    [saved] = desk.get("searches")
    listed = rows(desk.ask("GET", "/v1/review/search/download", params=saved["search"]).content)
    assert [(row["id"], row["custodians"], row["date"][:10]) for row in listed] == [
        ("b", "Plant", "2024-04-30"),
        ("a", "West Desk", "2024-03-01"),
        ("c", "", ""),
    ]
    assert desk.post("searches/remove", name="Bids") == []


def test_a_starting_search_is_checked_but_an_old_one_still_works(tmp_path):
    desk = Desk(tmp_path, [mail("a", "Soup at noon"), mail("b", "Re: the megawatt bid")])
    assert desk.ask("PUT", "/v1/review/setup", json={"search": "re: (bid"}).status_code == 422
    with open_matter(desk.path) as matter:
        matter.set("search", "re: (bid")
        ranker.rank_once(matter)
    assert desk.ask("PUT", "/v1/review/setup", json={"search": "re: (bid"}).status_code == 200
    assert desk.next()["id"] == "b"


def test_wildcards_see_new_mail_and_an_id_need_not_be_a_query(tmp_path):
    desk = Desk(tmp_path, [mail("a", "A rebid")])
    assert desk.found("*bid") == ["a"]
    desk.add([replace(mail("b", "An underbid"), id="re: (1")])
    assert desk.found("*bid") == ["a", "re: (1"]
    assert desk.found("re: (1") == ["re: (1"]


def test_the_term_report(desk, mailsift, tmp_path):
    terms, out = tmp_path / "terms.txt", tmp_path / "report.csv"
    terms.write_bytes("bid*\r\n\r\nday ahead\r\n-café\r\nzebra\r\n".encode("utf-16"))
    done = mailsift("review", "terms", desk.path, terms, "--out", out, check=True)
    assert "Line 5 hits nothing: zebra" in done.stderr
    assert "dtSearch would read them as a phrase" in done.stdout
    assert [(row["term"], row["hits"], row["Plant: hits"]) for row in rows(out.read_bytes())] == [
        ("bid*", "3", "1"),
        ("day ahead", "2", "1"),
        ("'-café", "2", "0"),
        ("zebra", "0", "0"),
    ]
    for line in ("1. bid", "2,bid", "• bid", "bid\t37"):
        assert "Line 1" in desk.post("terms", expect=422, terms=[line])["detail"]
    cell, repeat = desk.post("terms", terms=['"""day ahead"""', "day-ahead"])["terms"]
    assert (cell["hits"], repeat["caution"][:17]) == (1, "It repeats line 1")
    report = desk.post("terms", terms=["bid", "ahead"])
    assert [(each["hits"], each["unique"]) for each in report["terms"]] == [(2, 1), (2, 1)]
    assert report["terms"][1]["custodians"] == {
        "Plant": {"hits": 1, "unique": 1},
        "West Desk": {"hits": 1, "unique": 0},
        "(no custodian)": {"hits": 0, "unique": 0},
    }
    mixed = ["bid", "a AND b OR c", "a W/2 b OR c", "price cap OR cap", "a OR b NOT c", "(a"]
    refusal = desk.post("terms", expect=422, terms=mixed)["detail"]
    assert [line[:6] for line in refusal.splitlines()] == ["Line 2", "Line 4", "Line 5", "Line 6"]


def test_a_bates_number_finds_the_email_with_that_page(mailsift, tmp_path):
    long = mail("long", "A line.\n" * 150, responsive=True)
    desk = Desk(tmp_path, [long, mail("short", responsive=True), mail("kept")])
    options = ("--out", tmp_path / "out", "--prefix", "ABC", "--waive-privilege")
    mailsift("review", "produce", desk.path, *options, check=True)
    assert desk.found("bates:abc0000002") == desk.found("bates:ABC1") == ["long"]
    assert desk.found("bates:ABC0000001..ABC0000099") == desk.found("bates:A*") == ["long", "short"]
    assert desk.found("NOT bates:* OR bates:XYZ0000001") == ["kept"]


def test_counts_on_real_mail(data, tmp_path):
    custodians = ("arora-h", "donoho-l", "williams-w3", "zufferli-j")
    corpus = data / "corpora" / "enron_maildir.tar.xz"
    untar(corpus, tmp_path, lambda name: name.split("/")[1] in custodians)
    desk = Desk(tmp_path, read_emails([tmp_path / "maildir"], ReadOptions(originals=True)))
    counts = {
        "california NOT gas": 97,
        "(caiso AND bid) OR (ferc AND tariff)": 30,
        "gas w/5 price": 22,
        "from:lindy.donoho@enron.com": 219,
    }
    assert {text: desk.get("search", q=text)["total"] for text in counts} == counts


def test_no_query_tells_how_an_email_of_the_open_sample_was_coded(tmp_path):
    desk = Desk(tmp_path, [mail("yes", responsive=True), mail("no", responsive=False)])
    desk.decide("yes", note="plainly responsive")
    desk.post("validation/second-look", size=1)
    for query in ("body", "note:plainly", "NOT note:plainly", "yes", "id:yes"):
        found = desk.get("search", q=query, outside=True)
        assert (found["total"], found["outside_scope"], found["undated"]) == (0, 0, 0)
    report = desk.post("terms", terms=["body", "note:plainly", "NOT note:plainly"])
    assert [each["hits"] for each in report["terms"]] == [2, 0, 2]
    assert desk.ask("PUT", "/v1/review/scope", json={"terms": ["id:yes"]}).status_code == 409


def test_a_field_of_people_finds_the_names_that_only_an_x_header_has(tmp_path):
    headers = {"X-From": "Phillip K Allen", "X-To": "Tim Belden <tb@example.com>"}
    original = mime("Bids", "See below.", **headers, **{"Reply-To": "Kay Mann <k@example.com>"})
    desk = Desk(tmp_path, [mail("a", original=original), mail("b", "Ask Phillip Allen.")])
    for text in ["from:allen", "from:(phil* W/2 allen)", "anyone:belden", "to:tb@example.com"]:
        assert desk.found(text) == ["a"], text
    for text in ["to:allen", "from:belden", "from:tb@example.com", "anyone:mann"]:
        assert desk.found(text) == [], text
    assert desk.found("NOT from:allen") == ["b"]
    [passage] = desk.get("search", q="from:allen")["emails"][0]["passages"]
    assert (passage["where"], passage["text"]) == ("X-From", "Phillip K Allen")


def test_a_note_is_still_found_once_its_decision_is_undone(tmp_path):
    desk = Desk(tmp_path, [mail("a")])
    desk.decide("a", responsive=True, note="Ask the trader")
    desk.post("undo")
    assert desk.found("note:trader") == ["a"]
