import json

import pytest

from nightclerk.brain.documents.pdf.labels import label_of
from nightclerk.interfaces.demo.paper import QUERY, make_paper
from tests.brain.documents.making import (
    PROSE,
    body_of,
    new_page,
    photographed,
    plot,
    read,
    read_file,
    scan_of,
    surveyed,
    write,
)
from tests.support.data import shared


def figures(content):
    return {picture.label: picture for picture in content.pages[0].pictures}


def near(box, tolerance=3):
    return pytest.approx(box, abs=tolerance)


def test_the_demo_paper_has_a_vector_figure_with_words_of_its_own(tmp_path):
    make_paper(path := tmp_path / "paper.pdf")
    make_paper(twin := tmp_path / "twin.pdf")

    content = read_file(path, "pdf")

    assert surveyed(path)[1].title == "Retrying Against a Rate Limit"
    assert QUERY in figures(content)["Figure 1"].text
    assert body_of(content).count(QUERY) == 1
    assert path.read_bytes() == twin.read_bytes()


@pytest.mark.parametrize("caption_offset", [158, -22], ids=["below", "above"])
def test_stacked_figures_each_get_their_own_caption(tmp_path, caption_offset):
    page = new_page()
    write(page, (72, 70, 540, 120), PROSE)
    for number, (top, word) in enumerate([(150, "rye"), (350, "wheat")], 1):
        plot(page, (150, top, 450, top + 150), word)
        write(
            page,
            (150, top + caption_offset, 540, top + caption_offset + 20),
            f"Figure {number}: Loaves of one kind.",
        )
    write(page, (72, 560, 540, 620), PROSE)

    found = figures(read(tmp_path, page))

    assert {label: picture.text for label, picture in found.items()} == {
        "Figure 1": "rye",
        "Figure 2": "wheat",
    }
    assert found["Figure 2"].bbox == near((150, 350, 450, 500))


@pytest.mark.parametrize(("figure_left", "caption_left"), [(72, 390), (240, 72)], ids=["right", "left"])
def test_a_caption_may_stand_beside_its_figure(tmp_path, figure_left, caption_left):
    page = new_page()
    write(page, (72, 70, 540, 120), PROSE)
    plot(page, (figure_left, 150, figure_left + 300, 320), "spelt")
    write(
        page,
        (caption_left, 150, caption_left + 150, 220),
        "Fig. 4. The weight of one loaf, on each of three mornings.",
    )
    write(page, (72, 350, 540, 420), PROSE)

    picture = figures(read(tmp_path, page))["Figure 4"]

    assert picture.bbox == near((figure_left, 150, figure_left + 300, 320))
    assert picture.caption.endswith("three mornings.")


def test_panels_are_one_figure_and_neighbours_are_two(tmp_path):
    page = new_page()
    for left, word in ((72, "rye"), (320, "wheat")):
        plot(page, (left, 90, left + 220, 220), word)
        plot(page, (left, 330, left + 220, 460), word)
    write(page, (240, 230, 540, 250), "Figure 1: Both kinds of loaf.")
    write(page, (72, 265, 540, 320), PROSE)
    write(page, (110, 470, 290, 490), "Figure 2: Only the first.")
    write(page, (360, 470, 540, 490), "Figure 3: Only the second.")

    found = figures(read(tmp_path, page))

    assert found["Figure 1"].bbox == near((72, 90, 540, 220))
    assert (found["Figure 2"].text, found["Figure 3"].text) == ("rye", "wheat")


def test_a_figure_that_is_only_text_is_still_cropped(tmp_path):
    page = new_page()
    write(page, (72, 70, 540, 120), PROSE)
    write(page, (220, 150, 420, 220), "mix flour water\nrest overnight\nbake hot", font="cour")
    write(page, (220, 205, 540, 225), "Figure 2: The whole procedure.")
    write(page, (72, 250, 540, 320), PROSE)

    assert figures(read(tmp_path, page))["Figure 2"].text == "mix flour water rest overnight bake hot"


def test_a_sentence_that_starts_a_line_with_a_label_is_no_caption(tmp_path):
    page = new_page()
    plot(page, (150, 90, 450, 220), "rye")
    write(
        page,
        (72, 240, 540, 340),
        f"{PROSE}All of this can be seen at a glance in\nFigure 7. The next section says more about it.",
    )

    content = read(tmp_path, page)

    assert list(figures(content)) == [""]
    assert "at a glance in Figure 7. The next section" in body_of(content)


def test_a_box_is_given_on_the_page_as_a_viewer_shows_it(tmp_path):
    page = new_page()
    plot(page, (100, 100, 400, 250), "rye")
    write(page, (100, 260, 540, 280), "Figure 1: One loaf.")
    write(page, (72, 300, 540, 380), PROSE)
    page.set_rotation(90)

    assert figures(read(tmp_path, page))["Figure 1"].bbox == near((792 - 250, 100, 792 - 100, 400))


def test_a_figure_is_found_on_a_scan_that_lies_on_its_side(tmp_path):
    page = new_page(400, 320)
    write(page, (30, 20, 370, 60), PROSE[:140])
    plot(page, (60, 80, 340, 230), "sourdough")
    write(page, (100, 240, 380, 260), "Figure 3: The weight of one loaf.")

    picture = figures(read(tmp_path, scan_of(photographed(page).rotate(-90, expand=True))))["Figure 3"]

    assert "sourdough" in picture.text
    assert picture.bbox == near((320 - 230, 60, 320 - 80, 340))


@pytest.mark.parametrize(
    ("paper", "number"), [("afkanpour13.pdf", 8), ("korattikara14.pdf", 6), ("sheldon13.pdf", 5)]
)
def test_real_pages_give_their_labelled_boxes(paper, number):
    labels = json.loads(shared("papers", "figures.json").read_text())[paper]

    found = figures(read_file(shared("papers", paper), "pdf", number))

    assert {label: picture.bbox for label, picture in found.items()} == {
        figure["label"]: near(tuple(figure["bbox"]), 6) for figure in labels if figure["page"] == number
    }


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("FIG. 12. Spectra", "Figure 12"),
        ("Fig 3.2 | Spectra", "Figure 3.2"),
        ("Figure S1: Spectra", "Figure S1"),
        ("Supplementary Figure 2. Spectra", "Supplementary Figure 2"),
        ("Abbildung 4: Spektren", "Figure 4"),
        ("图5 光谱", "Figure 5"),
        ("Table 1: Spectra", ""),
    ],
)
def test_labels_are_spelt_one_way(text, name):
    assert label_of(text).name == name
