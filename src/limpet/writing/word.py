"""Markdown as a Word file, in Word's own styles, so that it can be restyled there."""

import io
from datetime import UTC, datetime

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.table import CT_Tbl
from docx.shared import Length, Pt, RGBColor
from docx.table import Table
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from limpet.writing.markdown import Block, Spans, blocks, title_in

_INDENT_POINTS = 18
_LONGEST_PROPERTY = 255
_BULLETS = ("List Bullet", "List Bullet 2", "List Bullet 3")


def as_word(markdown: str) -> bytes:
    document, found = docx.Document(), blocks(markdown)
    about = document.core_properties
    about.title, about.author, about.comments = title_in(found)[:_LONGEST_PROPERTY], "", ""
    about.created = about.modified = datetime.now(UTC)
    # Looking a style up by its name reads every style, so each is looked up once.
    styles = {each.name: each.style_id for each in document.styles}
    width = document._block_width  # Finding it reads the whole body.
    end = document.add_paragraph()  # Appending searches the whole body; inserting before this does not.
    for block in found:
        if block.kind == "table":
            _add_table(block, styles["Light List Accent 1"], width, end)
        else:
            paragraph = end.insert_paragraph_before()
            paragraph._p.style = styles[_style_of(block)]
            _lay_out(paragraph, block)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _style_of(block: Block) -> str:
    if block.kind == "heading":
        return f"Heading {block.level}"
    if block.marker == "•":
        return _BULLETS[min(block.depth, len(_BULLETS)) - 1]
    return "Quote" if block.quoted else "Normal"


def _lay_out(paragraph: Paragraph, block: Block) -> None:
    if block.kind == "rule":
        paragraph.add_run("* * *")
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    if block.depth and block.marker != "•":
        paragraph.paragraph_format.left_indent = Pt(_INDENT_POINTS * block.depth)
        if block.marker:  # Written out: Word would count on from the list before, and citations go by number.
            paragraph.paragraph_format.first_line_indent = Pt(-_INDENT_POINTS)
            paragraph.add_run(f"{block.marker}\t")
    _add_spans(paragraph, block.spans)


def _add_table(block: Block, style: str, width: Length, end: Paragraph) -> None:
    table = Table(CT_Tbl.new_tbl(0, len(block.aligns), width), end)
    table._tbl.tblStyle_val = style
    for row in block.rows:
        cells = table.add_row().cells  # type: ignore[no-untyped-call]
        for cell, spans, side in zip(cells, row, block.aligns, strict=True):
            cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.from_xml(side)
            _add_spans(cell.paragraphs[0], spans)
    end._p.addprevious(table._tbl)
    end.insert_paragraph_before()


def _add_spans(paragraph: Paragraph, spans: Spans) -> None:
    for span in spans:
        run = paragraph.add_run(span.text)
        if span.bold:
            run.bold = True
        if span.italic:
            run.italic = True
        if span.struck:
            run.font.strike = True
        if span.code:
            run.font.name, run.font.size = "Courier New", Pt(10)
        if span.link:
            _make_link(paragraph, run, span.link)


def _make_link(paragraph: Paragraph, run: Run, address: str) -> None:
    """python-docx reads links, but has no call that writes one."""
    relations = paragraph.part.rels
    relation = f"link{len(relations)}"  # Left to choose an id, it would read all the others.
    relations.add_relationship(RELATIONSHIP_TYPE.HYPERLINK, address, relation, is_external=True)
    link = OxmlElement("w:hyperlink", {qn("r:id"): relation})
    link.append(run.element)
    paragraph._p.append(link)
    run.underline, run.font.color.rgb = True, RGBColor(0x05, 0x63, 0xC1)
