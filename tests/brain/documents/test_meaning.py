"""What notation, position and visibility say is kept, or the note says that it is not."""

import numpy as np
import pymupdf
import pytest

from nightclerk.brain.documents.body import render_body
from nightclerk.brain.documents.content import Content, Page, Passage
from nightclerk.brain.documents.notation import UNREAD_WRITING
from nightclerk.brain.documents.pdf import ocr
from nightclerk.brain.documents.pdf.blocks import Block, lines_of
from nightclerk.brain.documents.pdf.geometry import Box
from nightclerk.brain.documents.pdf.prose import passage_of
from nightclerk.brain.documents.pdf.text_layer import words_of
from nightclerk.brain.pages.source_note import outline
from tests.brain.documents.making import (
    PROSE,
    body_of,
    new_page,
    photographed,
    read,
    read_file,
    text_of,
    text_pdf,
    write,
)
from tests.brain.documents.office import paragraph, run, word_file
from tests.support.data import shared

PAGES = {
    "<p>2×10<sup>-5</sup> mol of CO<sub>2</sub> on the 3<sup>rd</sup></p>": "2×10⁻⁵ mol of CO₂ on the 3rd",
    "<p>e<sup>a+b</sup></p>": "e^(a+b)",
    "<style>.c{vertical-align:super}</style><p>4 m<span class=c>2</span></p>": "4 m²",
    "<style>p .was{text-decoration:line-through}</style><p><span class=was>9</span> 7</p>": "~~9~~ 7",
    "<style>.t{display:none} .t.on{display:block}</style><p class=t>Shut</p><p class='t on'>Open</p>": "Open",
    "<p>Pay <i style='visibility: hidden'>1</i>8</p><p hidden>Free</p>": "Pay 8",
    "<p>Sizes</p><div role=tabpanel hidden>Large</div>": "Sizes\n\nLarge",
    "<p>5 <font face=Symbol>m</font>l</p>": "5 μl",
    "<p>Use <math><mfrac><mn>2</mn><mn>5</mn></mfrac></math></p>": r"Use $\frac{2}{5}$",
    "<p><math alttext='[[a]]<b'><mi>a</mi></math></p>": "$[ [a]]< b$",
    "<p><input type=checkbox checked> Wax <input type=checkbox> Jars</p>": "[x] Wax [ ] Jars",
    "<table><tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td>2</table>": "| A | B |\n| --- | --- |\n| x | 1 |\n| x | 2 |",
    "<table><tr><th>A<th>B<tr><td>x<td><table><tr><td>1<td>2<tr><td>3<td>4</table></table>": (
        "| A | B |\n| --- | --- |\n| x | 1 / 2; 3 / 4 |"
    ),
    "<article><p>See:</p><ul><li><a href=/a>Mites</a></ul><aside>Wear a veil.</aside></article>": (
        "See:\n\n- Mites\n\nWear a veil."
    ),
}


@pytest.mark.parametrize("page", PAGES)
def test_a_web_page_keeps_its_meaning(tmp_path, page):
    assert text_of(tmp_path, "a.html", f"<html><body>{page}</body></html>") == PAGES[page]


def test_an_article_goes_on_after_an_advertisement(tmp_path):
    page = f"<body><div><p>{PROSE * 9}</p></div><div class=ad>Buy now</div><div><p>The swarm left.</p></div>"

    assert text_of(tmp_path, "a.html", page).endswith("alone.\n\nThe swarm left.")


def test_a_word_file_keeps_its_meaning(tmp_path):
    def clause(text, level):
        return paragraph(text, style=f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="7"/></w:numPr>')

    fraction = "<m:oMath><m:f><m:num><m:r><m:t>2</m:t></m:r></m:num>"
    fraction += "<m:den><m:r><m:t>7</m:t></m:r></m:den></m:f></m:oMath>"
    box = '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar></w:r>'  # noqa: E501
    data = word_file(
        paragraph("Feed 10", run("3", '<w:vertAlign w:val="superscript"/>'), " bees ", fraction)
        + paragraph(
            "Add ",
            run("4", '<w:rStyle w:val="Unseen"/>'),
            "5 ",
            run("m", '<w:rFonts w:ascii="Symbol"/>'),
            "l",
        )
        + paragraph(run("Monday", "<w:dstrike/>"), " Friday", '<w:r><w:commentReference w:id="1"/></w:r>')
        + clause("Hives", 0)
        + clause("Paint them", 1)
        + paragraph("Or oil them.")
        + clause("Raise them", 1)
        + paragraph(box, '<w:r><w:fldChar w:fldCharType="end"/></w:r>', " Insured"),
        styles='<w:style w:type="character" w:styleId="Unseen"><w:rPr><w:vanish/></w:rPr></w:style>',
        comments=f'<w:comment w:id="1" w:author="Editor">{paragraph("Too late?")}</w:comment>',
        footer=paragraph("Order 77"),
        numbering='<w:abstractNum w:abstractNumId="0">'
        '<w:lvl w:ilvl="0"><w:start w:val="9"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="%1."/></w:lvl>'
        '<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/></w:lvl>'
        '</w:abstractNum><w:num w:numId="7"><w:abstractNumId w:val="0"/></w:num>',
    )

    assert text_of(tmp_path, "a.docx", data).split("\n\n") == [
        r"Feed 10³ bees $\frac{2}{7}$",
        "Add 5 μl",
        "~~Monday~~ Friday [Comment by Editor: Too late?]",
        "IX. Hives",
        "IX(a) Paint them",
        "Or oil them.",
        "IX(b) Raise them",
        "[x] Insured",
        "Page footer: Order 77",
    ]


def test_a_pdf_gives_what_is_seen_with_its_strikes_ticks_and_comments(tmp_path):
    page = new_page()
    page.insert_text((72, 100), "A jar costs seven pounds.")
    page.draw_rect((70, 86, 300, 105), color=None, fill=(1, 1, 1))
    page.insert_text((72, 100), "A box costs nine pounds.")
    page.insert_text((72, 150), "Whitewashed words.", color=(1, 1, 1))
    page.insert_text((72, 200), "Undrawn words.", render_mode=3)
    page.draw_rect((70, 236, 300, 256), fill=(0, 0, 0))
    page.insert_text((72, 250), "Pale on dark.", color=(1, 1, 1))
    page.insert_text((72, 300), "Closed on Sundays and open on Mondays.")
    page.add_strikeout_annot(page.search_for("Closed on Sundays"))
    page.add_highlight_annot(page.search_for("Mondays.")).set_info(content="Check this.", title="Editor")
    page.insert_text((90, 350), "Delivery wanted")
    box = pymupdf.Widget()
    box.field_type, box.field_name, box.field_value = pymupdf.PDF_WIDGET_TYPE_CHECKBOX, "delivery", True
    box.rect = pymupdf.Rect(72, 340, 84, 352)
    page.add_widget(box)

    body = render_body(read(tmp_path, page))

    assert " ".join(body.text.replace("#", "").split()[4:]) == (
        "A box costs nine pounds. Pale on dark. ~~Closed on Sundays~~ and open on Mondays. [x] Delivery wanted "
        "[Comment by Editor on “Mondays.”: Check this.]"
    )
    assert body.warnings == ["Text that cannot be seen on page 1 was left out."]


def test_a_line_from_right_to_left_keeps_its_numbers_in_place(tmp_path):
    sentence = "בכוורת יש 40 מסגרות של Langstroth Deep ועוד 3 תיבות"
    (page := new_page()).insert_htmlbox((72, 100, 540, 200), f'<p dir="rtl">{sentence}</p>')

    assert sentence in body_of(read(tmp_path, page))


def test_writing_in_a_script_that_ocr_does_not_know_is_marked():
    lines = [
        "Пчёлы живут большими семьями в ульях",
        "Каждую весну пасечник проверяет рамки",
        "Мёд качают в июле",
    ]
    (page := new_page(360, 110)).insert_htmlbox((20, 20, 340, 100), "<br>".join(lines))

    found = ocr.read_page(np.asarray(photographed(page))).lines

    assert [line.text for line in found] == [UNREAD_WRITING] * 3


def test_an_attached_file_is_read_and_is_on_no_page(tmp_path):
    document = pymupdf.open(stream=text_pdf("See the list."))
    document.embfile_add("list", b"jar,price\nsmall,4\n", filename="list.csv")

    text = text_of(tmp_path, "a.pdf", document.tobytes())

    assert text.endswith("## Attachment: list.csv\n\n| jar | price |\n| --- | --- |\n| small | 4 |")
    assert outline("a.md", text).page_at(text.count("\n")) is None


def test_symbols_are_mended_from_the_font_and_equations_are_pictures():
    body = render_body(read_file(shared("papers", "korattikara14.pdf"), "pdf", 5))

    assert "m ≈ 500" in body.text
    assert "keep ε as small" in body.text
    assert "![Equation 7](figures/equation-7.png)" in body.text
    assert "figures/equation-7.png" in body.figures
    assert outline("a.md", body.text).figures == []


def test_a_paragraph_is_rejoined_across_columns_without_the_footer(tmp_path):
    page = new_page()
    write(page, (60, 480, 295, 650), PROSE * 2)
    page.insert_text(
        (60, 620), "When all of that had been done, the loaves were", fontname="tiro", fontsize=10
    )
    write(
        page,
        (60, 680, 295, 730),
        "Printed for the members of the guild, who may copy it for their use.",
        size=8,
    )
    write(page, (315, 480, 550, 700), "sliced and given away. " + PROSE * 2)

    assert "the loaves were sliced and given away." in body_of(read(tmp_path, page))


def test_only_the_rest_of_a_sentence_moves_to_the_page_before():
    first, second = Passage(text="The bees came back in", ends_full=True), Passage(text="June. They stayed.")

    text = body_of(Content(pages=[Page(number=1, parts=[first]), Page(number=2, parts=[second])]))

    assert text == "<!-- page 1 -->\n\nThe bees came back in June.\n\n<!-- page 2 -->\n\nThey stayed."


def test_a_large_bracket_stays_in_the_line_that_it_hangs_into():
    page = new_page()
    page.insert_text((72, 100), "The line above.", fontname="tiro", fontsize=10)
    page.insert_text((72, 112), "The sum", fontname="tiro", fontsize=10)
    page.insert_text((115, 103.5), "(", fontname="helv", fontsize=10)
    page.parent.xref_set_key(page.get_fonts()[-1][0], "BaseFont", "/CMEX10")
    saved = pymupdf.open(stream=page.parent.tobytes())

    assert [line.text for line in lines_of(words_of(saved[0]))] == ["The line above.", "The sum ("]


def test_a_footnote_that_the_layout_model_takes_for_text_is_set_aside():
    page = new_page()
    page.insert_text((72, 400), "1The hives were weighed by one person.", fontname="tiro", fontsize=10)
    lines = lines_of(words_of(page))

    assert passage_of(Block("text", lines[0].box, lines), Box(*page.rect), set()).kind == "aside"
