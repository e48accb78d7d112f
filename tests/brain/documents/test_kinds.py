"""Slides, sheets, CSV, books, notebooks and mail."""

import base64
import io
from datetime import datetime, timedelta

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from pptx.oxml import parse_xml

from nightclerk.brain.documents.body import render_body
from nightclerk.brain.documents.formats.number_formats import shown
from nightclerk.brain.documents.limits import Unreadable
from tests.brain.documents.making import picture, saved, surveyed, text_of, text_pdf
from tests.brain.documents.office import MATH, book, deck, mail, notebook, packed, workbook


def test_slides_keep_their_notation_notes_and_hidden_state(tmp_path):
    slides = deck(("Yield", "Up by 10"), ("Spare", "Not shown"))
    line = slides.slides[0].placeholders[1].text_frame.paragraphs[0]
    for text, style in (("2", {"baseline": "30000"}), (" jars", {"strike": "sngStrike"})):
        (added := line.add_run()).text = text
        added.font._element.attrib.update(style)
    line._p.append(parse_xml(f'<m:oMath xmlns:m="{MATH}"><m:r><m:t>x=1</m:t></m:r></m:oMath>'))
    slides.slides[0].notes_slide.notes_text_frame.text = "Pause here."
    slides.slides[1]._element.set("show", "0")

    assert text_of(tmp_path, "a.pptx", packed(slides)).split("\n\n") == [
        "## Slide 1: Yield",
        "- Up by 10² ~~jars~~$x = 1$",
        "> [!note] Speaker notes\n> Pause here.",
        "## Slide 2 (hidden): Spare",
        "- Not shown",
    ]


def test_a_sheet_gives_its_values_as_shown(tmp_path):
    area = CellRichText("Area m", TextBlock(InlineFont(vertAlign="superscript"), "2"))
    sheets = workbook(
        [
            ["Spring count"],
            ["Site", "Loss", area],
            ["Hill", 0.125, 4],
            [None, 0.5, "=C3*2"],
            [],
            ["Vale", 0, 9],
        ]
    )
    sheet = sheets.active
    sheet.merge_cells("A3:A4")
    sheet["B3"].number_format, sheet["C3"].font = "0.0%", Font(strike=True)
    sheet["B4"].comment = Comment("A guess.", "Editor")
    sheet.row_dimensions[6].hidden = True

    assert text_of(tmp_path, "a.xlsx", packed(sheets)).split("\n") == [
        *("## Sheet: Hives", "", "Spring count", ""),
        "| Site | Loss | Area m² |",
        "| --- | --- | --- |",
        "| Hill | 12.5% | ~~4~~ |",
        r"| Hill | 0.5 | [formula with no saved value: =C3\*2] |",
        "| Vale (hidden) | 0 (hidden) | 9 (hidden) |",
        *("", "Cell B4 [Comment by Editor on “0.5”: A guess.]"),
    ]


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (2.675, "0.00", "2.68"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, "#,##0.00\\ [$€-407]", "-1,234.50 €"),
        (-3, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "$(3)"),
        (0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "$-"),
        (-3, "0;[Red]0", "-3"),
        (42, "00000", "00042"),
        (5550123, "000\\-0000", "555-0123"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (12345, "0.00E+00", "1.23E+04"),
        (0.75, "# ?/?", "0.75"),
        (7, '0 "days"', "7 days"),
        (datetime(2024, 3, 4), "mm-dd-yy", "2024-03-04"),
        (datetime(2024, 3, 4, 15, 6), "d/m/yy h:mm AM/PM", "2024-03-04 15:06"),
        (timedelta(hours=30), "[h]:mm", "30:00"),
    ],
)
def test_number_formats(value, code, text):
    assert shown(value, code) == text


@pytest.mark.parametrize(
    "data",
    [
        'Site,Kilos\nCafé,"1,5"\n',
        "Site;Kilos\r\nCafé;1,5\r\n;\r\n".encode("utf-8-sig"),
        "Site\tKilos\n\nCafé\t1,5".encode("utf-16"),
        "sep=|\nSite|Kilos|\nCafé|1,5|\n",
    ],
)
def test_a_csv_file_is_the_same_table_however_it_was_saved(tmp_path, data):
    assert text_of(tmp_path, "a.CSV", data) == "| Site | Kilos |\n| --- | --- |\n| Café | 1,5 |"


def test_a_book_has_its_chapters_under_their_names(tmp_path):
    data = book(
        ("I. Spring", "<h1>Spring</h1><p>Thaw.</p><h2>March</h2><p>Feed.</p>"), ("Summer", "<p>Swarms.</p>")
    )

    assert (
        text_of(tmp_path, "a.epub", data)
        == "## I. Spring\n\nThaw.\n\n### March\n\nFeed.\n\n## Summer\n\nSwarms."
    )


def test_chapters_that_share_a_file_are_not_parts_of_the_first(tmp_path):
    data = book(("Thaw", "<h2>Thaw</h2><p>Drip.</p><h2>Frost</h2><p>Rime.</p>"))

    assert text_of(tmp_path, "a.epub", data) == "## Thaw\n\nDrip.\n\n## Frost\n\nRime."


def test_a_saved_log_loses_its_colour_codes_and_a_stray_nul(tmp_path):
    assert text_of(tmp_path, "log.txt", b"\x1b[1;32mpassed\x1b[0m in 3 s\0") == "passed in 3 s"


def test_the_library_that_wrote_a_workbook_is_not_its_author(tmp_path):
    assert surveyed(saved(tmp_path, "a.xlsx", packed(workbook([["Hive", 3]]))))[1].authors == []


def test_a_locked_book_is_refused(tmp_path):
    lock = {
        "META-INF/encryption.xml": '<encryption><CipherReference URI="book/text/c%200.xhtml"/></encryption>'
    }

    with pytest.raises(Unreadable, match="DRM"):
        surveyed(saved(tmp_path, "a.epub", book(("One", "x"), **lock)))


def test_a_notebook_has_its_cells_with_their_output(tmp_path):
    outputs = [{"text": ["10%\r100%\n"]}, {"data": {"image/png": base64.b64encode(picture()).decode()}}]
    data = notebook(
        {"cell_type": "markdown", "source": ["# Weights\n", "By day.\n", "## Method"]},
        {"cell_type": "code", "source": "plot()", "outputs": outputs},
    )

    assert text_of(tmp_path, "a.ipynb", data).startswith(
        "## Cell 1: Weights\n\nBy day.\n**Method**\n\n## Cell 2\n\n```python\nplot()\n```\n\n"
        "Output:\n\n```\n100%\n```\n\n<!-- figure -->"
    )


def test_mail_is_read_with_its_attachments_and_names_those_that_are_not(tmp_path):
    attached = {"prices.pdf": text_pdf("Comb is dearer."), "tool.bin": bytes(range(256)) * 4}
    message = mail("Grüße vom Stand.", attached)
    message.add_attachment(mail("The first words.", subject="Earlier"))

    content = surveyed(saved(tmp_path, "saved", message.as_bytes()))[1]

    body = render_body(content)
    assert content.title == "The honey harvest"
    assert "Grüße vom Stand." in body.text
    assert "## Attachment: prices.pdf\n\nComb is dearer." in body.text
    assert "## Attachment: tool.bin\n\n> [!warning] Not read: it is in an unsupported format" in body.text
    assert "The first words." in body.text
    assert [warning[:25] for warning in body.warnings] == ['The attachment "tool.bin"']


def test_each_kind_is_cited_by_its_part_and_has_its_pictures_read_and_its_secrets_masked(
    temporal, brain, folder, tmp_path
):
    key = "ghp_" + "a1B2" * 9
    slides = deck(("Start", "Welcome"), ("Pests", f"Varroa spreads. {key}"))
    slides.slides[1].shapes.add_picture(io.BytesIO(picture("waxmoth")), 0, 0)
    files = {
        "talk.pptx": packed(slides),
        "count.xlsx": packed(workbook([["Site", "Token"], ["Orchard", key]])),
        "apiary.epub": book(("Autumn", f"<p>Ivy flowers last. {key}</p>")),
        "study.ipynb": notebook({"cell_type": "code", "source": f"weigh(supers, '{key}')"}),
        "letter.eml": mail("Hello.", {"order.txt": f"Twelve smokers. {key}".encode()}).as_bytes(),
    }

    documents = brain.ingest(saved(tmp_path, name, data) for name, data in files.items()).documents

    found = [brain.search(word).hits[0].heading for word in ("varroa", "orchard", "ivy", "supers", "smokers")]
    assert found == ["Slide 2: Pests", "Sheet: Hives", "Autumn", "Cell 1", "Attachment: order.txt"]
    assert [hit.path for hit in brain.search("waxmoth", figures=True).hits] == [documents[0].note]
    assert not any(key in (folder / document.note).read_text() for document in documents)
