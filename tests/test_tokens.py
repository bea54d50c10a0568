import math
import pickle
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.bundle import load_model
from models.tokens import Tokeniser, highlight
from models.vocabulary import Vocabulary
from sources.record import Email

PIECES = [
    "bid",
    "Bids",
    "the",
    "x",
    "42",
    "271828",
    "NP15",
    "Zürich",
    "電力市場",
    "ставка",
    "a" * 70,
]
PIECES += [
    "sixteenletterword",
    "sixteenletterwords",
    " ",
    "\n",
    ", ",
    "'",
    "\0",
    "\u00a0",
    "\ud800",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=30).map("".join)


def terms(text, classic=False):
    tokeniser = Tokeniser(classic)
    return [term.decode() for term in map(tokeniser.term, tokeniser.words(text)) if term]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Scheduling the BIDS, at 10:30", ["schedul", "the", "bid", "at"]),
        ("deal 271828 at NP15", ["deal", "271828", "at", "np15"]),
        ("ZÜRICH Zu\u0308rich", ["zürich", "zürich"]),
        ("Ставка «принята»", ["ставка", "принята"]),
        ("電力市場", ["電力", "力市", "市場"]),
        ("बिजली बाज़ार", ["बिजली", "बाज़ार"]),
        ("kick\u200bback ｂｉｄ con\u00adtract", ["kickback", "bid", "contract"]),
        ("“firm”—price\u00a0cap", ["firm", "price", "cap"]),
    ],
)
def test_words_of_any_script_are_kept(text, expected):
    assert terms(text) == expected


def test_classic_follows_the_published_recipe():
    assert terms("We don't RE-SCHEDULE the bids, OK?", classic=True) == ["dont", "reschedul", "bid"]


@given(st.lists(texts, min_size=1, max_size=5), st.booleans())
def test_bags_match_a_plain_count(batch, classic):
    tokeniser = Tokeniser(classic)
    vocabulary = Vocabulary(tokeniser, growing=True)
    for _ in range(2):  # The second time, words come from the memo.
        bags = vocabulary.bags(batch)
        names = list(vocabulary.columns)
        for row, text in enumerate(batch):
            found = [tokeniser.term(word) for word in tokeniser.words(text)]
            expected = {
                term: n if classic else (1 + math.log(n)) * (1 + 400 / (200 + found.index(term)))
                for term, n in Counter(filter(None, found)).items()
            }
            entries = range(bags.starts[row], bags.starts[row + 1])
            actual = {names[bags.columns[entry]]: bags.values[entry] for entry in entries}
            assert actual == pytest.approx(expected, rel=1e-5)


def test_more_words_than_the_memo_holds_keep_their_columns():
    words = [f"w{number}x" for number in range(250_000)]
    vocabulary = Vocabulary(Tokeniser(), [word.encode() for word in words])
    halves = [" ".join(words[::2]), " ".join(words[1::2])]
    for copy in vocabulary, vocabulary, pickle.loads(pickle.dumps(vocabulary)):
        assert copy.bags(halves).columns.tolist() == [*range(0, 250_000, 2), *range(1, 250_000, 2)]


@given(texts, st.lists(texts, max_size=3))
def test_highlighting_changes_no_text(text, wanted):
    assert "".join(piece for piece, _ in highlight(text, wanted)) == text


def test_every_form_of_a_term_is_highlighted():
    text = "Bids, forbid, “bidding” and 電力市場 in Zürich’s ZÜRICH"
    marked = [piece for piece, hit in highlight(text, ["bid", "力市", "zürich"]) if hit]
    assert marked == ["Bids", "bidding", "力市", "Zürich", "ZÜRICH"]


@given(st.lists(texts, min_size=2, max_size=4))
def test_an_email_has_the_same_result_alone_as_in_a_batch(saved_model, batch):
    emails = [Email("id", f"{text} energy bids" * (n % 2) + text) for n, text in enumerate(batch)]
    limits = saved_model.limits()
    alone = [saved_model.score([email], limits, explain=True)[0] for email in emails]
    assert saved_model.score(emails, limits, explain=True) == alone


@pytest.fixture(scope="module")
def saved_model():
    return load_model(Path(__file__).parent / "saved" / "bundle-1")
