"""Standard wording: the disclaimers and courtesies that say nothing about a matter."""

import re

from review.storage.folding import words

STOCK = frozenset(
    words(
        """
        a about above accept accepted acceptance access accordingly action add addition additional
        address addressed addressee addressees advice advise advised affiliate affiliates after
        agent agreement all also alter am an and another any anyone anything applicable are
        arising as asap assistance at attach attached attachment attachments attorney author
        authorised authorized avoid avoiding aware based basis be because been before being
        belonging believe below best binding both but by call can cannot cell check checked
        circular client code comments communication communications company completeness compliance
        computer concerns confidential confidentiality consent consider constitute constitutes
        contact contain contained containing contains content contents contract convenience
        cooperation copied copies copy copying cordially corp corporation could create damage data
        day dear delete deleted deliver delivering delivery destroy destroyed direct disclaimer
        disclose disclosed disclosing disclosure discuss disseminate dissemination distribute
        distributed distributing distribution do doctrine document documents does e earliest
        electronic else email emails employee enclosed enforceable ensure entity environment erase
        error errors estoppel evidence except exclusive exclusively exempt express expressed
        expressly fax federal feel file files find firm following for forward forwarded forwarding
        free from further fyi get give guarantee guaranteed has have having hearing hello help her
        hereby herein hereto hesitate hi him his however i if immediately important imposed in inc
        including individual individuals inform information intend intended internal internet into
        irs is it its kind kindly know law laws legal legally let letter liability like limited
        look loss mail make manner material materials matter may me message messages might mistake
        must my name named nature necessarily need neither no non nor not note notice notified
        notify notifying number of offer office on once one only opinions or original other others
        otherwise our out owned party penalties permanently permitted person personal persons
        phone please present print printing prior private privilege privileged privileges product
        prohibited promptly property proprietary protected protection purpose purposes question
        questions read reader reading receipt receive received receiving recipient recipients
        regarding regards relevant reliance relied rely remove reply replying represent reproduce
        reproduction request required responsibility responsible restricted retain retransmission
        return revenue review s secure see send sender sending sent shall should sincerely so sole
        solely strictly subject such system take taken taking tax telephone than thank thanks that
        the their them then there thereof these they this those to transmission transmittal
        transmitted unauthorised unauthorized under unintended unlawful unless upon us use used
        very via views virus viruses waive waived waiver warning we were what when where whether
        which who whom will wish with within without work would writing written you your yours
        """
    )
)

LONGEST = 120
"""The most words that are taken for a footer."""
CONTACT = re.compile(r"\d{3}\W{1,2}\d{4}\b|\+\d[\d ()-]{7}|\w@\w|www\.|https?:|\b[A-Z]{2},? +\d{5}")
PARAGRAPH = re.compile(r"\n[ \t>]*\n")

_RULE = re.compile(r"(?m)^[ \t>]*([*_=~-]{5,}|--)[ \t]*$")
_CUE = re.compile(
    r"intended (recipient|addressee)|(not|named) (the |an |a )?(named )?addressee"
    r"|intended (only|solely|exclusively)|(sole|exclusive|only for the|solely for the) use"
    r"|received? (this|it)\b.{0,40}(in error|by mistake)|(notify|contact|advise|inform) the sender"
    r"|strictly (prohibited|forbidden)|unauthori[sz]ed (use|review|disclosure|access|copying)"
    r"|exempt from disclosure|(delete|destroy) (all|any) copies|circular 230"
    r"|(delete|destroy) (it|this|the)( \w+){0,3} from your"
    r"|\b(message|mail|email|communication|transmission|attachments?|information)\b.{0,100}"
    r"\b(may|might) (also )?(contain|include|constitute|be)\b.{0,60}(confidential|privileged)"
    r"|^(\w+ ){0,4}(this|the information|the contents?) .{0,30}"
    r"(message|mail|email|communication|transmission)\b.{0,80}"
    r"\b(is|are|contains?)\b.{0,40}(confidential|privileged)"
    r"|confidentiality (notice|note|statement)|accepts? no (liability|responsibility)"
    r"|consider the environment|(free (of|from)|scanned for|checked for) (computer )?viruses"
    r"|not necessarily (represent|reflect|those)|binding and enforceable contract"
    r"|information may be contained|(reached you|sent to you|got (it|this)) (in error|by \w+)"
    r"|(not|t) (meant|intended) for you|misdirected|(unless|if) you are (not )?the addressee"
    r"|(individual|entity|organi[sz]ation|person)s? (named above|to wh\w+ it is addressed)"
    r"|\b(message|mail|email|communication)\b.{0,40}\bmay be (subject to|protected|covered)"
    r".{0,40}(privilege|work product)"
)
NOTICE = re.compile(
    r"(?i)registered\s+(office:|in\s+england)|authori[sz]ed\s+and\s+regulated\s+by"
    r"|richtige\s+adressat|pas\s+(le\s+)?destinataire|no\s+(es|sea)\s+el\s+destinatario"
)
"""A company's particulars, or a disclaimer in another language, whose words are not stock."""
_HINTS = (
    *("intended", "addressee", "confidential", "prohibited", "sender", "error"),
    *("virus", "liability", "unauthori", "copies", "environment", "necessarily", "circular"),
    *("binding", "disclosure", "system", "privilege", "misdirected", "named above", "accident"),
)
_SENTENCE = re.compile(r"(?<=[a-z)]{4}[.!?])\s+(?=[^a-z])|(?<=[A-Z]{4}[.!?])\s+|[*_=-]{5,}")
_STOCK_SHARE = 0.8
_LONGEST_SENTENCE = 150


def without(text: str) -> str:
    """The text without the footer at its end, which would make all short mail look alike."""
    if (footer := ruled_off(text)) and CONTACT.search(footer):
        text = text[: -len(footer)]
    start = max(0, len(text) - 20 * LONGEST)
    if not may_hold_disclaimer(ending := text[start:]):
        return text
    pieces = (each for paragraph in PARAGRAPH.split(ending) for each in sentences(paragraph))
    kept = (
        each for each in pieces if not (may_hold_disclaimer(each) and is_disclaimer(words(each)))
    )
    return text[:start] + " ".join(kept)


def ruled_off(text: str) -> str:
    """The last words of a text, if they stand beneath a line."""
    for rule in _RULE.finditer(text, max(0, len(text) - 10 * LONGEST)):
        if 0 < len(words(footer := text[rule.end() :])) <= LONGEST:
            return footer
    return ""


def may_hold_disclaimer(text: str) -> bool:
    return any(map(text.lower().__contains__, _HINTS))


def sentences(paragraph: str) -> list[str]:
    """Between them they hold every word of the paragraph."""
    return _SENTENCE.split(paragraph)


def is_disclaimer(sentence: list[str]) -> bool:
    """It must use next to no words but the usual ones, so that no advice can pass for one."""
    return (
        len(sentence) <= _LONGEST_SENTENCE
        and sum(word in STOCK for word in sentence) >= _STOCK_SHARE * len(sentence)
        and has_cue(sentence)
    )


def has_cue(said: list[str]) -> bool:
    return bool(_CUE.search(" ".join(said[:_LONGEST_SENTENCE])))
