"""The part of a message that the owner is telling Limpet: no pasted code, logs or quotations, no secrets."""

import re

from limpet.memory.claims import sentences
from limpet.vault.keys import HIDDEN

READ_CHARACTERS = 20_000
LONGEST_SENTENCE = 600

_FENCED = re.compile(r"(```|~~~).*?(\1|\Z)", re.DOTALL)
_PASTED_LINE = re.compile(
    r"""^(?:\s{2,}(?![\s*-])|\t|\s*[>$#<{}\[@]|\s*/[/*]
    |\s*(?:def|class|import|from|return|const|let|var|export)\s.*[=(:.]
    |\d{4}-\d\d-\d\d[T\ ]\d\d:|\d\d:\d\d:\d\d|(?:DEBUG|INFO|WARN|WARNING|ERROR|Traceback)\b
    |\w+(?:Error|Exception):)
    |[;{}]\s*$|\w\([^()\n]*\):?\s*$""",
    re.VERBOSE,
)
# What follows "Answer this email:" is somebody else's, however much it says "I".
_HANDING_OVER = re.compile(
    r"\b(?:(?:this|these|following|here(?: is|['’]s)|his|her|their)\b[^:.\n]{0,40}"
    r"\b(?:e?-?mail|message|letter|text|post|review|story|article|bio|transcript)s?"
    r"|wrote|writes|says|translate|proofread|rewrite|summari[sz]e)\b[^:.\n]{0,40}:\s",
    re.IGNORECASE,
)
_SECRET = re.compile(
    r"""pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pass|pwd|pw|pin|cvv|ssn|otp|auth|bearer|cookie|sig)(?![a-z])
    |secret(?!ar)|token(?!s\b|i[sz])|credential|signature=|[_?&-]key\b|\bkey\s*[=:]|senha|contraseña|密码|パスワード
    |(?:api|access|private|licen[cs]e|ssh|recovery)[ _-]?(?:key|code)|[?&](?:code|session\w*|sid)=
    |://[^/\s]*@|\b(?:sk|pk|rk|gh[pousr]|xox[a-z]|hf|glpat)[_-][\w-]{12,}
    |\bAKIA[A-Z0-9]{12}|\b(?:\d[ -]?){15,19}\b""",
    re.IGNORECASE | re.VERBOSE,
)
_RANDOM_RUN = re.compile(r"[A-Za-z0-9]{20,}")


def holds_secret(text: str) -> bool:
    is_random = any(not run.isalpha() for run in _RANDOM_RUN.findall(text))
    return is_random or HIDDEN in text or bool(_SECRET.search(text))


def prose(text: str) -> list[str]:
    """Its sentences."""
    own = _HANDING_OVER.split(_FENCED.sub("\n", text[:READ_CHARACTERS]), maxsplit=1)[0]
    return [
        sentence.strip().lstrip("-*• ")
        for line in own.splitlines()
        if not _PASTED_LINE.search(line)
        for sentence in sentences(line)
        if sentence.strip() and len(sentence) <= LONGEST_SENTENCE and not holds_secret(sentence)
    ]
