"""Random queries against a count by brute force, which shares no code with the search."""

import random
import re
from datetime import UTC, date, datetime, timedelta

import pytest

from review.search import hits, selection
from review.search.selection import Selection
from review.storage.matter import open_matter
from sources.record import Attachment, Email
from tests.matters import Desk

FORMS = [
    ["bid", "bids", "bidding"],
    ["price", "prices", "priced"],
    ["die", "dying"],
    *([word] for word in ("rebid", "cap", "gas", "and", "woman", "women", "cafe", "7", "the")),
]
WORDS = [word for forms in FORMS for word in forms]
ADDRESSES = ["gas@cap.example", "the.gas@cap.example", "bid@cap.example.org", "women@the.example"]
FIELDS = ["from", "to", "cc", "bcc", "anyone", "subject", "filename", "text"]
START = date(2001, 5, 1)


def random_email(chance, name):
    def text(most):
        words = chance.choices([*WORDS, "Café", "GAS"], k=chance.randint(0, most))
        return "".join(word + chance.choice([" ", " ", ", ", "-", "\n> "]) for word in words)

    def people():
        return tuple(chance.sample(ADDRESSES, chance.randint(0, 2)))

    sent = datetime(2001, 5, 1, tzinfo=UTC) + timedelta(minutes=chance.randrange(14_400))
    return Email(
        *(name, text(14), text(3)),
        sender=chance.choice(ADDRESSES),
        to=people(),
        cc=people(),
        bcc=people(),
        date=sent if chance.random() < 0.9 else None,
        custodian=chance.choice(["Ann", "Bob"]),
        attachments=tuple(Attachment(text(2), text(6)) for _ in range(chance.randint(0, 3))),
    )


def parts(email, field):
    """The stretches of words within which a phrase or a proximity may match."""
    people = {"from": [email.sender], "to": email.to, "cc": email.cc, "bcc": email.bcc}
    texts = {name: [" ".join(each)] for name, each in people.items()}
    texts["subject"] = [email.subject]
    texts["filename"] = [each.name for each in email.attachments]
    texts["text"] = [email.text, *(each.text for each in email.attachments)]
    chosen = texts if field is None else people if field == "anyone" else [field]
    plain = (text.lower().replace("é", "e") for name in chosen for text in texts[name])
    return [re.findall(r"\w+", text) for text in plain]


def random_word(chance):
    """As it is typed, and the words that it stands for."""
    word = chance.choice(WORDS)
    if chance.random() < 0.15:
        return f"{word}~", next(forms for forms in FORMS if word in forms)
    typed = chance.choice(
        [word] * 5 + [f"{word[:2]}*", f"{word}!", f"*{word[-2:]}", "wom?n", "?a?"]
    )
    pattern = re.sub(r"[*!]", ".*", typed.replace("?", "."))
    return typed, [each for each in [*WORDS, "example", "org"] if re.fullmatch(pattern, each)]


def random_side(chance, depth):
    """As it is typed, and a function from a list of words to its matches' first and last words."""
    roll = chance.random()
    if depth and roll < 0.25:
        sides = [random_side(chance, depth - 1) for _ in range(chance.randint(2, 3))]
        typed = " OR ".join(text for text, _ in sides)
        return f"({typed})", lambda words: [span for _, find in sides for span in find(words)]
    if depth and roll < 0.4:
        typed, find = random_proximity(chance, depth - 1)
        return f"({typed})", find
    pieces = [random_word(chance) for _ in range(chance.choice([1, 1, 1, 2, 2, 3]))]
    if len(pieces) == 3 and chance.random() < 0.5:
        pieces[1] = "*", [*WORDS, "example", "org"]
    typed = " ".join(text for text, _ in pieces)

    def find(words):
        return [
            (at, at + len(pieces) - 1)
            for at in range(len(words) - len(pieces) + 1)
            if all(words[at + step] in fits for step, (_, fits) in enumerate(pieces))
        ]

    return f'"{typed}"' if len(pieces) > 1 or typed == "and" else typed, find


def random_proximity(chance, depth):
    (left, lefts), (right, rights) = random_side(chance, depth), random_side(chance, depth)
    reach = chance.choice([1, 1, 2, 3, 5, 40])
    operator = chance.choice(["W", "w", "", "PRE", "NOT W", "not pre"])

    def close(a, b):
        before, after = 1 <= b[0] - a[1] <= reach, 1 <= a[0] - b[1] <= reach
        return before or (after and "pre" not in operator.lower())

    def find(words):
        ours, theirs = lefts(words), rights(words)
        if "not" in operator.lower():
            return [a for a in ours if not any(close(a, b) for b in theirs)]
        return [span for a in ours for b in theirs if close(a, b) for span in (a, b)]

    return f"{left} {operator}/{reach} {right}", find


def random_query(chance, depth=2):
    """As it is typed, and a function that tells whether an email is a hit."""
    roll = chance.random()
    if depth and roll < 0.45:
        (left, first), (right, second) = (random_query(chance, depth - 1) for _ in range(2))
        return chance.choice(
            [
                (f"({left}) AND ({right})", lambda e: first(e) and second(e)),
                (f"({left}) ({right})", lambda e: first(e) and second(e)),
                (f"({left}) or ({right})", lambda e: first(e) or second(e)),
                (f"({left}) NOT ({right})", lambda e: first(e) and not second(e)),
                (f"({left}) and not ({right})", lambda e: first(e) and not second(e)),
                (f"-({left}) OR ({right})", lambda e: not first(e) or second(e)),
                (f"NOT ({left})", lambda e: not first(e)),
            ]
        )
    if roll > 0.95:
        first, last = sorted(START + timedelta(chance.randrange(10)) for _ in range(2))
        return f"date:{first}..{last}", lambda e: bool(e.date) and first <= e.date.date() <= last
    if roll > 0.9:
        address = chance.choice(ADDRESSES)
        return chance.choice(
            [
                (f"from:{address}", lambda e: e.sender == address),
                (f"anyone:{address}", lambda e: address in (e.sender, *e.to, *e.cc, *e.bcc)),
                ("cc:*@cap.example", lambda e: any(a.endswith("@cap.example") for a in e.cc)),
                ("custodian:ann", lambda e: e.custodian == "Ann"),
            ]
        )
    typed, find = chance.choice([random_side, random_proximity, random_proximity])(chance, 1)
    field = chance.choice(FIELDS) if chance.random() < 0.3 else None
    return f"{field}:({typed})" if field else typed, lambda e: any(map(find, parts(e, field)))


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    chance = random.Random(0)
    emails = [random_email(chance, f"e{number}") for number in range(40)]
    with open_matter(Desk(tmp_path_factory.mktemp("counts"), emails).path) as matter:
        assert matter.count() == len(emails)
        yield matter, dict(enumerate(emails, 1))


def test_random_queries_hit_just_what_brute_force_finds(collection):
    matter, emails = collection
    chance, telling = random.Random(1), 0
    for _ in range(600):
        typed, is_hit = random_query(chance)
        expected = [number for number, email in emails.items() if is_hit(email)]
        assert selection.numbers(matter, Selection(typed)) == expected, typed
        telling += 0 < len(expected) < len(emails)
    assert telling > 300, "most queries should hit some of the emails and not all"


def test_every_hit_of_a_proximity_is_quoted_with_a_match_marked(collection):
    matter, emails = collection
    chance = random.Random(2)
    for _ in range(25):
        typed, find = random_proximity(chance, 0)
        for hit in hits.page_of(
            matter, Selection(typed), hits.find(matter, Selection(typed))
        ).emails:
            email = emails[int(hit.control_number[2:])]
            matched = {w[a] for w in parts(email, None) for a, _ in find(w)}
            start, end = hit.passages[0].marks[0]
            marked = hit.passages[0].text[start:end].lower().replace("é", "e")
            assert re.match(r"\w+", marked)[0] in matched, typed
