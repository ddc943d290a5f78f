import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.tools.web.article import article

URL = "https://shore.example/life/limpets"
MENU = "<nav><a href=/>Home</a> <a href=/about>About us</a></nav>"
STORY = "".join(
    f"<p>On day {day} the limpet grazed at high tide and came back to the same scar on the rock, "
    "as <a href='../study?id=1'>the study</a> had foretold.</p>"
    for day in range(5)
)


def test_the_article_is_found_behind_18_kb_of_css():
    style = f"<style>{'.a{color:red}' * 1400}</style>"
    text = article(
        f"<title>Limpets</title>{style}{MENU}<article>{STORY}</article><footer>Cookies</footer>", URL
    )
    assert text.startswith("# Limpets\n\nOn day 0")
    assert "[the study](https://shore.example/study?id=1)" in text
    assert not any(noise in text for noise in ("color", "About us", "Cookies"))


@pytest.mark.parametrize(
    "markup", ["Open until 5.", "<p>Open until 5.</p>", "<?xml version='1.0'?><p>Open until 5."]
)
def test_a_very_short_page_is_kept(markup):
    assert article(markup, URL) == "Open until 5."


def test_a_list_of_links_is_not_lost_to_the_paragraph_above_it():
    links = "".join(f"<li><a href='/v/{n}'>Release {n}</a>" for n in range(40))
    assert "[Release 39](https://shore.example/v/39)" in article(
        f"{MENU}<div>{STORY}</div><ul>{links}</ul>", URL
    )


def test_links_start_from_the_base_and_only_real_ones_are_kept():
    links = "<a href='a b'>one</a> <a href='javascript:go()'>two</a> <a href='http://['>three</a>"
    text = article(f"<head><base href='/docs/'></head><body><p>{links}</p>", URL)
    assert text == "[one](https://shore.example/docs/a%20b) two three"


def test_a_huge_page_is_given_whole():
    text = article("<table>" + "<tr><td>tide<td>high" * 11_000 + "</table><p>The end", URL)
    assert text.startswith("tide")
    assert text.endswith("high\nThe end")


def test_a_page_that_the_parser_gave_up_on_says_so():
    assert article("<font>a " * 200 + "end", URL).endswith("end")
    assert article("<font>a " * 400 + "end", URL).endswith("too deeply to read.]")


PIECES = [
    "<p>",
    "</p>",
    "<a href=x>",
    "<a href='&#1;\x0b'>",
    "<table>",
    "<td>",
    "<head>",
    "<!--",
    "\0",
    "\ud800",
    "é",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)))
def test_no_markup_makes_it_fail(pieces):
    assert isinstance(article("".join(pieces), URL).encode(), bytes)


def test_prose_and_code_arrive_with_no_backslash_added_or_lost():
    prose, code = r"Put ~2 kg, 3 * 4 [sic] in `tide_table.csv` at C:\_old\new, a &lt; b.", r"grep '\[a\*'"
    text = article(f"<article>{STORY}<p>{prose}</p><p>Run <code>{code}</code> now.</p></article>", URL)
    assert prose.replace("&lt;", "<") in text
    assert code in text
