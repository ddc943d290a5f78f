"""Written text as it would be said: no markup, addresses or code, and figures the way people read them."""

import calendar
import html
import re
import unicodedata
from collections.abc import Callable

_MONTHS = "|".join(calendar.month_name[1:])
_SHORT_MONTHS = {name[:3]: name for name in calendar.month_name[1:]} | {"Sept": "September"}
_SHORT_DAYS = {name[:3]: name for name in calendar.day_name} | {"Tues": "Tuesday", "Thurs": "Thursday"}
_SHORT_MONTH = "|".join(_SHORT_MONTHS)
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
    "¥": ("yen", "yen", "sen", "sen"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_UNITS = {
    "km/h": "kilometres an hour",
    "mph": "miles an hour",
    "km": "kilometres",
    "cm": "centimetres",
    "mm": "millimetres",
    "kg": "kilograms",
    "ms": "milliseconds",
    "min": "minutes",
    "KB": "kilobytes",
    "MB": "megabytes",
    "GB": "gigabytes",
    "TB": "terabytes",
    "°C": "degrees Celsius",
    "°F": "degrees Fahrenheit",
    "°": "degrees",
    "%": "percent",
}
_FRACTIONS = {2: "half", 3: "third", 4: "quarter", 8: "eighth", 16: "sixteenth"}
_SCORES = (5, 10, 20, 100)

FORMULA = re.compile(
    r"\$\$(.+?)\$\$|\\\((.+?)\\\)|\\\[(.+?)\\\]"
    r"|(?<!\w)\$([^\s$\d][^$]*|\d[^$]*[\\^=][^$]*)(?<!\s)\$(?!\d)"
)
"""LaTeX. Two prices in one sentence are not."""


def _money(match: re.Match[str]) -> str:
    one, many, small, smalls = _CURRENCIES[match["sign"]]
    whole, fraction, scale = match["whole"], match["fraction"] or "", match["scale"]
    if scale or len(fraction) > 2:
        size = f" {_SCALES.get(scale.lower(), scale.strip())}" if scale else ""
        return f"{whole}{fraction and '.'}{fraction}{size} {many}"
    cents = int(fraction.ljust(2, "0"))
    pieces = [f"{whole} {one if whole == '1' else many}"] if whole != "0" or not cents else []
    return " and ".join(pieces + [f"{cents} {small if cents == 1 else smalls}"] * bool(cents))


def _ordinal(day: str) -> str:
    number = int(day)
    return f"{number}{'th' if number // 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _slashed_date(match: re.Match[str]) -> str:
    """Countries differ on which comes first, so the month is named only where it is certain."""
    month, day = sorted((int(match[1]), int(match[2])))
    if 0 < month <= 12 and (day > 12 or day == month):
        return f"{calendar.month_name[month]} {day}, {match[3]}"
    return f"{int(match[1])}, {int(match[2])}, {match[3]}"


def _unit(match: re.Match[str]) -> str:
    name = _UNITS[match[2]]
    return f"{match[1]} " + (re.sub(r"s\b", "", name, count=1) if match[1] == "1" else name)


def _pair(first: str, second: str, round_word: str) -> str:
    """As years and times are read: 19 99, 9 oh 5."""
    rest = round_word if second == "00" else f"oh {second[1]}" if second[0] == "0" else second
    return f"{int(first)} {rest}".strip()


def _time(match: re.Match[str]) -> str:
    hour, minute, half = int(match[1]), match[2] or "00", (match[3] or "").upper()
    if not half and not 0 < hour <= 12:
        hour, half = hour % 12 or 12, "P" if hour else "A"
    return _pair(str(hour), minute, "" if half else "o'clock") + (half and f" {half}M")


def _slashed_pair(match: re.Match[str]) -> str:
    """A fraction or a score. Anything else, such as a date or 24/7, is its two numbers."""
    above, below, whole = int(match["above"]), int(match["below"]), match["whole"]
    before = match["on"] or (f"{whole} " if whole else "")
    if not match["on"] and below in _FRACTIONS and 0 < above < below:
        one = "an" if below == 8 else "a"
        parts = f"{above} {_FRACTIONS[below]}s" if above > 1 else f"{one} {_FRACTIONS[below]}"
        return f"{whole} and {parts}" if whole else parts
    is_score = not match["on"] and below in _SCORES and above <= below
    return f"{before}{above}{' out of' * is_score} {below}"


def _formula(match: re.Match[str]) -> str:
    """A letter or a short sum is said."""
    inner = "".join(filter(None, match.groups()))
    return inner if re.fullmatch(r"[A-Za-z\d .,=+/-]{1,20}", inner) else "the formula shown"


def _inline_code(match: re.Match[str]) -> str:
    """A name is said; a command is not."""
    return match[1] if re.fullmatch(r"[\w./~-]{1,60}", match[1]) else "the code shown"


_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"!?\[([^\[\]]*)\]\([^\s()]*(?:\([^\s()]*\))?[^()]*\)", r"\1"),
    (r"^\s*\[[^\]]+\]: \S+\s*$|<!--.*?-->|(?<=[^\W\d]\])\[[\w -]*\]", ""),
    (r"\[\^?\d+\]|\[[ xX]\]|</?[a-zA-Z][\w-]*(?:\s[^<>]*)?/?>", " "),
    (r"`+([^`]+)`+", _inline_code),
    (FORMULA.pattern, _formula),
    (r"\b[A-Z]:(?:\\[\w.-]+)*\\(?=\w)", ""),
    (r"(?:\\[a-zA-Z]{2,}(?:[_^]?\{[^{}]*\})*)+", "the formula shown"),
    (r"(?<=\w)\^([23])\b", lambda m: " squared" if m[1] == "2" else " cubed"),
    (r"(?<=\w)\^(?=-?\w)", " to the power "),
    (r"\b(?:file://|mailto:)", ""),
    (r"\b(?:[a-z]{2,9}://|www\.|(?=localhost:\d))(?:www\.)?([\w.-]*\w)(?:\S*[\w/=])?", r"a link to \1"),
    (r"\b(\w+\.[a-z]{2,6})/\S*[\w/=]", r"\1"),
    (
        r"(?<![\w/])(?:~|\.|\w+)?(?:/[\w.-]+)*/([\w-]+\.[a-z]\w{0,4})\b|(?<![\w/])~?(?:/[\w.-]+)+/([\w-]+)",
        r"\1\2",
    ),
    (r"^\s*(?:(?:#+|>+|[-*+•]|\d{1,2}[.)])\s+)+", ""),
    (r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)T?", lambda m: f"{calendar.month_name[int(m[2])]} {m[3]}, {m[1]} "),
    (r"(?<=\d:\d\d:\d\d)(?:\.\d+)?(?:(Z)\b|[+-]\d\d:\d\d(?![:\d]))", lambda m: " UTC" if m[1] else ""),
    (r"(?<![\w/])([0-3]?\d)/([0-3]?\d)/(\d{4})(?![\w/])", _slashed_date),
    (r" ?[¼½¾⅓⅔⅛]", lambda m: " " + unicodedata.normalize("NFKD", m[0][-1]).replace("\u2044", "/")),
    (
        r"(?P<on>\b(?:[Oo]n|[Dd]ue|until|[A-Z][a-z]+day,?) )?(?<![\w/.$£€])"
        r"(?:(?P<whole>\d{1,2}) )?(?P<above>\d{1,3})/(?P<below>\d{1,3})(?![\w/]|\.\d)",
        _slashed_pair,
    ),
    (
        rf"\b({_SHORT_MONTH})\.?(?= \d)|(?<=\d )({_SHORT_MONTH})\b",
        lambda m: _SHORT_MONTHS[m[1] or m[2]],
    ),
    (rf"\b({'|'.join(_SHORT_DAYS)})\.?(?=,? (?:\d\d? )?(?:{_MONTHS})\b)", lambda m: _SHORT_DAYS[m[1]]),
    (
        rf"\b({_MONTHS}) (\d\d?)[–-](\d\d?)\b(?!:)",
        lambda m: f"{m[1]} {_ordinal(m[2])} to {_ordinal(m[3])}",
    ),
    (rf"\b({_MONTHS}) (\d\d?)\b(?!:)", lambda m: f"{m[1]} {_ordinal(m[2])}"),
    (rf"\b(?:[Tt]he )?(?<!:)(\d\d?) ({_MONTHS})\b", lambda m: f"the {_ordinal(m[1])} of {m[2]}"),
    (
        r"(?<![\w-])(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}(?![\w-])",
        lambda m: ", ".join(map(" ".join, re.findall(r"\d+", m[0]))),
    ),
    (r"(?<=\d) ?[-−] ?(?=\$?[\d.,]+ ?=)", " minus "),
    (r"(?<=\d)/(?=(?:hour|day|night|week|month|year|person)\b)", " per "),
    (r"([$£€])(\d{1,4})[–-](\d{1,4})\b(?![.,]\d)", r"\2 to \1\3"),
    (r"([$£€])[-−](?=\d)", r"-\1"),
    (r"(?<=[A-Z])(?=\$\d)", " "),
    (r"(\d(?:%| ?[apAP][mM])) ?[–-] ?(?=\d)", r"\1 to "),
    (r"(?<![\w-])(?!\d{3}-\d{4})(\d[\d:.]{0,4}) ?[–-] ?(?=[$£€]?\d[\d:.]{0,4}(?![\d-]))", r"\1 to "),
    (
        rf"(?P<sign>[{''.join(_CURRENCIES)}]) ?(?P<whole>\d+(?:,\d{{3}})*)(?:\.(?P<fraction>\d+))?"
        r"(?P<scale>(?:[kKmMB]|bn| thousand| [mb]illion| trillion)\b)?",
        _money,
    ),
    (
        r"\b(2[0-3]|[01]?\d)(?=:[0-5]\d(?!\d)| ?[apAP]\.?[mM]\b)(?::(\d\d))?(?::\d\d)?"
        r"(?: ?([apAP])\.?[mM]\b(?:\.(?= [a-z]))?)?",
        _time,
    ),
    (
        rf"\b((?:[Ii]n|since|until|{_MONTHS}|\d+(?:st|nd|rd|th)),? )(1[5-9]|20(?!0))(\d\d)\b(?![,.]\d)",
        lambda m: m[1] + _pair(m[2], m[3], "hundred"),
    ),
    (rf"((?:\d[.,]|\d)?\d) ?({'|'.join(_UNITS)})(?!\w)", _unit),
    (r"(?<![\w)])[-−](?=\d)", "minus "),
    (r"(?<=\d) ?[×*] ?(?=\d)", " times "),
    (r"(?<!~)[~≈] ?(?=\d)", "about "),
    (r"(?<=\w) ([<>]) (?=\d)", lambda m: " less than " if m[1] == "<" else " more than "),
    (r"#(?=\d)", "number "),
    (r"\be\.g\.", "for example"),
    (r"\bi\.e\.", "that is"),
    (r"&", " and "),
    (r" ?(?:->|→) ?", " to "),
    (r" [—–|-] |—", ", "),
    (r"[*~`]+|==+|\$\$+", ""),
    (r"[_#|<>\[\]{}\\^]+", " "),
    (r" +(?=[,.;:!?](?:\s|$))", ""),
]
_COMPILED = [(re.compile(pattern), replacement) for pattern, replacement in _RULES]


def speakable(text: str) -> str:
    """One line or less of Markdown. The result is empty if it has nothing to say."""
    text = html.unescape(text)
    for pattern, replacement in _COMPILED:
        text = pattern.sub(replacement, text)
    text = "".join(
        each for each in " ".join(text.split()) if unicodedata.category(each) not in ("So", "Cc", "Cf")
    )
    return text.replace("\ufe0f", "").strip() if re.search(r"[^\W_]", text) else ""
