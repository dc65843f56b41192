"""Choosing installed fonts that can draw the users' text."""

from collections.abc import Iterator
from contextlib import suppress

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

BASE_FAMILY = "DejaVu Sans"  # comes with matplotlib, and has the minus sign that SimHei lacks
FALLBACK_FAMILIES = (
    # Windows
    "Microsoft YaHei",
    "SimHei",
    "DengXian",
    "SimSun",
    "Microsoft JhengHei",
    "Yu Gothic",
    "Malgun Gothic",
    # macOS
    "PingFang SC",
    "Hiragino Sans GB",
    "Heiti TC",
    "Arial Unicode MS",
    # Linux. Before matplotlib 3.11, a Noto collection is known by its first face, the JP one.
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Source Han Sans CN",
    "Noto Sans CJK JP",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
)


def choose_families(characters: set[str]) -> list[str]:
    """The base family, and only as many others as these characters need."""
    families, missing = [BASE_FAMILY], undrawable(characters, [BASE_FAMILY])
    candidates = _candidates()
    while missing and (family := next(candidates, None)):
        still_missing = undrawable(missing, [family])
        if still_missing != missing:
            families.append(family)
        missing = still_missing
    return families


def undrawable(characters: set[str], families: list[str]) -> set[str]:
    missing = {character for character in characters if not character.isascii()}
    for family in families:
        if missing and (font := _open(family)):
            missing = {each for each in missing if not font.get_char_index(ord(each))}
    return missing


def _candidates() -> Iterator[str]:
    yield from _installed()
    # Only now the `cjk` extra, whose 19 MB take a while to index.
    with suppress(ImportError):
        from noto_cjk_sans_otc import FONT_PATH

        if all(font.fname != str(FONT_PATH) for font in font_manager.fontManager.ttflist):
            font_manager.fontManager.addfont(str(FONT_PATH))
            yield from _installed()


def _installed() -> list[str]:
    names = {font.name for font in font_manager.fontManager.ttflist}
    return [family for family in FALLBACK_FAMILIES if family in names]


def _open(family: str) -> FT2Font | None:
    """None for a font that was removed or damaged after matplotlib listed it."""
    try:
        wanted = font_manager.FontProperties(family=[family])
        return font_manager.get_font(font_manager.findfont(wanted, fallback_to_default=False))
    except (ValueError, OSError, RuntimeError):
        return None
