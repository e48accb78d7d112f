"""A saved mail: who wrote to whom and when, its text, and the files that it carries."""

import mimetypes
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import cast

from ...text.encoding import plain_text
from ..content import Attachment, Content, Images, Page, Passage, Picture
from ..escaping import escape
from .markup import captioned, parse_html, read_markup
from .package import kept_picture, not_read
from .plain import read_text
from .styles import apply_styles

_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")


def read_mail(data: bytes, images: Images) -> tuple[Content, list[Attachment]]:
    message = cast(
        EmailMessage, message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
    )
    fields = {name: str(message[name]) for name in ("From", "To", "Cc", "Date", "Subject") if message[name]}
    if sent := getattr(message["Date"], "datetime", None):
        fields["Date"] = sent.isoformat(" ", "minutes")
    parts: list[Passage | Picture] = [
        Passage(text="\n".join(f"- {k}: {escape(v)}" for k, v in fields.items()))
    ]
    leaves = list(_leaves(message))
    by_id = {f"cid:{str(leaf['Content-ID']).strip('<> ')}": leaf for leaf in leaves if leaf["Content-ID"]}
    used: set[int] = set()

    def picture(link: str, caption: str) -> Picture | Passage:
        if link not in by_id:  # To fetch it would tell the sender that the mail was read.
            return captioned(Picture(links=[link], unread=True), caption)
        used.add(id(by_id[link]))
        image = kept_picture(_bytes(by_id[link]), images)
        return (
            not_read("a picture") if image is None else captioned(Picture(image=image, unread=True), caption)
        )

    for leaf in leaves:
        if leaf.get_content_type() in ("text/plain", "text/html") and not (
            leaf.get_filename() or leaf.is_attachment()
        ):
            used.add(id(leaf))
            if (text := _text(leaf)).strip() and leaf.get_content_subtype() == "html":
                apply_styles(root := parse_html(text))
                parts += read_markup(root, picture)
            else:
                parts += read_text(text.encode(errors="replace")).pages[0].parts
    attached = [
        Attachment(leaf.get_filename() or f"unnamed{mimetypes.guess_extension(kind) or ''}", _bytes(leaf))
        for leaf in leaves
        if id(leaf) not in used and (kind := leaf.get_content_type()) not in _SIGNATURES
    ]
    authors = [
        sender.display_name or sender.addr_spec for sender in getattr(message["From"], "addresses", ())
    ]
    return Content(title=fields.get("Subject", ""), authors=authors, pages=[Page(parts=parts)]), attached


def _leaves(part: EmailMessage) -> Iterator[EmailMessage]:
    """Of alternative forms, only the last, which is the richest."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = cast(list[EmailMessage], list(part.iter_parts()))
    if part.get_content_subtype() == "alternative":
        inner = [one for one in inner if one.get_content_type() != "text/calendar"][-1:]
    for one in inner:
        yield from _leaves(one)


def _bytes(part: EmailMessage) -> bytes:
    if part.is_multipart():  # a forwarded mail
        return cast(EmailMessage, part.get_payload(0)).as_bytes()
    if encoding := part["Content-Transfer-Encoding"]:  # With a space after it, it would be left encoded.
        part.replace_header("Content-Transfer-Encoding", encoding.cte)
    return cast(bytes, part.get_payload(decode=True) or b"")


def _text(part: EmailMessage) -> str:
    try:
        return _bytes(part).decode(part.get_content_charset("utf-8"))
    except (LookupError, UnicodeError):  # the stated character set is wrong
        return plain_text(_bytes(part))
