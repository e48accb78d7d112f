import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from nightclerk.brain.documents.body import render_body
from nightclerk.brain.documents.content import Content, Page, Passage, Picture
from nightclerk.brain.documents.escaping import escape
from nightclerk.brain.documents.pdf.prose import join_lines
from nightclerk.brain.markdown import parse_text
from nightclerk.brain.pages.source_note import outline, unescaped
from tests.brain.documents.making import (
    PROSE,
    body_of,
    encoded,
    new_page,
    photographed,
    read,
    read_file,
    saved,
    scan_of,
    surveyed,
    write,
)
from tests.support.data import shared

SENTENCE = "The ferry leaves the harbour at seven each morning"


def short_page():
    page = new_page(330, 130)
    write(page, (20, 30, 320, 100), f"{SENTENCE}\nand returns before the lamps are lit.", size=12)
    return page


def test_two_columns_are_read_one_after_the_other(tmp_path):
    page = new_page()
    for row, top in enumerate((100, 230, 360)):
        for column, left in enumerate((72, 320)):
            write(page, (left, top, left + 220, top + 110), f"Part{column * 3 + row} {PROSE}")

    body = body_of(read(tmp_path, page))

    assert [word for word in body.split() if word.startswith("Part")] == [f"Part{n}" for n in range(6)]


def test_a_paper_gives_its_title_authors_headings_and_tables():
    paper = shared("papers", "bryan13.pdf")
    skimmed = surveyed(paper)[1]

    assert skimmed.title.startswith(
        "An Efficient Posterior Regularized Latent Variable Model for Interactive"
    )
    assert skimmed.authors == ["Nicholas J. Bryan", "Gautham J. Mysore"]
    body = body_of(read_file(paper, "pdf", 8))
    assert "## 7. Conclusions" in body
    assert "| 26.9 | 15.1 | 12.2 |" in body


@pytest.mark.parametrize("degrees", [0, 4, 180, 270])
def test_a_scan_is_read_whichever_way_it_lies(tmp_path, degrees):
    image = photographed(short_page()).rotate(
        degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white"
    )

    assert f"{SENTENCE} and returns" in body_of(read(tmp_path, scan_of(image)))


def test_text_drawn_as_curves_is_read(tmp_path):
    drawing = pymupdf.open(stream=short_page().get_svg_image(text_as_path=True).encode(), filetype="svg")
    page = pymupdf.open(stream=drawing.convert_to_pdf())[0]

    assert not page.get_text().strip()
    assert SENTENCE in body_of(read(tmp_path, page))


def test_a_stamp_does_not_hide_that_a_page_is_a_scan(tmp_path):
    page = scan_of(photographed(short_page()))
    page.insert_text((20, 115), "Archive copy", fontsize=7)

    body = body_of(read(tmp_path, page))

    assert SENTENCE in body
    assert body.count("Archive copy") == 1


def test_a_page_with_a_text_layer_needs_no_ocr(tmp_path):
    assert not read(tmp_path, short_page()).pages[0].scanned


def test_chinese_is_read_without_stray_spaces(tmp_path):
    page = new_page(300, 120)
    write(page, (20, 20, 200, 110), "今天的会议讨论了明年的预算和招聘计划", size=16, font="china-s")

    assert "会议讨论了明年的预算和招聘计划" in body_of(read(tmp_path, scan_of(photographed(page))))


def test_each_frame_of_a_tiff_is_a_page(tmp_path):
    frames = [Image.new("L", (300, 200), 255), photographed(short_page()).convert("L")]
    path = saved(tmp_path, "fax.tif", encoded(frames[0], "TIFF", save_all=True, append_images=frames[1:]))

    assert len(surveyed(path)[1].pages) == 2
    assert SENTENCE in body_of(read_file(path, "image", 2))


def test_what_was_typed_into_a_form_is_read(tmp_path):
    page, field = short_page(), pymupdf.Widget()
    field.field_type, field.field_name, field.field_value = (
        pymupdf.PDF_WIDGET_TYPE_TEXT,
        "berth",
        "Berth nineteen",
    )
    field.rect, field.text_fontsize = pymupdf.Rect(20, 90, 200, 110), 11
    page.add_widget(field)

    assert "Berth nineteen" in body_of(read(tmp_path, page))


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["a regu-", "larized fit"], "a regularized fit"),
        (["self-", "contained"], "self-contained"),
        (["Frank-", "Wolfe"], "Frank-Wolfe"),
    ],
)
def test_words_broken_at_a_line_end_are_mended(lines, joined):
    assert join_lines(lines) == joined


def test_the_whole_document_decides_headers_broken_words_and_late_captions():
    def page(number, *parts):
        return Page(number=number, parts=[Passage(kind="margin", text=f"Journal of Bread {number}"), *parts])

    body = render_body(
        Content(
            pages=[
                page(1, Passage(text="It was moti-"), Passage(kind="aside", text="A footnote.")),
                page(2, Passage(text="vated by hunger."), Picture(image="a.png")),
                page(3, Passage(text="Figure 1: A loaf."), Passage(text="The end.")),
                Page(number=4),
            ]
        )
    )

    assert body.text.count("Journal of Bread") == 1
    assert "It was motivated" in body.text
    assert [(figure.label, figure.page) for figure in outline("n.md", body.text).figures] == [("Figure 1", 2)]
    assert body.warnings == ["No text was found on page 4."]


def test_a_figure_is_read_back_with_the_sentences_that_refer_to_it():
    figure = Picture(
        label="Figure 2", caption="Figure 2. <b>Loss</b>", text="p < 0.001", image="a.png", bbox=(1, 2, 3, 4)
    )
    prose = Passage(text="Nothing here. As Figs. 1 and 2 show, it falls. Figure 21 does not.")

    [found] = outline(
        "Sources/A/A.md", body_of(Content(pages=[Page(number=7, parts=[prose, figure])]))
    ).figures

    assert (found.page, found.bbox, found.image) == (7, (1, 2, 3, 4), "Sources/A/figures/figure-2.png")
    assert (found.caption, found.text) == (figure.caption, figure.text)
    assert found.mentions == ("As Figs. 1 and 2 show, it falls.",)


PIECES = [
    "[[",
    "]]",
    "![",
    "](",
    ")",
    "<!-- page 9 -->",
    "<img src=x>",
    "#",
    "# ",
    "```",
    "~~",
    "**",
    "\\",
    "- ",
    "> ",
    "a",
    "b ",
    "[",
    "]",
    "<",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_a_documents_words_never_become_markup(text):
    line = escape(text)
    note = parse_text("n.md", line)

    assert unescaped(line) == " ".join(text.split())
    assert not (note.links or note.tags or note.headings or note.code or outline("n.md", line).page_starts)
    assert not any(
        tag in MarkdownIt().render(line) for tag in ("<img", "<a ", "<!--", "<strong", "<blockquote")
    )


def test_a_long_screenshot_is_read_to_its_end(tmp_path):
    screenshot = Image.new("RGB", (500, 4200), "white")
    screenshot.paste(photographed(short_page(), dpi=100), (0, 3940))

    assert SENTENCE in body_of(read_file(saved(tmp_path, "chat.png", encoded(screenshot)), "image"))
