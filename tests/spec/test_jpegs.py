"""Any picture becomes an upright, shrunk JPEG with no tags, or is refused with its cause."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps

from taskbook.spec import BadValue, jpegs

RED, BLUE, WHITE = (200, 30, 30), (30, 30, 200), (255, 255, 255)


def saved(picture, format="JPEG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def opened(jpeg):
    return Image.open(io.BytesIO(jpeg), formats=["JPEG"])


def flag(width=64, height=32):
    """Return a blue picture whose top left quarter is red."""
    picture = Image.new("RGB", (width, height), BLUE)
    picture.paste(RED, (0, 0, width // 2, height // 2))
    return picture


def tags(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = "secret"
    return exif


def png_that_claims(width, height, **options):
    png = saved(flag(), "PNG", **options)
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_upright(format, orientation):
    data = saved(flag(), format, exif=tags(orientation))
    upright = np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(data))), float)

    assert np.abs(np.array(opened(jpegs.normalised(data))) - upright).mean() < 8


@pytest.mark.parametrize(
    "data",
    [
        saved(flag(), exif=tags()),
        saved(flag(), comment="secret"),
        saved(flag(), xmp=b"secret"),
        saved(flag()) + b"secret",
        saved(flag())[:-2] + b"\xff\xfe\x00\x08secret\xff\xd9",
        saved(flag(), icc_profile=b"secret"),
        saved(flag(), exif=b"Exif\0\0secret"),
        saved(flag(), "MPO", save_all=True, append_images=[flag()], exif=tags()),
        saved(flag(), "PNG", exif=tags()),
        saved(flag(), "WEBP", exif=tags()),
    ],
    ids=range(10),
)
def test_no_hidden_tag_is_kept(data):
    jpeg = jpegs.normalised(data)

    assert b"secret" in data
    assert b"secret" not in jpeg
    assert opened(jpeg).size == (64, 32)


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (saved(Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG"), WHITE),
        (saved(Image.new("LA", (8, 8), (0, 0)), "PNG"), WHITE),
        (saved(Image.new("P", (8, 8)), "PNG", transparency=0), WHITE),
        (saved(Image.new("RGBA", (8, 8), (*RED, 255)), "WEBP"), RED),
        (saved(Image.new("I;16", (8, 8), 100 * 256), "PNG"), (100, 100, 100)),
        (saved(Image.new("L", (8, 8), 100), "PNG"), (100, 100, 100)),
        (saved(Image.new("1", (8, 8), 1), "PNG"), WHITE),
        (saved(Image.new("RGB", (8, 8), RED).convert("CMYK")), RED),
    ],
    ids=range(8),
)
def test_every_mode_keeps_its_look(data, colour):
    assert opened(jpegs.normalised(data)).getpixel((4, 4)) == pytest.approx(colour, abs=5)


@pytest.mark.parametrize(("size", "shrunk"), [((2600, 1300), (1280, 640)), ((1, 4000), (1, 1280))])
def test_a_large_picture_is_shrunk_once(size, shrunk):
    jpeg = jpegs.normalised(saved(flag(*size)))

    assert opened(jpeg).size == shrunk
    assert jpegs.normalised(jpeg) == jpeg


def test_a_small_untagged_jpeg_is_not_compressed_again():
    usual_colours = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for options in ({}, {"progressive": True}, {"icc_profile": usual_colours}):
        jpeg = saved(flag(), quality=60, **options)
        assert jpegs.normalised(jpeg) == jpeg


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "not_photo"),
        (saved(flag(), "GIF"), "not_photo"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "heic_photo"),
        (b"\xff\xd8\xff\xe0 no picture \xff\xd9", "damaged_photo"),
        (saved(flag())[:-30], "damaged_photo"),
        (saved(flag(), "PNG")[:-40], "damaged_photo"),
        (saved(flag(), "WEBP")[:-40], "damaged_photo"),
        (png_that_claims(30_000, 30_000), "too_many_pixels"),
        (png_that_claims(9000, 9000, save_all=True, append_images=[flag(8, 8)]), "too_many_pixels"),
    ],
    ids=range(9),
)
def test_what_cannot_be_kept_is_refused_with_its_cause(data, code):
    with pytest.raises(BadValue) as refusal:
        jpegs.normalised(data)

    assert refusal.value.code == code


def test_a_thumbnail_keeps_the_shape():
    assert opened(jpegs.thumbnail(saved(flag(640, 320)), 100)).size == (100, 50)
