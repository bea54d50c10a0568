"""Turns the text of a query into a tree, or says where it cannot.

Proximity binds tightest, then OR, then AND and NOT: `gas bid OR offer` needs “gas”.
"""

import re
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from review.search.query import (
    LONGEST,
    AllOf,
    AnyOf,
    Near,
    Node,
    Not,
    Phrase,
    Query,
    QueryError,
    walk,
)
from review.search.term_parsing import FIELDS, parse_term
from sources.errors import InputError
from sources.text.charsets import valid

DEEPEST = 30
FARTHEST = 10_000

_END = r'(?![^\s()"“”„«»])'
_GRAMMAR = rf"""
?start: either | all
all: (either | all) (AND? plain_either | AND? excluded)
excluded: NOT either
either: unary (OR unary)* -> any
plain_either: near (OR unary)* -> any
?unary: near | NOT unary -> negation
?near: atom | near NEAR atom -> proximity
?atom: WORD | QUOTED | OPEN start CLOSE -> group | FIELD atom -> field | MINUS atom -> negation

NEAR.4: /(not\s+)?(w|pre)?\/[0-9]+{_END}/i
AND.3: /and{_END}/i
OR.3: /or{_END}/i
NOT.3: /not{_END}/i
FIELD.2: /[a-z]+:(?!\/\/)/i
MINUS.2: /[-\u2013\u2212](?=[^\s)])/
QUOTED: /["“”„«][^"“”„«»]*["“”»]/
WORD: /[^\s()"“”„«»]+/
OPEN: "("
CLOSE: ")"
%ignore /\s+/
"""

# In `date:2001-05-03 to 2001-05-09`, the second day would be taken for words to look for.
_SPACED_RANGE = re.compile(
    r"(?:(?<=\.\.)\s+|\s+(?:\.\.|to|through|until)\s*)[0-9]{4}[-0-9]*", re.IGNORECASE
)

Branch = Tree[Token] | Token


def parse(text: str) -> Query:
    if len(text) > LONGEST:
        raise InputError(f"A search may have {LONGEST:,} characters.")
    text = valid(text)
    try:
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        at = error.pos_in_stream or 0
        raise QueryError(text, at, len(text), "this quotation mark is never closed") from None
    except UnexpectedToken as error:
        raise _unexpected(text, error.token) from None
    builder = _Builder(text)
    root = builder.node(tree, None, 0)
    return Query(text, root, builder.unbracketed_or, builder.side_by_side)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", propagate_positions=True)


def _unexpected(text: str, token: Token) -> QueryError:
    tokens = list(_parser().lex(text[: len(text) if token.type == "$END" else token.start_pos]))
    opened: list[Token] = []
    for each in tokens:
        if each.type == "OPEN":
            opened.append(each)
        elif each.type == "CLOSE":
            opened.pop()
    if token.type == "CLOSE" and not opened:
        return _at(text, token, "this bracket closes none")
    if token.type != "$END":
        quote = " To search for this word, put it in quotes" * token.isalpha()
        return _at(text, token, f"a term must come before this.{quote}".removesuffix("."))
    if not tokens:
        return QueryError(text, 0, 0, "it has no term")
    if tokens[-1].type in ("WORD", "QUOTED", "CLOSE"):
        return _at(text, opened[-1], "this bracket is never closed")
    quote = " To search for this word, put it in quotes" * tokens[-1].isalpha()
    return _at(text, tokens[-1], f"a term must follow this.{quote}".removesuffix("."))


def _at(text: str, branch: Branch, problem: str) -> QueryError:
    place = branch if isinstance(branch, Token) else branch.meta
    return QueryError(text, place.start_pos or 0, place.end_pos or 0, problem)


class _Builder:
    def __init__(self, text: str) -> None:
        self._text = text
        self.unbracketed_or: int | None = None
        self.side_by_side = False

    def node(self, branch: Branch, field: str | None, depth: int) -> Node:
        if isinstance(branch, Token):
            quoted = branch.type == "QUOTED"
            if field == "date" and (rest := _SPACED_RANGE.match(self._text, branch.end_pos or 0)):
                problem = "write a range with no spaces, as in date:2001-05-03..2001-05-09"
                raise QueryError(self._text, branch.start_pos or 0, rest.end(), problem)
            try:
                return parse_term(branch[1:-1] if quoted else str(branch), field, quoted)
            except ValueError as error:
                raise _at(self._text, branch, str(error)) from None
        parts = branch.children
        if branch.data == "all":
            return self._all(branch, field, depth)
        if branch.data == "any":
            either = tuple(self.node(each, field, depth) for each in parts[::2])
            if _is(parts[0], "negation"):
                self._note_or(branch)
            return AnyOf(either) if len(either) > 1 else either[0]
        if depth >= DEEPEST:
            raise _at(self._text, branch, f"terms may be nested {DEEPEST} deep")
        if branch.data == "proximity":
            return self._near(parts, field, depth + 1)
        if branch.data == "field":
            field = self._field(parts[0], field)
        inner = self.node(parts[1], field, depth + 1)
        return Not(inner) if branch.data in ("negation", "excluded") else inner

    def _all(self, branch: Branch, field: str | None, depth: int) -> Node:
        # The parser nests a chain to the left, and a long one would overflow the stack.
        chain: list[Branch] = []
        while isinstance(branch, Tree) and branch.data == "all":
            branch, *joined = branch.children
            chain.append(joined[-1])
            self.side_by_side |= len(joined) == 1 and not _is(joined[0], "excluded")
        chain = [branch, *reversed(chain)]
        for each in chain:
            assert isinstance(each, Tree)
            self._note_or(each.children[1] if each.data == "excluded" else each)
        return AllOf(tuple(self.node(each, field, depth) for each in chain))

    def _note_or(self, either: Branch) -> None:
        if self.unbracketed_or is None and isinstance(either, Tree) and len(either.children) > 1:
            operator = either.children[1]
            assert isinstance(operator, Token)
            self.unbracketed_or = operator.start_pos

    def _near(self, parts: list[Branch], field: str | None, depth: int) -> Node:
        left, operator, right = parts
        name, _, digits = str(operator).lower().rpartition("/")
        if not 1 <= int(digits) <= FARTHEST:
            raise _at(self._text, operator, f"a distance is from 1 to {FARTHEST:,} words")
        sides = []
        for side in (left, right):
            sides.append(node := self.node(side, field, depth))
            if not _has_places(node):
                problem = f"each side of {operator} is a word, a phrase or a bracket of ORs"
                raise _at(self._text, side, problem)
        near = Near(sides[0], sides[1], int(digits), "pre" in name, "not" in name)
        if len({each.field == "note" for each in walk(near) if isinstance(each, Phrase)}) > 1:
            raise _at(self._text, operator, "a note is near no word of the email itself")
        return near

    def _field(self, token: Branch, outer: str | None) -> str:
        name = str(token).lower().removesuffix(":")
        if name not in FIELDS:
            problem = (
                f"the fields are {', '.join(FIELDS)}. To search for this text, put it in quotes"
            )
            raise _at(self._text, token, problem)
        if outer not in (None, name):
            raise _at(self._text, token, f"this stands inside another field, {outer}")
        return name


def _is(branch: Branch, rule: str) -> bool:
    return isinstance(branch, Tree) and branch.data == rule


def _has_places(node: Node) -> bool:
    if isinstance(node, AnyOf):
        return all(map(_has_places, node.parts))
    return isinstance(node, Phrase | Near)
