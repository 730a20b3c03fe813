"""Fonts: BDF bitmaps, and outlines drawn at a size in whole pixels."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from .model import MAX_GLYPH_PIXELS, AssetError, Converted, Font, Glyph

# Every font gets those of these that it has, and any others that the game's sources hold.
ALWAYS = frozenset(map(chr, (*range(0x20, 0x7F), *range(0xA0, 0x180))))
_NO_CHARACTER = "\uffff"

Drawn = tuple[str, int, Image.Image, int]
"""A character, its advance, a picture as tall as the line, and the pen's place in that."""


def convert(path: Path, characters: frozenset[str]) -> Converted:
    wanted = sorted(ALWAYS | characters)
    name = path.stem
    if path.suffix.lower() == ".bdf":
        drawn = _read_bdf(path.read_text(encoding="latin-1"), set(wanted))
    elif sized := re.fullmatch(r"(.+?)[-_. ]([1-9][0-9]?)(?:px)?", name):
        name, drawn = sized[1], _draw_outlines(path, int(sized[2]), wanted)
    else:
        return Converted(
            warnings=[f"not used: end its name with a size in pixels, as {name}_12{path.suffix}"]
        )
    pictures = sorted(drawn, key=lambda each: each[0])
    if not pictures:
        raise AssetError("the font has no letters that are numbered as in Unicode")
    converted = Converted([Font(name, pictures[0][2].height, tuple(map(_glyph, pictures)))])
    if missing := sorted(characters - {each[0] for each in pictures}):
        converted.warnings.append(f"the font lacks {''.join(missing[:20])}, which the game holds")
    return converted


def _glyph(drawn: Drawn) -> Glyph:
    character, advance, picture, pen = drawn
    left, _, right, _ = picture.getbbox() or (pen, 0, pen, 0)
    rows = picture.crop((left, 0, right, picture.height)).tobytes()
    return Glyph(ord(character), left - pen, right - left, advance, rows)


def _draw_outlines(path: Path, size: int, wanted: list[str]) -> Iterator[Drawn]:
    try:
        data = io.BytesIO(path.read_bytes())
        font = ImageFont.truetype(data, size, layout_engine=ImageFont.Layout.BASIC)
        height = _checked(sum(font.getmetrics()))

        def draw(character: str) -> Image.Image:
            picture = Image.new("1", (3 * size, height))
            ImageDraw.Draw(picture).text((size, 0), character, 1, font)
            return picture

        absent = draw(_NO_CHARACTER)
        for character in wanted:
            if (picture := draw(character)) != absent or character.isspace():
                yield character, _checked(round(font.getlength(character, "1"))), picture, size
    except OSError as error:
        raise AssetError(f"this is not a readable font ({error})") from None


def _checked(pixels: int) -> int:
    if not 0 <= pixels <= MAX_GLYPH_PIXELS:
        raise AssetError(f"a letter may take {MAX_GLYPH_PIXELS} pixels a side: use a smaller font")
    return pixels


def _numbers(text: str, keyword: str, count: int) -> list[int]:
    found = re.search(rf"(?mi)^\s*{keyword}" + r"[ \t]+(-?\d{1,9})" * count, text)
    if not found:
        raise AssetError(f"this is not a readable BDF font, since a {keyword} line is missing")
    return [int(number) for number in found.groups()]


def _read_bdf(text: str, wanted: set[str]) -> Iterator[Drawn]:
    """Adobe's Glyph Bitmap Distribution Format 2.2. Its y runs upwards from the baseline."""
    header, *glyphs = re.split(r"(?mi)^[ \t]*STARTCHAR", text)
    _, height, _, bottom = _numbers(header, "FONTBOUNDINGBOX", 4)
    for glyph in glyphs:
        (code,) = _numbers(glyph, "ENCODING", 1)
        if not 0 <= code < 0x110000 or chr(code) not in wanted:
            continue
        wanted.remove(chr(code))
        (advance,), (width, rows, x, y) = _numbers(glyph, "DWIDTH", 1), _numbers(glyph, "BBX", 4)
        lines = glyph.upper().partition("BITMAP")[2].partition("ENDCHAR")[0].split()
        try:
            data = b"".join(bytes.fromhex(line)[: (width + 7) // 8] for line in lines)
            ink = Image.frombytes("1", (_checked(width), _checked(rows)), data)
        except ValueError:
            raise AssetError(f"the bitmap of character {code} is damaged") from None
        for distance in (x, y, bottom):
            _checked(abs(distance))
        picture = Image.new("1", (width, _checked(height)))
        picture.paste(ink, (0, height + bottom - y - rows))
        yield chr(code), _checked(advance), picture, -x
