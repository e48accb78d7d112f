"""Small documents, made on the spot."""

import io
import zipfile

import pymupdf
from PIL import Image, ImageDraw, ImageFont

from nightclerk.brain.documents import pool_jobs
from nightclerk.brain.documents.body import render_body

PROSE = (
    "The samples were kept at room temperature for three days, and were weighed each morning before the "
    "windows were opened. Nothing else in the room was changed while the measurements went on, so that any "
    "loss of weight can be put down to drying alone. "
)


def new_page(width=612, height=792):
    return pymupdf.open().new_page(width=width, height=height)


def write(page, box, text, size=10, font="tiro"):
    assert page.insert_textbox(box, text, fontname=font, fontsize=size, align=pymupdf.TEXT_ALIGN_JUSTIFY) >= 0


def plot(page, box, word):
    left, top, right, bottom = box
    page.draw_rect(box, width=0.8)
    steps = [
        (left + (right - left) * n / 8, bottom - 10 - (bottom - top - 40) * (n * 3 % 8) / 8) for n in range(9)
    ]
    page.draw_polyline(steps, color=(0.8, 0.1, 0.1), width=1.5)
    page.insert_text((left + 10, top + 15), word, fontname="helv", fontsize=9)


def text_pdf(*pages, **saving):
    """A PDF with these texts, one to a page."""
    document = pymupdf.open()
    for text in pages:
        page = document.new_page()
        if text:
            write(page, (72, 100, 520, 700), text)
    return document.tobytes(**saving)


def paper_with_picture(word):
    """The word is only in the pixels of its figure."""
    page = new_page()
    write(page, (72, 90, 540, 160), PROSE + "Figure 1 shows how the loaves lost weight.")
    page.insert_image((156, 170, 456, 320), stream=picture(word))
    write(page, (200, 330, 540, 350), "Figure 1. Weight over three days.")
    write(page, (72, 370, 540, 450), PROSE)
    return page.parent.tobytes()


def picture(word="", size=(600, 300), form="PNG"):
    image = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, size[0] - 1, size[1] - 1), outline="black", width=3)
    draw.line((0, size[1], size[0], size[1] // 2), fill="red", width=4)
    draw.text((30, 30), word, fill="black", font=ImageFont.load_default(32))
    return encoded(image, form)


def encoded(image, form="PNG", **options):
    image.save(buffer := io.BytesIO(), form, **options)
    return buffer.getvalue()


def photographed(page, dpi=150):
    pixmap = page.get_pixmap(dpi=dpi)
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)


def scan_of(image, dpi=150):
    page = new_page(image.width * 72 / dpi, image.height * 72 / dpi)
    page.insert_image(page.rect, stream=encoded(image))
    return page


def archive(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in members.items():
            packed.writestr(name, data)
    return buffer.getvalue()


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def surveyed(path):
    """The kind, content and images of a first reading, in this process."""
    *_, last = pool_jobs.survey(str(path), path.name)
    return last


def read(folder, page):
    """A PDF page, read properly in this process."""
    path = saved(folder, "page.pdf", page.parent.tobytes())
    return read_file(path, "pdf", page.number + 1)


def read_file(path, format, number=1):
    return next(pool_jobs.read_page(str(path), format, number))[0]


def body_of(content):
    return render_body(content).text


def text_of(folder, name, content):
    """The note's body after a first reading, in this process."""
    return body_of(surveyed(saved(folder, name, content))[1])
