"""Reading what a model answers to the researcher, however loosely it keeps to the form."""

import re

from msgspec import Struct

LONGEST_QUERY = 200
_LONGEST_LINE = 1200
_QUOTES = '"“”„«»「」'
_DRESSING = f" \t*_`,[]{_QUOTES}"


class Finding(Struct, frozen=True):
    fact: str
    quotation: str


def tagged(answer: str, *tags: str) -> list[tuple[str, str]]:
    """Each `TAG: words`, also as a list item, in bold or as JSON, with its tag in capitals."""
    names = "|".join(tags)
    # In the middle of a line, a tag is in capitals or is a key: "vector search: a guide" holds none.
    start = rf'(?:^[\W\d_]*|"(?=\w+")|\b(?=(?-i:{names.upper()})))'
    tag = rf'{start}({names})(?: ?\d+)?[*_"]*[ \t]*[:：]'
    found = []
    for line in answer.splitlines():
        _, *pieces = re.split(tag, line[: 10 * _LONGEST_LINE], flags=re.IGNORECASE)
        for name, words in zip(pieces[::2], pieces[1::2], strict=True):
            if words := words.strip(f"{_DRESSING}{{}}|")[:_LONGEST_LINE]:
                found.append((name.upper(), words))
    return found


def queries(answer: str) -> list[str]:
    return list(dict.fromkeys(words[:LONGEST_QUERY] for _, words in tagged(answer, "search")))


def listed_queries(answer: str) -> list[str]:
    """From an answer that has no tags: its list items, or the strings of its JSON."""
    items = re.findall(r'^[ \t]*(?:[-*•]|\d+[.)])\s+(.+)|[\[,]\s*"([^"\n]+)"(?!\s*:)', answer, re.MULTILINE)
    words = ((item or string).strip(_DRESSING)[:LONGEST_QUERY] for item, string in items)
    return list(dict.fromkeys(filter(None, words)))


def numbers(answer: str) -> list[int]:
    """Of the links that it wants read. An address that it writes itself counts for nothing."""
    lists = (re.match(r"[\d\s,\[\]]*", words) for _, words in tagged(answer, "read"))
    return [int(each) for found in lists if found for each in re.findall(r"\d{1,4}", found[0])]


def findings(answer: str) -> list[Finding]:
    found, fact = [], ""
    for tag, words in tagged(answer, "fact", "quote"):
        if tag == "QUOTE":
            found.append(Finding(fact, words))
        fact = words if tag == "FACT" else ""
    return found


def says_nothing(answer: str) -> bool:
    return bool(re.match(r"\W*nothing\b", answer, re.IGNORECASE))
