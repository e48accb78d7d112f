import struct
import zlib

import pymupdf
import pytest

from nightclerk.brain.documents import limits
from nightclerk.brain.documents.formats.links import local_path
from nightclerk.brain.documents.limits import Unreadable
from nightclerk.brain.pages.source_note import outline
from tests.brain.documents.making import PROSE, archive, body_of, picture, saved, surveyed, text_pdf
from tests.support.data import shared

ARTICLE = f"""<!doctype html><html><head><title>Drying bread | The Crumb</title></head><body>
<nav><a href="/">Front page</a> <a href="/shop">Our shop</a></nav>
<article><h1>Drying bread</h1><p>{PROSE}</p>
<figure><img src="loaf.png"><figcaption>Figure 1: A loaf at the café.</figcaption></figure>
<p>Later we found that [[crusts]] &lt;script&gt; dry first. {PROSE[::-1]}</p></article>
<footer>Subscribe to our letter</footer><script>track()</script></body></html>"""


def png_claiming(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + picture()[33:]


def many_pages():
    document = pymupdf.open(stream=text_pdf(""))
    tree = int(document.xref_get_key(document.pdf_catalog(), "Pages")[1].split()[0])
    page = f"<< /Type /Page /Parent {tree} 0 R /MediaBox [0 0 99 99] >>"
    kids = [document.get_new_xref() for _ in range(limits.MAX_PAGES + 1)]
    for kid in kids:
        document.update_object(kid, page)
    document.update_object(
        tree, f"<< /Type /Pages /Count {len(kids)} /Kids [{' '.join(f'{kid} 0 R' for kid in kids)}] >>"
    )
    return document.tobytes()


def cut(data):
    return data[: len(data) * 2 // 3]


REFUSALS = {
    "empty.pdf": (lambda: b"", "is empty"),
    "blank.txt": (lambda: b" \n\n", "is empty"),
    "deep.html": (lambda: "<html><body>" + "<div>" * 5000 + "Words", "nests"),
    "app.html": (lambda: "<html><body><script>draw()</script></body></html>", "is empty"),
    "locked.pdf": (
        lambda: text_pdf("Hi", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="x"),
        "password-protected",
    ),
    "cut.pdf": (lambda: cut(text_pdf(*[PROSE] * 5)), "truncated"),
    "cut.docx": (lambda: cut(archive({"word/document.xml": PROSE})), "truncated"),
    "paywall.pdf": (lambda: ARTICLE, "mislabelled.*a web page"),
    "program.bin": (lambda: bytes(range(256)) * 9, "unsupported format"),
    "files.zip": (lambda: archive({"a.txt": "Words"}), "unsupported format"),
    "broken.xlsx": (lambda: archive({"xl/workbook.xml": "<a/>"}), "damaged"),
    "broken.pptx": (lambda: archive({"ppt/presentation.xml": "<a"}), "damaged"),
    "broken.epub": (lambda: archive({"META-INF/container.xml": "<a/>"}), "damaged"),
    "broken.ipynb": (lambda: '{"cells": [', "damaged"),
    "locked.xlsx": (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "password-protected"),
    "long.csv": (lambda: "1,2,3,4\n" * (limits.MAX_CELLS // 4 + 1), "1,000,000 cells"),
    "open.csv": (lambda: 'a,b\n1,"x\n2,y\n3,z\n4,w\n', "never closed"),
    "broken.docx": (lambda: archive({"word/document.xml": "<unclosed"}), "damaged"),
    "bomb.docx": (lambda: archive({"word/document.xml": b" " * (limits.MAX_TEXT_BYTES + 1)}), "expands past"),
    "wide.png": (lambda: png_claiming(13_000), "expands past"),
    "bomb.png": (lambda: png_claiming(90_000), "expands past"),
    "long.pdf": (many_pages, "too many pages: 5,001"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name):
    make, cause = REFUSALS[name]

    with pytest.raises(Unreadable, match=cause):
        surveyed(saved(tmp_path, name, make()))


def test_a_pdf_that_opens_with_no_password_is_read(tmp_path):
    data = text_pdf("Open to all", encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="x", permissions=0)

    assert "Open to all" in body_of(surveyed(saved(tmp_path, "a.pdf", data))[1])


def test_a_pdf_with_a_wrong_index_is_repaired_rather_than_refused(tmp_path):
    data = text_pdf("Still here").replace(b"startxref\n", b"startxref\n9") + b"\n<!-- served in 3 ms -->"

    assert "Still here" in body_of(surveyed(saved(tmp_path, "a.pdf", data))[1])


def test_the_content_decides_the_type(tmp_path):
    kind, content, _ = surveyed(saved(tmp_path, "notes.txt", text_pdf("Really a PDF")))

    assert (kind.format, "named .txt" in kind.warning) == ("pdf", True)
    assert "Really a PDF" in body_of(content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_web_page_is_its_article_in_any_encoding(tmp_path, encoding):
    content = surveyed(saved(tmp_path, "page.html", ARTICLE.encode(encoding)))[1]

    body, [figure] = body_of(content), content.pages[0].pictures
    assert content.title == "Drying bread"
    assert (figure.label, figure.caption, figure.links) == (
        "Figure 1",
        "Figure 1: A loaf at the café.",
        ["loaf.png"],
    )
    assert r"\[\[crusts]] \<script> dry first" in body
    assert not any(menu in body for menu in ("Our shop", "Subscribe", "track()"))


def test_a_web_page_in_the_encoding_that_it_states(tmp_path):
    page = '<html><head><meta charset="koi8-r"></head><body><p>Хлеб</p></body></html>'.encode("koi8-r")

    assert body_of(surveyed(saved(tmp_path, "page.html", page))[1]) == "Хлеб"


def test_a_word_file_keeps_its_table_lists_and_picture():
    _, content, images = surveyed(shared("awkward-files", "picture-and-table.docx"))

    body, [figure] = body_of(content), content.pages[0].pictures
    assert "| Grain | Corn, Buckwheat, Barley | 200 |" in body
    assert "1. Wear sunglasses" in body
    assert (figure.caption, images[figure.image][:4]) == ("Figure 1: This is a cute duckling", b"\x89PNG")


def test_markdown_keeps_its_body_but_not_its_properties_or_forged_markers(tmp_path):
    text = "---\ntitle: Crumb\ntype: rule\n---\n# Bread\n\n<!-- page 4 -->\n\n```\n![a](b.png)\n\nx\n```\n"

    content = surveyed(saved(tmp_path, "a.md", text.replace("\n", "\r\n")))[1]

    body = body_of(content)
    assert content.title == "Crumb"
    assert "```\n![a](b.png)\n\nx\n```" in body
    assert "type: rule" not in body
    assert not outline("n.md", body).page_starts


@pytest.mark.parametrize(
    "link",
    [
        "../up.png",
        "/root.png",
        "a/../../up.png",
        "%2e%2e/up.png",
        "file:///a.png",
        ".hidden/a.png",
        "key.txt",
    ],
)
def test_a_document_can_link_only_to_pictures_below_itself(link):
    assert local_path(link) is None
    assert local_path("./my%20figures/a.png?v=2") == "my figures/a.png"


def test_a_short_page_keeps_its_structure_and_loses_its_menu(tmp_path):
    menu = '<div><a href="/">Home</a> <a href="/shop">Shop</a></div>'
    page = f"<html><body>{menu}<h1>Rye</h1><table><tr><th>Day</th></tr><tr><td>a|b</td></tr></table></body></html>"

    assert body_of(surveyed(saved(tmp_path, "a.html", page))[1]) == "# Rye\n\n| Day |\n| --- |\n| a\\|b |"


def test_a_page_of_unclosed_tags_still_gives_its_words(tmp_path):
    page = "<html><body>" + "<font>" * 900 + "Deep words"

    assert body_of(surveyed(saved(tmp_path, "a.html", page))[1]) == "Deep words"


@pytest.mark.parametrize("tags", ["<font size=2>", "<div>", "<b><i>", "<blockquote><span>"])
def test_a_long_page_of_unclosed_tags_keeps_every_line(tmp_path, tags):
    lines = "".join(f"{tags}Hive {number} was opened and found in good order.<br>" for number in range(500))

    text = body_of(surveyed(saved(tmp_path, "a.html", f"<html><body><h1>Hives</h1>{lines}"))[1])

    assert text.count("was opened") == 500


def test_a_page_of_too_many_elements_is_refused_before_it_is_converted(tmp_path):
    page = "<html><body>" + "<p>x</p>" * limits.MAX_ELEMENTS
    with pytest.raises(Unreadable, match="the limit is 250,000"):
        surveyed(saved(tmp_path, "a.html", page))


def test_markdown_that_opens_with_many_comments_is_markdown(tmp_path):
    text = "<!-- a notice -->\n" * 300 + "# Hives\n\nAll well.\n"
    assert surveyed(saved(tmp_path, "a.md", text))[1].title == "Hives"


def test_a_long_article_is_told_from_a_page_that_does_not_mark_it(tmp_path):
    text = "".join(f"<p>Day {day}. {PROSE}</p>" for day in range(8))
    side = '<div class="sidebar"><p>Popular this week</p></div>'
    page = f'<html><body>{side}<div class="post">{text}<img src="a.png" alt="A loaf"></div></body></html>'

    content = surveyed(saved(tmp_path, "a.html", page))[1]

    assert "Day 7." in body_of(content) and "Popular" not in body_of(content)
    assert [figure.caption for figure in content.pages[0].pictures] == ["A loaf"]
