import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from scoring.leaks.tags import read_tags, without_tags
from tests.tagged import PICTURES, SOUNDS, mp3
from tests.zips import picture, tone

WRITERS = PICTURES | SOUNDS


def as_shown(content):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))


@pytest.mark.parametrize("way", WRITERS)
def test_a_tag_is_read_and_nothing_of_it_is_left_after_removal(way):
    cat, horse = (WRITERS[way](text, 1) for text in ("a cat", "a small horse"))

    assert "a small horse" in " ".join(read_tags(horse).values())
    assert read_tags(without_tags(horse)) == {}
    assert without_tags(cat) == without_tags(horse) == without_tags(without_tags(horse))


@pytest.mark.parametrize("way", PICTURES)
def test_pixels_and_orientation_stay(way):
    tagged = PICTURES[way]("cat", 2)

    assert np.array_equal(as_shown(without_tags(tagged)), as_shown(tagged))


def test_samples_stay():
    assert without_tags(SOUNDS["wav"]("cat", 3)) == tone(440, 3)
    assert without_tags(SOUNDS["id3"]("cat", 3)) == mp3(3)
    assert without_tags(SOUNDS["flac"]("cat", 3)).endswith(mp3(3))


@pytest.mark.parametrize(
    "content", [b"", b"A cat sat.", b"P1 2 cats", picture((9, 9, 9), 0), tone(440, 0), mp3(0)]
)
def test_a_file_without_tags_keeps_its_bytes(content):
    assert (read_tags(content), without_tags(content)) == ({}, content)


def test_the_header_of_an_unknown_format_stands_in_for_its_tags():
    scan = bytes(128) + b"DICM\x08\0\x30\x10LO\x08\0melanoma\0" + bytes(20_000)

    assert (read_tags(scan), without_tags(scan)) == ({"header": "DICM melanoma"}, scan)


def test_a_keyword_is_found_amid_binary_data():
    iptc = b"Photoshop 3.0\0\x1c\x02\x19\0\x03cat\x1c" + bytes(range(128, 256)) * 200
    plain = picture((9, 9, 9), 0)
    tagged = plain[:2] + b"\xff\xed" + (len(iptc) + 2).to_bytes(2) + iptc + plain[2:]

    assert (read_tags(tagged), without_tags(tagged)) == ({"APP13": "Photoshop 3.0 cat"}, plain)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("way", WRITERS)
def test_a_file_that_is_cut_off_raises_nothing_and_never_grows_a_tag(way):
    whole = WRITERS[way]("cat", 4)
    for length in (3, 9, 13, 21, 40, 90, len(whole) - 3):
        cut = whole[:length]
        assert read_tags(cut) or not read_tags(without_tags(cut))
