import io
import os
import sys
import zipfile

import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from limpet.documents import read_document
from limpet.errors import LimpetError
from limpet.files.labels import FileLabels
from limpet.system.opener import open_on_screen
from limpet.writing.library import readable_name
from limpet.writing.markdown import disarmed
from limpet.writing.pdf import as_pdf
from limpet.writing.word import as_word

SAMPLE = """# Kelp & *co*

It costs $5, **or** less #read("/etc/hostname") @me <img src="x.png"> ![chart](secret.png) [site](https://a.example/)

3. Third
   - Nested `code`
4.

> A quotation\x01

| Farm | Tonnes |
|---|--:|
| North | 310 |
| | |

```typ
#include "other.typ"
```

---
"""


@pytest.fixture
def screen(tmp_path, monkeypatch):
    """A stand-in for the desktop's opener. Returns the arguments that it got."""
    for name in ("xdg-open", "open"):
        (tmp_path / name).write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >> {tmp_path}/opened\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DISPLAY", ":99")
    (tmp_path / "opened").touch()
    return lambda: (tmp_path / "opened").read_text().splitlines()


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Tesla: market analysis", "Tesla - market analysis"),
        ("../../etc/passwd", "etc passwd"),
        ("What is RAG?.md", "What is RAG"),
        ("CON", "Document CON"),
        ("???", "Document"),
        ("海" * 200, "海" * 33),
    ],
)
def test_names_are_readable_and_safe(title, name):
    assert readable_name(title) == name


async def test_a_document_is_never_saved_over_another_and_can_be_revised_and_undone(use, documents):
    await use("save_document", title="Plan", markdown="Sow in May.")
    assert "Plan (2).md" in (await use("save_document", title="Plan", markdown="Sow in June.")).text
    await use("revise_document", path="Documents/Plan.md", old="May", new="April")
    assert (documents / "Plan.md").read_text() == "# Plan\n\nSow in April.\n"
    assert "0 times" in (await use("revise_document", path="Documents/Plan.md", old="May", new="")).text
    await use("undo")
    await use("undo")
    assert [each.read_text() for each in documents.iterdir()] == ["# Plan\n\nSow in May.\n"]
    assert (await use("list_documents")).text == str(documents / "Plan.md")


async def test_outside_text_marks_the_document_and_its_export_and_loads_no_image(
    use, world, documents, database
):
    await use("fetch_url", url=f"{world.site.url}/team")
    await use("save_document", title="Team", markdown="![x](https://a.example/?secret)")
    await use("export_document", chat="clean", path="Documents/Team.md", to="word")
    assert "!" not in (documents / "Team.md").read_text()
    assert [FileLabels(database).is_outside(each) for each in documents.iterdir()] == [True, True]


@given(
    st.lists(
        st.sampled_from(
            [
                "!",
                "![a](http://b)",
                "[a]",
                "<img src=x>",
                "<",
                "`",
                "```",
                "\n",
                "\r",
                "|",
                "|-|\n",
                "> ",
                "    ",
                "\\",
                "<br>",
                "\n\n[a]: http://b\n",
            ]
        )
    )
)
def test_no_image_or_tag_survives_disarming(pieces):
    page = MarkdownIt("js-default", {"html": True}).render(disarmed("".join(pieces)))
    assert "<img" not in page


async def test_an_export_replaces_only_its_own_untouched_forerunner(use, documents):
    await use("save_document", title="Plan", markdown="Sow in May.")
    await use("export_document", path="Documents/Plan.md", to="pdf")
    await use("revise_document", path="Documents/Plan.md", new="Sow in June.")
    await use("export_document", path="Documents/Plan.md", to="pdf")
    assert "June" in read_document(documents / "Plan.pdf")
    (documents / "Plan.pdf").write_bytes(b"Signed by hand")
    assert "Plan (2).pdf" in (await use("export_document", path="Documents/Plan.md", to="pdf")).text


def test_in_a_pdf_text_stays_text():
    [page] = pypdf.PdfReader(io.BytesIO(as_pdf(SAMPLE))).pages
    text = " ".join(page.extract_text().split())
    for words in (
        '$5, or less #read("/etc/hostname") @me',
        "[Image: chart]",
        '#include "other.typ"',
        "North 310",
    ):
        assert words in text
    assert not page.images
    assert {each.get_object()["/A"]["/URI"] for each in page["/Annots"]} == {"https://a.example/"}


def test_a_word_file_has_the_text_and_links_to_nothing_local(tmp_path):
    (tmp_path / "a.docx").write_bytes(as_word(SAMPLE))
    text = read_document(tmp_path / "a.docx")
    assert all(words in text for words in ("Kelp & co", "3.\tThird", "[Image: chart] site", "North", "310"))
    assert text.index("quotation") < text.index("North") < text.index("#include")
    relations = zipfile.ZipFile(tmp_path / "a.docx").read("word/_rels/document.xml.rels").decode()
    assert (relations.count("External"), "secret" in relations) == (1, False)


async def test_without_the_extra_it_says_how_to_get_it(use, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    await use("save_document", title="Plan", markdown="Sow.")
    assert "'pdf' extra" in (await use("export_document", path="Documents/Plan.md", to="pdf")).text


async def test_only_what_limpet_made_opens_unasked(use, documents, screen):
    await use("save_document", title="A; b & 'c'", markdown="Sow.")
    file = documents / "A; b & 'c'.md"
    await use("open_document", path=str(file))
    (documents / "run.desktop").write_text("[Desktop Entry]")
    assert (
        "Only documents that Limpet made" in (await use("open_document", path="Documents/run.desktop")).text
    )
    file.write_text("<script>")
    assert "approval" in (await use("open_document", path=str(file))).text
    assert screen() == [str(file)]


async def test_the_opener_takes_no_other_kind_of_address(screen):
    with pytest.raises(LimpetError, match="https://"):
        await open_on_screen("--help")
    assert screen() == []


def test_a_character_that_no_font_has_is_named_and_not_printed_as_a_box():
    with pytest.raises(LimpetError, match="could not be displayed"):
        as_pdf("Sow \u0378")
