"""Text reads back as it was written, however short the file and however rare its accents."""

import random

import pytest

import dataworth as dw

WESTERN = ["café", "é", "À", "œuf", "Straße", "„Zitat“", "¿qué", "NÃO", "Þór", "°C", "m²", "€", "™", "ÿ"]
OTHERS = ["бюджет", "Я", "数据", "東京", "Łódź", "نعم", "שלום", "😀"]
WORDS = {"cp1252": WESTERN} | dict.fromkeys(["utf-8", "utf-8-sig", "utf-16", "utf-32"], WESTERN + OTHERS)


def encoded(names, encoding, end="\n"):
    return ("id,name\n" + "\n".join(f"{n}.5,{name}" for n, name in enumerate(names)) + end).encode(encoding)


@pytest.mark.parametrize("encoding", WORDS)
def test_short_files(table_of, encoding):
    rng = random.Random(0)
    for word in WORDS[encoding]:
        names = [*rng.choices([*WORDS[encoding], "plain"], k=rng.choice([0, 0, 1, 5])), word]
        content = encoded(names, encoding, end=rng.choice(["", "\n", "\r\n", "\r\n\x1a"]))
        assert table_of(content).frame["name"].to_list() == names


@pytest.mark.parametrize("encoding", WORDS)
@pytest.mark.parametrize("last", ["café", "€"])
def test_one_accent_at_the_very_end_of_a_large_file(table_of, encoding, last):
    assert table_of(encoded(["plain " * 50] * 2000 + [last], encoding, end="")).frame["name"][-1] == last


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_control_characters_may_delimit_or_pad_a_table(table_of, encoding):
    assert table_of("x\x01y\né\x011\n".encode(encoding), delimiter="\x01").frame.rows() == [("é", 1)]
    padded = encoded(["é"] * 100, encoding) + bytes(24)
    assert table_of(padded).frame["name"].to_list() == ["é"] * 100


def test_an_encoding_other_than_utf_8_is_reported(table_of):
    assert table_of(encoded(["é"], "cp1252")).remarks == ("windows-1252 text",)
    assert table_of(encoded(["é"], "utf-8")).remarks == table_of(encoded(["e"], "ascii")).remarks == ()


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_must_be_named(table_of, encoding):
    with pytest.raises(dw.InputError, match="--encoding"):
        table_of(encoded(["é"], encoding))
    assert table_of(encoded(["é"], encoding), encoding=encoding).frame["name"].to_list() == ["é"]
