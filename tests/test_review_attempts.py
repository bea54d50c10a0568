"""What repeated validations may claim, and what follows a failure."""

import re
from itertools import pairwise

import pytest

from review.storage import requests
from review.storage.matter import open_matter
from tests.matters import Desk, mail, numbered


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path, numbered(20, "found", responsive=True) + numbered(8, "left"))


def passes(desk):
    desk.post("validation")
    desk.code_sample()
    desk.add([mail(f"late{len(desk.get('validation')['validations'])}")])


def fails(desk):
    desk.post("validation", size=1, target=0.99)
    desk.code_sample()


def is_abandoned_unseen(desk):
    desk.post("validation")
    desk.post("validation/abandon")


def is_abandoned_once_served(desk):
    desk.post("validation")
    desk.next()
    desk.post("validation/abandon")


def is_abandoned_once_opened(desk):
    desk.post("validation")
    desk.email("left0")
    desk.post("validation/abandon")


@pytest.mark.parametrize(
    ("earlier", "confidence"),
    [
        ([passes, is_abandoned_unseen], 95),
        ([is_abandoned_once_opened], 90),
        ([fails, is_abandoned_once_served, passes], 85),
    ],
)
def test_the_confidence_holds_over_every_attempt(desk, earlier, confidence):
    for attempt in earlier:
        attempt(desk)
    assert desk.get("validation/plan")["confidence"] == confidence / 100
    desk.post("validation", target=0.8)
    desk.code_sample()
    assert f"at least 100% with {confidence}% confidence" in desk.get("validation")["claim"]
    report = desk.export(parts=["report"])["methods.html"].decode()
    assert f"with {confidence}% confidence" in report
    assert "until it passes" not in report


def test_reviewers_are_warned_off_reading_after_a_pass_but_not_after_a_failure(desk):
    fails(desk)
    assert "validation</a> stands" not in desk.ask("GET", "/review/emails/found0").text
    desk.post("validation", target=0.8)
    desk.code_sample()
    assert "validation</a> stands" in desk.ask("GET", "/review/emails/found0").text


def test_an_abandoned_draw_leaves_a_pass_standing_and_the_target_is_kept(desk):
    desk.post("validation", target=0.7, size=5)
    desk.code_sample()
    assert desk.get("validation/plan")["target"] == 0.7
    desk.post("validation")
    desk.decide(desk.next()["id"], responsive=False)
    claim = desk.post("validation/abandon")["claim"]
    assert "which meets the 70% target" in claim
    assert "1 later sample was abandoned" in claim
    assert "The validation has passed" in desk.ask("GET", "/review/progress").text
    assert desk.ask("PUT", "/v1/review/validation/target", json={"target": 80}).status_code == 422


def test_after_a_failure_the_earlier_reading_no_longer_says_to_validate(tmp_path):
    desk = Desk(tmp_path, numbered(20, "found", responsive=True) + numbered(24, "left"))

    def guidance():
        page = desk.ask("GET", "/review/progress").text
        assert "p =" not in page
        return re.search(r'id="guidance" class="([^"]*)">([^<]*)', page).groups()

    for _ in range(11):
        desk.decide(desk.next()["id"], responsive=False)
    assert guidance()[0] == "notice good"
    desk.post("validation", size=1)
    desk.code_sample({f"left{number}" for number in range(24)})
    assert guidance()[0] == "notice bad"
    desk.decide(desk.next()["id"], responsive=False)
    tone, words = guidance()
    assert (tone, desk.get("status")["guidance"]["time_to_validate"]) == ("notice warn", False)
    assert "probably" not in words


def test_a_held_last_code_can_be_corrected_until_the_result_is_asked_for(desk, mailsift):
    desk.post("validation", size=1)
    desk.post("validation/finish", expect=409)
    name = desk.next()["id"]
    desk.decide(name, responsive=False, hold=True)
    desk.decide(name, responsive=True, hold=True)
    assert desk.get("validation")["validations"][0]["state"] == "open"
    assert "held 1 responsive" in mailsift("review", "validate", desk.path, check=True).stdout


def test_a_second_look_reports_the_responsive_emails_that_it_overturned(tmp_path):
    desk = Desk(tmp_path, [mail("yes", responsive=True), mail("no", responsive=False)])
    desk.post("validation/second-look", size=1)
    desk.code_sample()
    [look] = desk.get("validation")["second_looks"]
    assert (look["overturned"], look["responsive_overturned_emails"]) == (0, ["MS0000001"])
    page = desk.ask("GET", "/review/validation").text
    assert "Of the 1 responsive email mixed in, it overturned 1" in page
    assert 'href="/review/emails/MS0000001"' in page
    assert desk.email("yes")["responsive"] is True
    desk.post("validation/second-look", size=1)
    assert desk.get("validation")["second_looks"][0]["responsive_overturned_emails"] == []


def test_the_version_does_not_tell_how_a_sampled_email_was_coded(desk):
    with open_matter(desk.path) as matter:
        requests.replace(matter, "lead", {1: "Bids", 2: "Outages"})
    desk.post("validation")
    versions = [desk.email("found0")["version"]]
    for coding in [{"responsive": False}, {"requests": [1, 2], "tags": ["hot"]}, None]:
        if coding:
            desk.decide(desk.next()["id"], **coding)
        else:
            desk.post("undo")
        versions.append(desk.email("found0")["version"])
    assert len({later - earlier for earlier, later in pairwise(versions)}) == 1
    desk.code_sample()
    assert b"padding" not in desk.export(waive_privilege=True)["audit-log.csv"]
