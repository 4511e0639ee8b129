"""Finds installed fonts for the scripts that matplotlib's own font lacks."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from gpuburst.core.errors import warn_caller
from gpuburst.core.wording import listed


def _lacking(path: str, letters: Iterable[str]) -> frozenset[str]:
    from matplotlib.font_manager import get_font

    font = get_font(path)
    return frozenset(letter for letter in letters if not font.get_char_index(ord(letter)))


@cache
def _installed() -> dict[str, str]:
    """The regular file of each family, sans-serif ones first."""
    from matplotlib.font_manager import findSystemFonts, fontManager

    # matplotlib lists the fonts once, and misses any that were installed later.
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):  # not a font that it can draw
            fontManager.addfont(path)
    regular = [
        font
        for font in fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and "Last Resort" not in font.name
    ]
    regular.sort(key=lambda f: ("Sans" not in f.name, "Mono" in f.name, f.name, f.fname))
    return {font.name: font.fname for font in regular}


@cache
def _fallbacks(letters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """A few families that have `letters` between them, and the letters that none has."""
    lacks = {}
    for family, path in _installed().items():
        with suppress(OSError, RuntimeError):  # it was removed since it was listed
            lacks[family] = _lacking(path, letters)
            if not lacks[family]:
                break
    families: list[str] = []
    while True:
        best = min(lacks, key=lambda family: len(lacks[family] & letters))
        if lacks[best] >= letters:
            return families, letters
        families.append(best)
        letters &= lacks[best]


def cover_scripts(figure: Any) -> frozenset[str]:
    """Give the figure's texts the fonts that they need, and return the letters with no font."""
    from matplotlib.font_manager import findfont
    from matplotlib.text import Text

    needs = {}
    for text in figure.findobj(Text):
        letters = [c for c in text.get_text() if c.isprintable() and not c.isascii()]
        if letters and (lacking := _lacking(findfont(text.get_fontproperties()), letters)):
            needs[text] = lacking
    if not needs:
        return frozenset()
    families, missing = _fallbacks(frozenset().union(*needs.values()))
    for text in needs:
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
    return missing


def warn_of_missing(letters: frozenset[str]) -> None:
    if letters:
        message = (
            f"No installed font has {listed(sorted(letters), 5)}, which the plot shows as boxes. "
            "Install the Noto fonts (in Debian, fonts-noto-core and fonts-noto-cjk), or save .svg."
        )
        warn_caller(message)


def is_all_truetype(figure: Any) -> bool:
    """A font with PostScript outlines cannot go into a PDF as TrueType."""
    from matplotlib.font_manager import FontProperties, findfont, get_font
    from matplotlib.text import Text

    families = {family for text in figure.findobj(Text) for family in text.get_fontfamily()}
    fonts = (get_font(findfont(FontProperties(family=[family]))) for family in families)
    tables = (font.get_sfnt_table("maxp") for font in fonts)
    return all(table and table["maxPoints"] for table in tables)
