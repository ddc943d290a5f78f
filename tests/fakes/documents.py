"""PDF and Word files with exactly the content that a test names."""

import io
import zipfile

import pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def pdf(text, password=None, pages=1):
    """All its pages share one packed stream."""

    def table(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, content, file = pypdf.PdfWriter(), DecodedStreamObject(), io.BytesIO()
    page = writer.add_blank_page(200, 200)
    font = table(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = table(Font=table(F=font))
    content.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
    page.replace_contents(content.flate_encode(1))
    for _ in range(pages - 1):
        writer.add_blank_page()[NameObject("/Contents")] = page.raw_get("/Contents")
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file)
    return file.getvalue()


def word(body, **parts):
    """`body` and each further part are markup in Word's own namespace."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, markup in {"document": f"<body>{body}</body>", **parts}.items():
            space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
            archive.writestr(f"word/{name}.xml", f'<{name} xmlns="{space}">{markup}</{name}>')
    return file.getvalue()
