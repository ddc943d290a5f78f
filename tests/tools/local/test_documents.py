import os

import docx
import pytest

from limpet import documents
from limpet.documents import DocumentError, image_type, read_document
from tests.fakes.documents import pdf, word


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.md", "\ufeffé\r\nb".encode(), "é\nb"),
        ("a.PDF", pdf("Hello"), "Hello"),
        ("statement", pdf("Hello", password=""), "Hello"),
    ],
    ids=["windows text", "pdf", "pdf locked only against editing"],
)
def test_text_comes_out_clean(tmp_path, name, content, text):
    (tmp_path / name).write_bytes(content)
    assert read_document(tmp_path / name) == text
    assert image_type(tmp_path / name) is None


def test_word_tables_keep_their_place(tmp_path):
    document = docx.Document()
    document.add_paragraph("Before")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Rent", "$500"), strict=True):
        cell.text = text
    document.add_paragraph("After")
    document.save(tmp_path / "a.docx")
    assert read_document(tmp_path / "a.docx") == "Before\n\n| Rent | $500 |\n\nAfter"


_REFUSED = {
    "binary": ("a.bin", b"\0\1"),
    "not UTF-8": ("a.txt", "é".encode("utf-16")),
    "encrypted": ("a.pdf", pdf("x", password="secret")),
    "a scan": ("a.pdf", pdf("")),
    "not a PDF": ("a.pdf", pdf("x")[:200]),
    "not a Word file": ("a.docx", b"PK"),
    "old Office": ("a.doc", b"\xd0\xcf\x11\xe0"),
    "once unpacked": ("a.docx", word(" " * 20_000)),
    "larger than": ("a.txt", b"x" * 20_000),
}


@pytest.mark.parametrize("cause", _REFUSED)
def test_a_refusal_names_its_cause(tmp_path, monkeypatch, cause):
    monkeypatch.setattr(documents, "MAX_FILE_BYTES", 10_000)
    monkeypatch.setattr(documents, "MAX_UNPACKED_BYTES", 10_000)
    name, content = _REFUSED[cause]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DocumentError, match=cause):
        read_document(tmp_path / name)


def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(DocumentError, match="pipe"):
        read_document(tmp_path / "pipe")


def test_a_word_file_is_known_by_its_content_too(tmp_path):
    document = docx.Document()
    document.add_paragraph("Sent with no name.")
    document.save(tmp_path / "file")
    assert read_document(tmp_path / "file") == "Sent with no name."


def run(text):
    return f"<r><t>{text}</t></r>"


def cell(text, layout=""):
    return f"<tc><tcPr>{layout}</tcPr><p>{run(text)}</p></tc>"


BOX = f"<txbxContent><p>{run('Urgent')}</p></txbxContent>"
SPAN = '<gridSpan val="2"/>'
WORD = {
    "tracked changes": (
        word(f"<p>{run('Rent ')}<del><r><delText>900</delText></r></del><ins>{run('950')}</ins></p>"),
        "Rent 950",
    ),
    "moved text": (
        word(f"<p><moveFrom>{run('a')}</moveFrom>{run('b')}<moveTo>{run('a')}</moveTo></p>"),
        "ba",
    ),
    "a form's field": (
        word(f"<p>{run('Name: ')}<sdt><sdtContent>{run('Ana')}</sdtContent></sdt></p>"),
        "Name: Ana",
    ),
    "a text box": (word(f"<p><r><Choice>{BOX}</Choice><Fallback>{BOX}</Fallback></r></p>"), "Urgent\n"),
    "tabs": (
        word("<p><pPr><tabs><tab/></tabs></pPr><r><t>a</t><tab/><t>b</t><br/><t>c</t></r></p>"),
        "a\tb\nc",
    ),
    "a footnote": (
        word(f"<p>{run('Free')}</p>", footnotes=f"<p>{run('For a week')}</p>"),
        "Free\n\nFor a week",
    ),
    "merged cells": (word(f"<tbl><tr>{cell('Total', SPAN)}{cell('9')}</tr></tbl>"), "| Total | | 9 |"),
}


@pytest.mark.parametrize("kind", WORD)
def test_a_word_file_reads_as_word_shows_it(tmp_path, kind):
    content, text = WORD[kind]
    (tmp_path / "a.docx").write_bytes(content)
    assert read_document(tmp_path / "a.docx") == text


def test_a_pdf_that_takes_too_long_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_PDF_SECONDS", -1)
    (tmp_path / "a.pdf").write_bytes(pdf("Hello"))
    with pytest.raises(DocumentError, match="Split it"):
        read_document(tmp_path / "a.pdf")
