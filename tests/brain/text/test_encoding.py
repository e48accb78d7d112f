"""Bytes to text and back."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightclerk.brain.text.encoding import decode

SAVED = [
    ("cp1250", "Jutro rano muszę odebrać paczkę i zapłacić rachunek za prąd."),
    ("iso8859_2", "Děti si hrály na zahradě a večer jsme šli do divadla."),
    ("cp1254", "Yarın sabah erkenden çarşıya gidip ekmek alacağım."),
    ("cp1252", "Le café est fermé le lundi, réservez à l’avance."),
    ("cp1257", "Rytoj ryte važiuosiu į Kauną aplankyti močiutės."),
    ("koi8_r", "Завтра утром нужно забрать посылку и оплатить счёт."),
    ("cp1255", "מחר בבוקר יש לי פגישה עם הרופא"),
    ("euc_jp", "明日の朝、歯医者の予約があります。"),
    ("gbk", "明天早上我要去医院看牙医。"),
    ("utf-16-be", "No mark says how this was saved."),
]


@pytest.mark.parametrize(("encoding", "words"), SAVED)
def test_a_note_is_read_and_edited_in_its_own_encoding(encoding, words):
    found = decode(f"# Notes\r\n{words}\r\n".encode(encoding))
    assert found.text == f"# Notes\r\n{words}\r\n"
    assert found.encode(found.text + "More.") == f"# Notes\r\n{words}\r\nMore.".encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_is_hidden_and_kept(encoding):
    found = decode("\ufeffŁódź".encode(encoding))
    assert (found.text, found.warning) == ("Łódź", None)
    assert found.encode("Kraków") == "\ufeffKraków".encode(encoding)


def test_damaged_lines_keep_their_bytes_through_an_edit():
    data = "Größe, Łódź, crème brûlée\n".encode() * 5 + b"a\xe9\na\xe8\n"
    found = decode(data)
    assert found.warning
    assert found.encode(found.text + "More.") == data + b"More."


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.binary())
def test_any_bytes_give_text_that_can_be_stored(data):
    assert decode(data).text.encode().decode() == decode(data).text


def test_utf8_loads_no_detector():
    code = "import sys; from nightclerk.brain.text.encoding import decode; decode('é'.encode()); print(*sys.modules)"
    assert "chardet" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
