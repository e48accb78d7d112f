"""A Word file: headings, lists, tables, footnotes and pictures."""

import zipfile
import zlib
from typing import Any
from xml.parsers.expat import ExpatError

import mammoth
from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ..content import Content, Images, Page
from ..limits import MAX_LINKED_PICTURE_BYTES, Unreadable
from .markup import lift_pictures, parse_html, parts_of, to_markdown, words_in
from .pictures import join_panels

_STYLES = "p[style-name='Title'] => h1.title:fresh"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ExpatError,
    etree.LxmlError,
    KeyError,
    ValueError,
    OSError,
    EOFError,
)


def read_word(path: str) -> tuple[Content, Images]:
    images: Images = {}
    unshown: list[str] = []

    def keep_picture(picture: Any) -> dict[str, str]:
        try:
            with picture.open() as file:
                kept = join_panels([file.read(MAX_LINKED_PICTURE_BYTES)])
        except Unreadable:
            unshown.append(picture.content_type or "unknown")
            return {}
        images.update(kept)
        return {"src": next(iter(kept), "")}

    try:
        with open(path, "rb") as file:
            converted = mammoth.convert_to_html(
                file,
                convert_image=mammoth.images.img_element(keep_picture),
                style_map=_STYLES,
                external_file_access=False,
            )
        stated = _core_properties(path)
    except _DAMAGE as error:
        raise Unreadable("is a damaged Word file. Open it in Word, and save it again.") from error
    root = parse_html(f"<body>{converted.value}</body>")
    pictures = [
        picture.model_copy(update={"image": picture.links[0], "links": []}) for picture in lift_pictures(root)
    ]
    opening = [*root.find_class("title"), *root.xpath("//body/*[1][self::h1]")]
    content = Content(
        title=words_in(opening[0]) if opening else stated.get("title", ""),
        authors=[name.strip() for name in stated.get("creator", "").split(";") if name.strip()],
        pages=[Page(parts=parts_of(to_markdown(root), pictures))],
    )
    if unshown:
        content.warnings.append(
            f"Pictures left out because they cannot be shown ({', '.join(sorted(set(unshown)))}): {len(unshown)}."
        )
    return content, images


def _core_properties(path: str) -> dict[str, str]:
    with zipfile.ZipFile(path) as archive:
        if "docProps/core.xml" not in archive.namelist():
            return {}
        root = etree.fromstring(archive.read("docProps/core.xml"), etree.XMLParser(resolve_entities=False))
    return {etree.QName(item).localname: item.text or "" for item in root.iter(etree.Element)}
