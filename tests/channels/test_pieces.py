import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from limpet.channels.platform import utf8_bytes, utf16_units
from limpet.channels.platforms.telegram import Html
from limpet.channels.registry import CHAT_APPS, chat_app
from limpet.channels.text.markup import Markdown, Markup
from limpet.channels.text.pieces import pieces
from tests.fakes.chat_apps.telegram import Html as TelegramsParser

BITS = [
    "**",
    "*",
    "_",
    "`",
    "\n```\n",
    "~~",
    "\n",
    "\n\n",
    "\n> ",
    "\n- ",
    "\n1. ",
    "\n# ",
    "|",
    "\n|-|-|\n",
    " ",
]
BITS += ["<", "&", "<b>", "[a](https://b.c/d)", "![e](f)", "\\", "🐚", "潮", "word", "x" * 150, "&#10;"]
BITS += [
    "!",
    "[",
    "]",
    "(",
    ")",
    "](https://b.c)",
    "https://b.c/",
    "@",
    "at ",
    "img ",
    "&lt;",
    "\r",
    "\t",
    "    ",
]
markdown = st.lists(st.sampled_from(BITS) | st.text(max_size=2), max_size=60).map("".join)


def formatted(text, length=2000, markup=None):
    return [each.formatted for each in pieces(text, markup or Markdown(), length)]


@given(markdown, st.sampled_from([len, utf16_units, utf8_bytes]), st.sampled_from(CHAT_APPS))
def test_every_piece_fits_and_no_word_is_lost(text, measure, app):
    markup = app.load().markup
    cut = pieces(text, markup, 120, measure)
    whole = pieces(text, markup, 10**6)
    assert all(0 < measure(form) <= 120 for each in cut for form in (each.formatted, each.plain))
    kept = [re.findall("[x🐚潮]", "".join(each.plain for each in made)) for made in (cut, whole)]
    assert kept[0] == kept[1]


@given(markdown)
def test_telegram_takes_every_piece(text):
    assert all(TelegramsParser(each).text.strip() for each in formatted(text, 120, Html()))


@given(markdown, st.sampled_from(["feishu", "dingtalk", "wecom"]))
def test_no_piece_holds_a_live_tag_or_an_image(text, name):
    for each in formatted(text, 120, chat_app(name).load().markup):
        assert not re.search(r"<(@|at\b|img\b)", each, re.IGNORECASE)
        assert "<img" not in MarkdownIt("js-default").render(each)


@given(markdown)
def test_in_slack_only_links_have_angle_brackets(text):
    for each in pieces(text, chat_app("slack").load().markup, 120):
        assert not re.search(r"<(?!https?://|mailto:)", each.formatted + each.plain)


@given(markdown)
def test_no_word_of_the_source_is_dropped(text):
    text = re.sub(r"(```+|~~~+|\]\().*", "", text)  # A block's language or a link's title may go.
    assert "".join(each.plain for each in pieces(text, Markup(), 120)).count("潮") == text.count("潮")


@pytest.mark.reported("chat app")
def test_each_piece_of_a_long_block_has_its_own_fence():
    cut = formatted(f"```python\n{'x' * 10_000}\n```")
    assert all(each.startswith("```python\n") and each.endswith("\n```") for each in cut)
    assert sum(each.count("x") for each in cut) == 10_000


def test_a_cut_prefers_a_paragraph_then_a_space_and_spares_an_emoji():
    assert formatted("a\n" * 8 + "\nb\nc\nd", 20) == ["a\n" * 7 + "a", "b\nc\nd"]
    assert formatted("**high tide at noon**", 18) == ["**high tide at** ", "**noon**"]
    family = "👨\u200d👩\u200d👧"
    assert {each.replace(family, "") for each in formatted(family * 20, 23)} == {""}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a_b_c 1 < 2 **open", r"a\_b\_c 1 \< 2 \*\*open"),
        ("https://a.b/c_d_e", "https://a.b/c_d_e"),
        ("# Tides\n3. x\n   - y", "**Tides**\n\n3. x\n   • y"),
        ("![chart](https://a.b/c)", "chart (https://a.b/c)"),
        ("[me](tg://user?id=1)", "me (tg://user?id=1)"),
        ("|a|潮|\n|-|-|\n|long|1|", "```\na     潮\n----  --\nlong  1\n```"),
        (f"|a|b|\n|-|-|\n|1|{'x' * 50}|", f"**a:** 1\n**b:** {'x' * 50}"),
        ("[1]: https://a.b/c", r"\[1\]: https://a.b/c"),
        ("|a|b|\n|-|-|\n|`x | y`|z|", r"\|a\|b\|" "\n" r"\|-\|-\|" "\n" r"\|`x | y`\|z\|"),
        ("````\n```\n````", "```\n``\u200b`\n```"),
    ],
)
def test_markdown_is_written_as_chat_apps_read_it(text, expected):
    assert formatted(text) == [expected]


def test_deep_nesting_and_nothing_at_all_are_no_trouble():
    assert formatted("> " * 30 + "deep", markup=Markup()) == ["> deep"]
    assert "deep" in formatted("*a " * 2000 + "deep" + " b*" * 2000, 10**5)[0]
    assert "deep" in formatted("> " * 300 + "deep")[0]
    assert formatted(" \n") == []
