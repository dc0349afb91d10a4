"""Makes of any picture the JPEG that a book keeps: upright, shrunk, and with no hidden tags."""

import io
import re
import struct
from collections.abc import Callable
from contextlib import suppress

from PIL import ExifTags, Image, ImageCms
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from taskbook.spec.fields.base import BadValue

LONGEST_SIDE = 1280  # As on a terminal.
QUALITY = 85
MEGABYTE = 2**20
MAX_BYTES = 50 * MEGABYTE
# More than any picture needs at `LONGEST_SIDE` and `QUALITY`.
MAX_KEPT_BYTES = 3 * MEGABYTE
MAX_PIXELS = 40_000_000
MAX_JPEG_PIXELS = 110_000_000  # A JPEG is shrunk as it is decoded.

DECODERS: dict[re.Pattern[bytes], Callable[[io.BytesIO], Image.Image]] = {
    re.compile(rb"\xff\xd8\xff"): JpegImageFile,
    re.compile(rb"\x89PNG"): PngImageFile,
    re.compile(rb"RIFF.{4}WEBP", re.DOTALL): WebPImageFile,
}
HEIC = re.compile(rb".{4}ftyp(hei[cxms]|hev[cx]|m[is]f1)", re.DOTALL)
START_BYTES = 12
PNG_HEADER = re.compile(rb"\0\0..IHDR(?P<width>.{4})(?P<height>.{4})", re.DOTALL)
# What Pillow raises for a file that it cannot decode.
DAMAGE = (OSError, SyntaxError, ValueError, EOFError, struct.error, Image.DecompressionBombError)

# What makes a picture upright, by its EXIF orientation.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Within a JPEG's pixels, 0xFF is followed only by zero or by a restart marker.
MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
END_MARKER = b"\xff\xd9"
# Segments that hold no tags: frames, tables and scans, JFIF with no thumbnail, and colour profiles.
UNTAGGED = re.compile(rb"\xff([\xc0-\xc4\xda\xdb\xdd]|\xe0\x00\x10JFIF|\xe2..ICC_PROF)", re.DOTALL)


def normalised(data: bytes) -> bytes:
    """Return a JPEG, PNG or WebP picture as a book keeps it, or raise `BadValue` with the cause.

    One that is so already comes back unchanged, and so keeps its digest.
    """
    check_size(len(data))
    picture = _opened(data)
    try:
        if _is_normal(picture, data):
            picture.draft(None, (1, 1))
            picture.load()
            return data
        return _as_jpeg(_redrawn(picture))
    except DAMAGE:
        raise _damaged() from None


def without_tags(jpeg: bytes) -> bytes:
    """Return a stored photo without the tags that an earlier release kept, unless it is damaged."""
    if not _is_untagged(jpeg):
        with suppress(BadValue):
            return normalised(jpeg)
    return jpeg


def thumbnail(jpeg: bytes, side: int) -> bytes:
    """Return a stored photo at most `side` pixels wide and high, or raise `BadValue`."""
    picture = _opened(jpeg)
    try:
        return _as_jpeg(_redrawn(picture, side))
    except DAMAGE:
        raise _damaged() from None


def is_known_start(start: bytes) -> bool:
    """Return True if a file's first `START_BYTES` are those of a picture."""
    return any(pattern.match(start) for pattern in (*DECODERS, HEIC))


def check_size(size: int) -> None:
    """Refuse a picture's file of too many bytes."""
    if size > MAX_BYTES:
        raise BadValue("too_long", f"This picture is larger than {MAX_BYTES // MEGABYTE} MB.")


def _damaged() -> BadValue:
    return BadValue("damaged_photo", "This picture is damaged or cut short.")


def _opened(data: bytes) -> Image.Image:
    """Return a picture of which only the header has been read."""
    decoder = next((decoder for start, decoder in DECODERS.items() if start.match(data)), None)
    if decoder is None and HEIC.match(data):
        raise BadValue("heic_photo", "This is a HEIC picture. Save it as JPEG first.")
    if decoder is None:
        raise BadValue("not_photo", "This is not a JPEG, PNG or WebP picture.")
    if decoder is PngImageFile:
        # Pillow makes room for an animated PNG as soon as it is opened.
        for header in PNG_HEADER.finditer(data):
            _check_pixels(int.from_bytes(header["width"]), int.from_bytes(header["height"]))
    try:
        picture = decoder(io.BytesIO(data))
    except DAMAGE:
        raise _damaged() from None
    _check_pixels(*picture.size, MAX_JPEG_PIXELS if decoder is JpegImageFile else MAX_PIXELS)
    return picture


def _check_pixels(width: int, height: int, limit: int = MAX_PIXELS) -> None:
    if width * height > limit:
        raise BadValue(
            "too_many_pixels",
            f"This picture is too large: {width:,} by {height:,} pixels. "
            f"The limit is {limit // 10**6} megapixels.",
        )


def _is_normal(picture: Image.Image, data: bytes) -> bool:
    is_small = max(picture.size) <= LONGEST_SIDE and len(data) <= MAX_KEPT_BYTES
    is_plain = picture.format == "JPEG" and picture.mode in ("RGB", "L")
    return is_small and is_plain and _is_untagged(data) and _has_usual_colours(picture)


def _is_untagged(jpeg: bytes) -> bool:
    """Return True if a JPEG holds only its picture, with nothing between its scans or after it."""
    position = len(END_MARKER)
    while marker := MARKER.search(jpeg, position):
        if marker[0] == END_MARKER:
            return marker.end() == len(jpeg)
        if not UNTAGGED.match(jpeg, marker.start()):
            return False
        position = marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2])
    return False


def _has_usual_colours(picture: Image.Image) -> bool:
    """Return True if it has no colour profile, or that of sRGB, which a browser's canvas adds."""
    if "icc_profile" not in picture.info:
        return True
    with suppress(ImageCms.PyCMSError):
        return "sRGB" in ImageCms.getProfileDescription(_profile_of(picture))
    return False


def _profile_of(picture: Image.Image) -> io.BytesIO:
    return io.BytesIO(picture.info["icc_profile"] or b"")


def _redrawn(picture: Image.Image, side: int = LONGEST_SIDE) -> Image.Image:
    """Return the picture shrunk and upright, in sRGB, and on white where it was transparent."""
    scale = min(1, side / max(picture.size))
    size = (max(1, round(picture.width * scale)), max(1, round(picture.height * scale)))
    picture.draft(None, size)
    picture.load()
    drawn = _in_eight_bits(picture).resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    if drawn.mode == "RGBA":
        drawn = Image.alpha_composite(Image.new("RGBA", size, "white"), drawn).convert("RGB")
    # Pixels are still worth having if the tags that describe them are damaged.
    if not _has_usual_colours(picture):
        with suppress(ImageCms.PyCMSError):
            usual = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                drawn, _profile_of(picture), usual, outputMode="RGB"
            )
            drawn = converted or drawn
    with suppress(*DAMAGE):
        if (orientation := picture.getexif().get(ExifTags.Base.Orientation, 1)) in TURNS:
            drawn = drawn.transpose(TURNS[orientation])
    return drawn.convert("RGB")


def _in_eight_bits(picture: Image.Image) -> Image.Image:
    """Return the picture in a mode that can be shrunk smoothly."""
    if picture.mode.startswith("I"):
        return picture.point(lambda grey: grey / 256).convert("L")
    if picture.has_transparency_data:
        return picture if picture.mode == "RGBA" else picture.convert("RGBA")
    return picture.convert("RGB") if picture.mode in ("1", "P") else picture


def _as_jpeg(picture: Image.Image) -> bytes:
    picture.info.clear()  # Or Pillow would copy a comment.
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=QUALITY)
    return file.getvalue()
