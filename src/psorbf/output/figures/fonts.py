"""Choosing installed fonts: the user's first, and then others for the characters that they lack."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from psorbf.config.settings import Plots
from psorbf.errors import UserError, did_you_mean
from psorbf.phrases import LANGUAGES, catalogue

BASE_FAMILY = "DejaVu Sans"  # comes with matplotlib, and has the minus sign that SimHei lacks
FALLBACK_FAMILIES = (
    # Windows
    *("Microsoft YaHei", "SimHei", "DengXian", "SimSun"),
    *("Microsoft JhengHei", "Yu Gothic", "Malgun Gothic"),
    # macOS
    *("PingFang SC", "Hiragino Sans GB", "Heiti TC", "Arial Unicode MS"),
    # Linux
    *("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Source Han Sans CN"),
    *("Noto Sans CJK JP", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
)
# Word shows these fonts under names that matplotlib does not know.
CHINESE_NAMES = {
    **{"宋体": "SimSun", "黑体": "SimHei", "楷体": "KaiTi", "仿宋": "FangSong"},
    **{"微软雅黑": "Microsoft YaHei", "等线": "DengXian"},
}
GET_A_FONT = (
    "For Chinese, Japanese or Korean, add the cjk extra's font: pip install noto-cjk-sans-otc"
)
JOURNALS_ASK_FOR = ("Times", "Arial", "Helvetica", "Liberation", "Sim", "Songti", "Noto S")
MOST_LISTED = 20


class Fonts:
    """Each character is drawn in the first of `families` that has it."""

    def __init__(self, plots: Plots) -> None:
        names = [] if plots.font == "auto" else plots.font
        self.families = list(dict.fromkeys([*map(_family_named, names), BASE_FAMILY]))
        self.were_enough = True
        language = LANGUAGES.index(plots.language)
        if not self.cover("".join(texts[language] for texts in catalogue().values())):
            raise UserError(
                f"plots.language is {plots.language}, but no font for it was found. Name one in "
                f"plots.font, after any for Latin letters. {GET_A_FONT}"
            )

    def cover(self, text: str) -> bool:
        """Add only as many families as the text needs. False if it cannot be drawn."""
        missing = {each for each in text if not each.isascii()}
        for family in self.families:
            missing = _lacking(family, missing)
        candidates = _fallbacks()
        while missing and (family := next(candidates, "")):
            if (still_missing := _lacking(family, missing)) != missing:
                self.families.append(family)
                missing = still_missing
        self.were_enough &= not missing
        return not missing

    @property
    def are_truetype(self) -> bool:
        """As against fonts with PostScript outlines, which many for Chinese have."""
        fonts = filter(None, map(_open, self.families))
        return all((table := font.get_sfnt_table("maxp")) and table["maxPoints"] for font in fonts)


def _family_named(name: str) -> str:
    wanted = CHINESE_NAMES.get(name, name).casefold()
    for installed in _installed():
        for family in installed:
            if family.casefold() == wanted and _open(family):
                return family
    installed.sort(key=lambda family: not family.startswith(JOURNALS_ASK_FOR))
    chinese = [family for family in installed if not _lacking(family, set("中文图"))]
    latin = [family for family in installed if not _lacking(family, set("Aaé0%"))]
    raise UserError(
        f"plots.font: '{name}' is not installed.{did_you_mean(name, installed)} "
        f"These would serve: {', '.join(latin[:MOST_LISTED])}. "
        + (f"For Chinese: {', '.join(chinese[:MOST_LISTED])}." if chinese else GET_A_FONT)
    )


def _fallbacks() -> Iterator[str]:
    for installed in _installed():
        yield from (family for family in FALLBACK_FAMILIES if family in installed)


def _installed() -> Iterator[list[str]]:
    """The families that matplotlib has listed, and again after each slower place is searched."""
    for files in (list, _cjk_extra, _system_fonts):
        for file in sorted(
            set(files()) - {font.fname for font in font_manager.fontManager.ttflist}
        ):
            with suppress(OSError, RuntimeError, ValueError):
                font_manager.fontManager.addfont(file)
        families = {font.name for font in font_manager.fontManager.ttflist}
        # That one has a box for every character.
        yield sorted(family for family in families if not family.startswith("Last Resort"))


def _cjk_extra() -> list[str]:
    with suppress(ImportError):
        from noto_cjk_sans_otc import FONT_PATH

        return [str(FONT_PATH)]
    return []


@cache
def _system_fonts() -> list[str]:
    """They may have been installed since matplotlib made its list."""
    return font_manager.findSystemFonts()


def _lacking(family: str, characters: set[str]) -> set[str]:
    font = _open(family) if characters else None
    return {each for each in characters if not (font and font.get_char_index(ord(each)))}


def _open(family: str) -> FT2Font | None:
    """None for a font that was removed or damaged after matplotlib listed it."""
    try:
        wanted = font_manager.FontProperties(family=[family])
        return font_manager.get_font(font_manager.findfont(wanted, fallback_to_default=False))
    except ValueError, OSError, RuntimeError:
        return None
