import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.research import answers
from limpet.research.checking import NO_SOURCE, NOT_THERE, Checker
from limpet.research.pages import Page
from limpet.writing.citations import UNREAD

PAGES = [
    Page(
        "https://a.example/one",
        "One",
        "The firm’s **sales** rose[3] by 4.5% in a year, and\nit did not borrow.",
    ),
    Page("https://b.example/two", "Two", "Divers cut the kelp by hand. 海带在冬天生长得最快。"),
]


def checked(text):
    return Checker(PAGES).checked(text)


@pytest.mark.parametrize(
    "text",
    [
        'It says "the firm\'s sales rose by 4.5%" [1].',
        "“Sales rose … and it did not borrow” [1]",
        "One [1] and «divers cut the kelp» [2].",
        'According to [1], "it did not borrow".',
        "「海带在冬天生长」",
        "> Sales rose by 4.5% in a year [1]",
        "A 27\" and a 32\" screen; the owners' boats and the divers' knives.",
        '```\nrows[9] = "any words at all, in code"\n\nhttps://c.example\n```\nAnd `rows[9]`.',
    ],
)
def test_what_is_borne_out_stays(text):
    assert checked(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('"sales rose by 45% in a year" [1]', f"{NOT_THERE} [1]"),
        ('"and it did borrow" [1]', f"{NOT_THERE} [1]"),
        ('"divers cut the kelp by hand" [1]', f"{NOT_THERE} [1]"),
        ('["divers cut the kelp by hand"](https://a.example/one)', f"{NOT_THERE} [1]"),
        ("It is 'the best firm in the world'.", f"It is {NOT_THERE}."),
        ("> We never sleep, and never will.\n> — The founder [1]", NOT_THERE),
        ('A "moat" [1]', "A moat [1]"),
        ("Big [9].", f"Big {NO_SOURCE}."),
        ("Big [2, 9], small [1-2].", "Big [1], small [2][1]."),
        ("See [this](https://c.example/x).", f"See this {UNREAD}."),
        ("See [this](//c.example/x).", f"See this {UNREAD}."),
        ("See [this](https://www.a.example/one/).", "See this [1]."),
        ("Text.\n\n## References\n1. A book that nobody read", "Text."),
    ],
)
def test_what_is_not_is_removed(text, left):
    assert checked(text) == left


@given(
    st.lists(
        st.sampled_from(
            ['"', "“", "”", "[1]", "[7]", "[2]", "\n", "\n\n", "> ", "kelp ", "[", "](", ")", "'"]
        )
    )
)
def test_every_number_that_is_left_is_a_listed_source(pieces):
    checker = Checker(PAGES)
    text = checker.checked("".join(pieces))
    assert all(f"[{number}]" not in text for number in range(len(checker.cited) + 1, 9))


@pytest.mark.parametrize(
    "answer",
    [
        "SEARCH: kelp farms\nSEARCH: kelp prices",
        'Here you go:\r\n1. **Search:** "kelp farms"\r\n2. **Search 2**: kelp prices',
        '```json\n[{"search": "kelp farms"}, {"search": "kelp prices"}]\n```',
        '{"queries": ["kelp farms", "kelp prices"]}',
        "My research: \n- kelp farms\n- `kelp prices`",
    ],
)
def test_a_plan_is_read_however_it_is_dressed(answer):
    assert (answers.queries(answer) or answers.listed_queries(answer)) == ["kelp farms", "kelp prices"]


def test_a_tag_inside_a_fact_or_a_query_is_only_words():
    assert answers.queries("SEARCH: vector search: an overview") == ["vector search: an overview"]
    assert answers.findings('FACT: Fun fact: it floats.\nQUOTE: "it floats"') == [
        answers.Finding("Fun fact: it floats.", "it floats")
    ]
