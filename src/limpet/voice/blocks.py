"""Tells the lines of a reply that are prose from those that are code, a table or a formula."""

import re
from typing import Literal

Kind = Literal["prose", "code", "table", "formula"]

_MARGIN = r"\s*(?:(?:>|[-*+] |\d\d?[.)] )\s*)*"
_OPENING = re.compile(rf"{_MARGIN}(`{{3,}}|~{{3,}}|\$\$|\\\[|\\begin\{{[\w*]+\}}|<(?:pre|script|style)\b)")
_RULE_ROW = re.compile(r"[\s:|]*-[\s:-]*\|[\s:|-]*$")
_TABLE_ROW = re.compile(r"\s*\||[^|]*\|[^|]*\|")
"""A single bar further in is more often a page's title, and hiding that line would hide the answer."""
_CODE = re.compile(
    r"""\s*(?:
        [{}\]] | \)[;,]?$ | \[\s*[{"] | "[^"]*"\s*:             # data
        | \#! | \#include\b | //[ ] | /\* | <[?!](?!--) | @[\w.]+(?:\(|$) | (?:\$|>>>)[ ][a-z./]
        | (?:(?:async|export|pub)[ ])?(?:def|class|function|func|fn|struct)[ ]\w+[ ]?[(:{<]
        | (?:const|let|var|export)[ ][^=]{1,40}= | (?:public|private|static|void|int)[ ].*[({;]
        | import[ ](?:[{*"]|[\w.]+(?:$|[,;]|[ ]as[ ]|[ ]from[ ])) | from[ ][\w.]+[ ]import[ ]
        | (?:for|while|if|elif|else|try|except|finally|with)\b(?!.*\b(?:I|you|your|we|the)\b).*[:{]$
        | [a-z_][\w.]*\((?!s\)) | [A-Z]\w*\.[\w.]+\(             # a call
        | [A-Za-z_][\w.\[\]]*[ ]?[-+:]?=[ ]?(?:["'\[{]|[\w.]{2,}[(\[]) | \w+[_.]\w+[ ]?[-+:]?=
        | [a-z].*[=(].*[;{]$
        | (?:SELECT[ ].*[*,]|SELECT[ ].*FROM|INSERT[ ]INTO|UPDATE[ ]\w+[ ]SET|DELETE[ ]FROM|CREATE[ ]TABLE)
        | (?:sudo|apt|apt-get|brew|pip3?|uv|npm|npx|git|docker|curl|wget|ssh|cd|ls|rm|mkdir|chmod|grep|echo
            |python3?|systemctl|limpet)[ ](?!.*[a-z][.!?]$)
    )""",
    re.VERBOSE,
)
_MORE_CODE = re.compile(r"\s|(?:[a-z_#]|[A-Z_]{2,}\b)(?!.*[a-z][.!?]$)")
_INDENTED = re.compile(r"(?: {4}|\t)(?!\s*(?:[-*+•>]|\d\d?[.)] |[A-Z][a-z']* \w|.*[a-z][.!?]$))")
_UNDECIDED = re.compile(r"\s*(?:[`~{\\]|\$\$|\[[^\]]*\]:|[a-z_](?!.*\w[.!?]\s))|.*\|| {4}|\t")


def may_head_a_table(line: str) -> bool:
    return "|" in _without_spans(line)


class Blocks:
    """It is given each line in order."""

    def __init__(self) -> None:
        self.kind: Kind = "prose"
        """Of the last line."""
        self._closing = ""

    @property
    def is_fenced(self) -> bool:
        return bool(self._closing)

    def is_undecided(self, start: str) -> bool:
        """Whether a line that begins so must be whole before any of it is said."""
        return self.kind == "table" or any(each.match(start) for each in (_UNDECIDED, _OPENING, _CODE))

    def read(self, line: str, *, whole: bool) -> Kind:
        """A line is not `whole` if its start has been said."""
        if self._closing:
            if self._closing in line and (self.kind == "formula" or _closes_code(line, self._closing)):
                self._closing = ""
        elif opening := _OPENING.match(line):
            self._open(opening[1], line[opening.end() :])
        elif line.strip():
            self.kind = self._unfenced(line.rstrip(), whole)
        elif self.kind != "code":
            self.kind = "prose"
        return self.kind

    def _open(self, mark: str, rest: str) -> None:
        closing = mark.replace("\\[", "\\]").replace("\\begin", "\\end").replace("<", "</")
        _, is_closed, after = rest.partition(closing)
        self._closing = "" if is_closed else closing
        self.kind = "prose" if after.strip(" .>\r") else "formula" if mark[0] in "$\\" else "code"

    def _unfenced(self, line: str, whole: bool) -> Kind:
        bare = _without_spans(line)
        if _RULE_ROW.match(line) or (self.kind == "table" and "|" in bare):
            return "table"
        if whole and (_CODE.match(line) or _INDENTED.match(line)):
            return "code"
        if whole and self.kind == "code" and _MORE_CODE.match(line) and not _is_prose_again(line):
            return "code"
        return "table" if _TABLE_ROW.match(bare) else "prose"


def _closes_code(line: str, closing: str) -> bool:
    return closing.startswith("<") or line.strip().endswith(closing)


def _is_prose_again(line: str) -> bool:
    return bool(re.match(r"#+ [A-Z]|\s*(?:[-*+>] |\d\d?[.)] |[A-Z][a-z']* \w)", line))


def _without_spans(line: str) -> str:
    """Bars inside code and formulas are not a table's."""
    return re.sub(r"`[^`]*`|\$[^\d\s$][^$]*\$|\\\(.*?\\\)", "", line)
