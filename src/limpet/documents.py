"""The text of the files that people keep: plain text, Markdown, PDF and Word."""

import io
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from limpet.errors import LimpetError

if TYPE_CHECKING:
    from pypdf import PageObject

MAX_FILE_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_WORD_TAGS = 3_000_000
MAX_PDF_PAGES = 5000
MAX_PDF_SECONDS = 120

_IMAGE_STARTS = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"  # Also the wrapper of a .docx that has a password.
_ZIP_START = b"PK\x03\x04"
_UTF16_STARTS = (b"\xff\xfe", b"\xfe\xff")
_WORD_PARTS = ("word/document", "word/footnotes", "word/endnotes")
_WORD_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Layout, what tracked changes took out, and a second copy of each text box for old programs.
_WORD_UNSEEN = ("{*}pPr", "{*}del", "{*}moveFrom", "{*}Fallback")
_WORD_COLUMNS = 63


class DocumentError(LimpetError):
    pass


class _TooMuchError(Exception):
    """A small file can unpack to any size."""


def read_document(path: Path) -> str:
    """A file's text, with "\\n" for line ends."""
    return document_text(read_bytes(path), path)


def image_type(path: Path) -> str | None:
    """The media type of an image that models accept, judged by content; None for any other file."""
    return media_type(read_bytes(path, 12))


def read_bytes(path: Path, count: int = -1) -> bytes:
    """A regular file's content, or its first `count` bytes. It never waits on a pipe or a device."""
    try:
        status = path.stat()
        require_regular(status, path)
        if count < 0:
            require_readable_size(status, path)
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise DocumentError(f"Cannot read {path}: {error.strerror}. Check its name and rights.") from None


def require_regular(status: os.stat_result, path: Path) -> None:
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a link, pipe, socket or device"
        raise DocumentError(f"{path} is {kind}. Name a regular file.")


def require_readable_size(status: os.stat_result, path: Path) -> None:
    if status.st_size > MAX_FILE_BYTES:
        raise DocumentError(f"{path} is larger than {MAX_FILE_BYTES // 10**6} MB. Split it into parts.")


def media_type(data: bytes) -> str | None:
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "image/webp"
    return next((f"image/{kind}" for start, kind in _IMAGE_STARTS.items() if data.startswith(start)), None)


def is_document(data: bytes) -> bool:
    """Whether it is a PDF or a Word file, judged by content."""
    return data.startswith(b"%PDF-") or (data.startswith(_ZIP_START) and b"word/document" in data)


def document_text(data: bytes, path: Path) -> str:
    """The text in a file's content. The path is only for its suffix and for messages."""
    suffix = path.suffix.lower()
    if data.startswith(_OLD_OFFICE_START):
        raise DocumentError(
            f"{path} has a password or is in an old Office format. Save it as .docx with no password."
        )
    try:
        if data.startswith(b"%PDF-") or suffix == ".pdf":
            text = _pdf_text(data, path)
        elif suffix == ".docx" or is_document(data):
            text = _word_text(data, path)
        else:
            text = plain_text(data, path).removeprefix("\ufeff")
    except _TooMuchError:
        raise DocumentError(f"{path} is too large once unpacked. Split it into parts.") from None
    return text.replace("\r\n", "\n")


def plain_text(data: bytes, path: Path) -> str:
    """Exactly what a text file holds."""
    if b"\0" in data and not data.startswith(_UTF16_STARTS):
        raise DocumentError(f"{path} is a binary file. Convert it to text, PDF or Word (.docx).")
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise DocumentError(f"{path} is not UTF-8 text. Save it again with the UTF-8 encoding.") from None


def _pdf_text(data: bytes, path: Path) -> str:
    import logging

    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It warns of every flaw that it works around.
    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        too_long = len(pages) > MAX_PDF_PAGES
        text = "" if too_long else "\n\n".join(_pdf_pages(list(pages))).strip()
    except (_TooMuchError, pypdf.errors.LimitReachedError):
        raise _TooMuchError from None
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise DocumentError(f"{path} is encrypted. Save a copy with no password.") from None
    except Exception as error:  # A damaged file can raise anything from inside the parser.
        raise DocumentError(f"{path} is damaged or is not a PDF. Export or download it again.") from error
    if too_long:
        raise DocumentError(f"{path} has more than {MAX_PDF_PAGES:,} pages. Split it into parts.")
    if not text:
        raise DocumentError(f"{path} holds no text; it may be a scan. Run it through OCR first.")
    # Broken font maps yield lone surrogates, which nothing downstream can encode.
    return text.encode(errors="replace").decode()


def _pdf_pages(pages: "list[PageObject]") -> Iterator[str]:
    """Pages can share one stream, so it is counted for each. The clock catches what they draw from it."""
    unpacked, deadline = 0, time.thread_time() + MAX_PDF_SECONDS

    def check_clock(*_: object) -> None:
        if time.thread_time() > deadline:
            raise _TooMuchError

    for page in pages:
        if (contents := page.get_contents()) is not None:
            unpacked += len(contents.get_data())
        if unpacked > MAX_UNPACKED_BYTES:
            raise _TooMuchError
    return (page.extract_text(visitor_operand_before=check_clock).strip() for page in pages)


def _word_text(data: bytes, path: Path) -> str:
    """From the XML itself: python-docx leaves out tracked insertions, form fields and text boxes."""
    from lxml import etree

    try:
        parts = [etree.fromstring(xml, etree.XMLParser(resolve_entities=False)) for xml in _word_parts(data)]
    except _TooMuchError:
        raise
    except Exception as error:  # As for PDF.
        raise DocumentError(f"{path} is damaged or is not a Word file. Save it again as .docx.") from error
    for part in parts:
        etree.strip_elements(part, *_WORD_UNSEEN)
    return "\n\n".join(block for part in parts for block in _word_blocks(part))


def _word_parts(data: bytes) -> list[bytes]:
    """The body, then the notes. The sizes that a zip file states may be false."""
    import zipfile

    archive, parts, room = zipfile.ZipFile(io.BytesIO(data)), [], MAX_UNPACKED_BYTES
    found = [each for start in _WORD_PARTS for each in archive.infolist() if each.filename.startswith(start)]
    if not found or any(each.compress_type > zipfile.ZIP_DEFLATED for each in found):
        raise zipfile.BadZipFile
    for each in found:
        with archive.open(each) as file:
            parts.append(file.read(room + 1))
        if (room := room - len(parts[-1])) < 0:
            raise _TooMuchError
    if sum(xml.count(b"<") for xml in parts) > MAX_WORD_TAGS:
        raise _TooMuchError
    return parts


def _word_blocks(container: Any) -> Iterator[str]:
    for block in _outermost(container, "p", "tbl"):
        if _name(block) == "tbl":
            text = "\n".join(
                f"|{''.join(map(_word_cell, _outermost(row, 'tc')))}" for row in _outermost(block, "tr")
            )
        else:
            text = "".join(map(_word_piece, _outermost(block, "t", "txbxContent", *_WORD_MARKS)))
        if text.strip():
            yield text


def _word_cell(cell: Any) -> str:
    """One that spans columns is followed by empty ones, so that the rest stay under their headings."""
    spans = (value for span in cell.iterfind("{*}tcPr/{*}gridSpan") for value in span.values())
    columns = next((min(int(span[:3]), _WORD_COLUMNS) for span in spans if span.isdecimal()), 1)
    return f" {' '.join(' '.join(_word_blocks(cell)).split())}{' |' * columns}"


def _word_piece(piece: Any) -> str:
    if _name(piece) == "txbxContent":
        return "".join(f"{block}\n" for block in _word_blocks(piece))
    return _WORD_MARKS.get(_name(piece)) or piece.text or ""


def _outermost(element: Any, *names: str) -> Iterator[Any]:
    for child in element.iterchildren("*"):
        if _name(child) in names:
            yield child
        else:
            yield from _outermost(child, *names)


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
