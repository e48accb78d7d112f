"""Small Office files, books, notebooks and mail, made on the spot."""

import io
import json
from email.message import EmailMessage

import openpyxl
import pptx

from tests.brain.documents.making import archive

MATH = "http://schemas.openxmlformats.org/officeDocument/2006/math"
_WORD = f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:m="{MATH}"'
_KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, style=""):
    return f"<w:p><w:pPr>{style}</w:pPr>{''.join(one if one[0] == '<' else run(one) for one in runs)}</w:p>"


def word_file(body, **parts):
    """`parts` are the contents of numbering.xml, header.xml and the like."""

    def links(targets):
        listed = (
            f'<Relationship Id="{kind}" Type="{_KINDS}/{kind}" Target="{to}"/>'
            for kind, to in targets.items()
        )
        return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{"".join(listed)}</Relationships>'

    return archive(
        {
            "_rels/.rels": links({"officeDocument": "word/document.xml"}),
            "word/_rels/document.xml.rels": links({kind: f"{kind}.xml" for kind in parts}),
            "word/document.xml": f"<w:document {_WORD}><w:body>{body}</w:body></w:document>",
            **{f"word/{kind}.xml": f"<w:{kind} {_WORD}>{xml}</w:{kind}>" for kind, xml in parts.items()},
        }
    )


def packed(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def deck(*slides):
    """Each slide is a title and a text."""
    presentation = pptx.Presentation()
    for title, text in slides:
        slide = presentation.slides.add_slide(presentation.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    return presentation


def workbook(rows, name="Hives"):
    book = openpyxl.Workbook()
    book.active.title = name
    for row in rows:
        book.active.append(row)
    return book


def book(*chapters, **files):
    """Each chapter is its name in the contents, and its XHTML."""
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="text/c%20{n}.xhtml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    links = "".join(f'<li><a href="text/c%20{n}.xhtml">{chapters[n][0]}</a></li>' for n in numbers)
    return archive(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
            "book/all.opf": "<package><metadata><title>The Apiary</title></metadata><manifest>"
            f'<item id="nav" href="nav.xhtml" properties="nav"/>{items}</manifest><spine>{spine}</spine></package>',
            "book/nav.xhtml": f"<html><body><nav><ol>{links}</ol></nav></body></html>",
            **{
                f"book/text/c {n}.xhtml": f"<html><head><title/></head><body>{chapters[n][1]}</body></html>"
                for n in numbers
            },
            **files,
        }
    )


def notebook(*cells):
    return json.dumps({"nbformat": 4, "metadata": {"language_info": {"name": "python"}}, "cells": cells})


def mail(text, attachments=(), subject="The honey harvest"):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = (
        "Apiary <apiary@example.org>",
        "shop@example.org",
        subject,
    )
    message.set_content(text)
    for name, data in dict(attachments).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message
