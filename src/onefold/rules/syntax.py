"""Parse rules and key recipes into trees that remember where each piece stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from onefold.errors import SpecError, suggest

LONGEST_TEXT = 100_000
DEEPEST = 50
GRAMMAR = r"""
rules: (rule | otherwise)*
rule: (MATCH | MAYBE | NEVER) [text] "when"i any
otherwise: "otherwise"i (NAME MATCH)
?any: all ("or"i all)*
?all: negation ("and"i negation)*
?negation: "not"i negation -> not | comparison
?comparison: sum (COMPARE sum)?
?sum: product | sum (PLUS | MINUS) product -> arithmetic
?product: atom | product TIMES atom -> arithmetic
?atom: number | text | name | call | "(" any ")" | MINUS atom -> minus
call: NAME "(" _argument ("," _argument)* ")"
_argument: any | weighted
weighted: any ":" number
name: [SIDE] (NAME | QUOTED)
number: NUMBER
text: TEXT
MATCH: "match"i
MAYBE: "maybe"i
NEVER: "never"i
SIDE.2: /[ab]\./
NAME: /[^\W\d]\w*/
QUOTED: /`(?:[^`\n]|``)+`/
TEXT: /"[^"\n]*"|'[^'\n]*'/
NUMBER: /[0-9]+(?:\.[0-9]+)?|\.[0-9]+/
COMPARE: /<=|>=|!=|<>|==|=|<|>/
PLUS: "+"
MINUS: "-"
TIMES: /[*\/]/
%ignore /\s+|#[^\n]*/
"""
KEYWORDS = ("match", "maybe", "never", "when", "and", "or", "not", "otherwise")
SHAPE = 'A rule reads: match "its name" when same(last_name) and edits(first_name) <= 1'
STRAY = {
    **dict.fromkeys("\"'`", "Close the quotation on the same line."),
    **dict.fromkeys("“”‘’", 'Use straight quotation marks: ".'),
    "&": "Write `and`.",
    "|": "Write `or`.",
    "!": "Write `not`, or `!=`.",
    ".": "The two rows are a and b, as in a.city. Put a header with a dot in backticks.",
}


@dataclass(frozen=True)
class Source:
    """A text to parse, and what to call it in an error."""

    text: str
    title: str

    def error(self, start: int, end: int, message: str) -> SpecError:
        begin = self.text.rfind("\n", 0, start) + 1
        number = self.text.count("\n", 0, start) + 1
        skipped = max(start - begin - 70, 0)
        line = self.text[begin + skipped :].split("\n", 1)[0][:140]
        shown = "".join(letter if letter.isprintable() else " " for letter in line).rstrip()
        column = start - begin - skipped
        marks = "^" * max(min(end - start, len(shown) - column), 1)
        message = "".join(letter if letter.isprintable() else " " for letter in message)
        return SpecError(f"{self.title}, line {number}: {message}\n    {shown}\n    {' ' * column}{marks}")


@dataclass(frozen=True)
class Node:
    """`kind` is a name in the grammar; `word` is the node's outcome, operator, function, name or literal."""

    kind: str
    word: str = ""
    children: tuple["Node", ...] = ()
    side: str | None = None
    place: tuple[Source, int, int] = field(default=(Source("", ""), 0, 0), compare=False, repr=False)

    def error(self, message: str) -> SpecError:
        source, start, end = self.place
        return source.error(start, end, message)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(GRAMMAR, parser="lalr", lexer="basic", start=["rules", "any"], propagate_positions=True)


@lru_cache(maxsize=256)
def parse(text: str, title: str, start: str = "any") -> Node:
    """The tree of one expression, or with `start="rules"` of a whole rules file."""
    from lark import UnexpectedCharacters, UnexpectedToken

    source = Source(text, title)
    if len(text) > LONGEST_TEXT:
        raise SpecError(f"{title}: the text has {len(text):,} characters. Shorten it to {LONGEST_TEXT:,}.")
    if broken := re.search("[\ud800-\udfff]", text):
        raise source.error(*broken.span(), "this is not a character. Save the text as UTF-8.")
    try:
        return _node(_parser().parse(text, start=start), source, 0)
    except UnexpectedCharacters as stray:
        fix = STRAY.get(stray.char, "Remove it, or put a header that holds it in backticks.")
        at = stray.pos_in_stream or 0
        raise source.error(at, at + 1, f"unexpected {stray.char!r}. {fix}") from None
    except UnexpectedToken as fault:
        raise _unexpected(fault, source) from None


def _unexpected(fault: Any, source: Source) -> SpecError:
    token, expected = fault.token, fault.interactive_parser.accepts()
    keywords = [word for word in KEYWORDS if word.upper() in expected]
    spelling = suggest(token.lower(), keywords)
    if token.type == "NAME" and spelling.startswith("Did"):
        fix = spelling
    elif "NUMBER" in expected:
        fix = "A condition, a column or a value must come here."
        fix += f" For a column of that name, write `{token}`." * (token.lower() in KEYWORDS)
    elif token.type == "COMPARE":
        fix = "Join two comparisons with `and`."
    elif "RPAR" in expected:
        fix = 'Close the bracket with ")". A header with spaces goes in backticks.'
    elif token.type == "RPAR":
        fix = "Remove it, or add its opening bracket."
    elif "AND" in expected:
        fix = "Join conditions with `and` or `or`. A header with spaces goes in backticks."
    else:
        fix = SHAPE
    if token.type == "$END":
        end = token.end_pos or 0
        return source.error(end, end + 1, f"the text ends too soon. {fix}")
    return source.error(token.start_pos, token.end_pos, f'unexpected "{token[:40]}". {fix}')


def _node(tree: Any, source: Source, depth: int) -> Node:
    place = (source, getattr(tree.meta, "start_pos", 0), getattr(tree.meta, "end_pos", 0))
    if depth > DEEPEST:
        raise source.error(*place[1:], f"this is nested over {DEEPEST} deep. Split it into several rules.")
    tokens: list[Any] = [child for child in tree.children if isinstance(child, str)]
    branches = [child for child in tree.children if child is not None and not isinstance(child, str)]
    side = tokens.pop(0)[0] if tokens and tokens[0].type == "SIDE" else None
    word = str(tokens[0]) if tokens else ""
    if tokens and tokens[0].type in ("TEXT", "QUOTED"):
        word = word[1:-1].replace("``", "`") if tokens[0].type == "QUOTED" else word[1:-1]
    elif tree.data != "name":
        word = {"==": "=", "<>": "!="}.get(word, word.lower())
    if tree.data == "call":
        place = (source, tokens[0].start_pos, tree.meta.end_pos)
    return Node(str(tree.data), word, tuple(_node(one, source, depth + 1) for one in branches), side, place)


def quoted(name: str) -> str:
    """A column's name as it stands in a rule.

    >>> quoted("zip"), quoted("Last Name")
    ('zip', '`Last Name`')
    """
    plain = name.isascii() and name.isidentifier() and name.lower() not in KEYWORDS
    return name if plain else f"`{name.replace('`', '``')}`"
