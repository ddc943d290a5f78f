import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.voice.clauses import Clauses, spoken
from limpet.voice.speakable import speakable
from limpet.voice.wake import without_phrase

REPLY = """# Result
Here is **the plan**, from [the site, today](https://example.com/a_(b)?c=1).

| Day | Cost |
|---|---|
| Mon | $5 |

```python
print("secret. code")
```
1. Run `rm -rf build, now`.
- See <b>https://www.example.org/x?y=z</b> 🎉
{"raw": "output"}
"""


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("It costs $5.20.", "It costs 5 dollars and 20 cents."),
        ("£1 or £0.50 or €1,200.00", "1 pound or 50 pence or 1,200 euros"),
        ("$2.5M, or $3 billion", "2.5 million dollars, or 3 billion dollars"),
        ("Due 2027-03-02.", "Due March 2nd, 20 27."),
        ("On 21 June 1905", "On the 21st of June 19 oh 5"),
        ("At 14:05, 9:00 or 7pm", "At 2 oh 5 PM, 9 o'clock or 7 PM"),
        ("-3°C, 5-10 km, 40%", "minus 3 degrees Celsius, 5 to 10 kilometres, 40 percent"),
        ("Call 555-1234", "Call 555-1234"),
        ("Saved /home/me/notes/plan.md", "Saved plan.md"),
        ("2 * 3 and/or snake_case", "2 times 3 and/or snake case"),
        ("Tue, Jan 5 at 6:45pm", "Tuesday, January 5th at 6 45 PM"),
        ("On the 5 Sept 2027 at 3 p.m. sharp", "On the 5th of September 20 27 at 3 PM sharp"),
        ("03/14/2027 or 14/03/2027", "March 14th, 20 27 or March 14th, 20 27"),
        ("03/04/2027", "3, 4, 2027"),
        ("March 3-5, 9am-5pm", "March 3rd to 5th, 9 AM to 5 PM"),
        ("2027-01-02T14:30:00Z", "January 2nd, 20 27 2 30 PM UTC"),
        ("14:30:00+01:00", "2 30 PM"),
        ("$5-10/month, US$5, $-3", "5 to 10 dollars per month, US 5 dollars, minus 3 dollars"),
        ("5 - 3 = 2, and 2 < 3", "5 minus 3 = 2, and 2 less than 3"),
        ("1 km, 21 km, 0.1 km, 1°C", "1 kilometre, 21 kilometres, 0.1 kilometres, 1 degree Celsius"),
        ("(415) 555-0132", "4 1 5, 5 5 5, 0 1 3 2"),
        ("Order 77b0-4c1d", "Order 77b0-4c1d"),
        ("file:///home/me/x.txt or localhost:8080/app", "x.txt or a link to localhost"),
        ("1/2 cup, 1 3/4 hours, 2½ days", "a half cup, 1 and 3 quarters hours, 2 and a half days"),
        ("Rated 9/10, open 24/7, due 3/4", "Rated 9 out of 10, open 24 7, due 3 4"),
        (r"If $x = 2$ then \(\frac{x}{4}\) or x^2", "If x = 2 then the formula shown or x squared"),
        ("From $5 to $10, or $5-$10", "From 5 dollars to 10 dollars, or 5 dollars to 10 dollars"),
        (r"In C:\Users\me\plan.txt", "In plan.txt"),
        ("---", ""),
    ],
)
def test_text_is_said_as_people_say_it(written, said):
    assert speakable(written) == said


@pytest.mark.reported("voice")
@given(st.integers(1, len(REPLY)))
def test_no_markup_is_spoken_however_the_reply_is_streamed(size):
    assert streamed(REPLY, size) == (
        "Result Here is the plan, from the site, today. The table is in the chat. The code is in the chat. "
        "Run the code shown. See a link to example.org"
    )


PROSE = (
    "Tides turn.",
    "## Tides turn",
    "- **Tides** turn.",
    "1. Tides _turn_.",
    "    - Tides turn",
    "> Tides ~~turn~~.",
    "tides turn, as ever.",
    "Tides turn | Harbour Office",
    "[Tides turn](https://example.com/" + "zq/" * 200 + "?zq=1).",
    "[Tides turn][zq] <!-- zq, zq -->",
    '<a href="zq, zq">Tides turn</a>',
    "Tides turn by `zq --zq, zq. zq`.",
    r"Tides turn as $zq(a, b) = \zq{1}$ says.",
    r"Tides turn as \( zq_1, |zq| \) says.",
)
NOT_PROSE = (
    "```python\nzq. Zq, zq\n\n```",
    "````\n```\nZq zq.\n```\n````",
    "- ```\n  Zq zq.\n  ```",
    "<pre>\nZq zq.\n</pre>",
    "    zq zq\n    zq",
    "\tzq zq",
    "def zq(a, b):\n  return zq",
    "import zq\nzq = 3\nprint(zq, 'zq. Zq')",
    "for zq, b in zqs:\n    zq += 1",
    "const zq = [1, 2];\nif (zq) {\n  zq();\n}",
    "SELECT zq, b\nFROM zq;",
    "sudo apt install zq",
    "$ zq --all",
    '{"zq": "' + "Zq zq. " * 200 + '"}',
    "$$\nzq, \\zq\n$$",
    r"\[ zq^2, zq \]",
    "\\begin{align}\nZq &= zq\n\\end{align}",
    "Zq | Zq\n--- | ---\nZq, zq | zq",
    "| Zq | Zq |\n|:-|-:|\n| zq | zq |",
    "[zq]: https://example.com/zq",
)


def streamed(text, size):
    clauses = Clauses()
    said = [each for at in range(0, len(text), size) for each in clauses.feed(text[at : at + size])]
    return " ".join(said + clauses.flush())


@given(
    st.lists(st.sampled_from(PROSE + NOT_PROSE), max_size=6),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([1, 3, 7, 50, 5000]),
)
def test_all_the_prose_is_spoken_and_nothing_else(blocks, newline, size):
    said = streamed("\n\n".join(blocks).replace("\n", newline), size).lower()
    assert not re.search(r"zq|[^a-z ,.]", said)
    assert said.count("tides turn") == sum(each in PROSE for each in blocks)


@pytest.mark.parametrize("block", PROSE + NOT_PROSE, ids=lambda block: block[:20])
def test_a_block_does_not_swallow_what_follows(block):
    said = streamed(f"{block}\nThat is all.", 2)
    assert said.endswith("That is all.")
    assert "zq" not in said.lower()


@pytest.mark.parametrize("unit", ["a", "a. ", "| ", "[a ", "` ", "$a ", " ", "1,", "<a ", "\\( ", "> ", "字"])
def test_time_is_linear_on_hostile_text(unit):
    def seconds(length):
        started = time.thread_time()
        for size in (20, length):
            streamed(unit * (length // len(unit)), size)
        return time.thread_time() - started

    assert seconds(16_000) < 24 * seconds(2_000) + 0.05


@pytest.mark.parametrize("line", ["if you like, try these:", "git is free.", "import duty is low.", "x = 5"])
def test_prose_that_begins_like_code_is_spoken(line):
    assert " ".join(spoken(line)) == line


def test_a_bar_in_a_title_does_not_hide_the_sentence():
    assert spoken("Try Tides | Harbour Office.") == ["Try Tides, Harbour Office."]


def test_a_table_without_outer_bars_is_left_out_with_its_heading():
    assert spoken("Day | Cost\n--- | ---\nMon | $5") == ["The table is in the chat."]


def test_a_short_weekday_is_not_cut_from_its_date():
    assert spoken("Due Tue, Jan 5.") == ["Due Tuesday, January 5th."]


def test_the_first_piece_is_short_and_the_rest_are_sentences():
    text = "Dr. Who paid $3.50 for tea at the little shop by the station. It was cold, but good. Bye."
    assert spoken(text) == [
        "Dr. Who paid 3 dollars and 50 cents,",
        "for tea at the little shop by the station.",
        "It was cold, but good.",
        "Bye.",
    ]


@given(st.text("ab 1.,:$-*`[]()|#<>_/\n~é", max_size=600))
def test_any_text_gives_pieces_without_markup(text):
    assert not any(re.search(r"[*`|#<>_\[\]]", each) or not each for each in spoken(text))


@pytest.mark.parametrize("heard", ["Hey Limpet, go on", "Hey, limp it. go on", "Hay Lympet go on", "go on"])
def test_the_wake_phrase_is_dropped_however_it_is_spelt(heard):
    assert without_phrase(heard, "Hey Limpet") == "go on"
