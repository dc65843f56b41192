"""Writing charts into a folder: each as a figure, and all as the sheets of one workbook."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from psorbf.config.settings import Plots
from psorbf.errors import UserError
from psorbf.output.figures.chart import Chart
from psorbf.output.tables import write_workbook
from psorbf.phrases import catalogue, phrase, speaking

WORKBOOK_NAME = "results.xlsx"

# By the stem of the figure's file. One that gives None does not apply.
Charts = Mapping[str, Callable[[], Chart | None]]


def check_fonts(plots: Plots) -> None:
    """Refuse before the work a font or a language that could not be drawn after it."""
    if plots.enabled and (plots.font, plots.language) != ("auto", "en"):
        from psorbf.output.figures.fonts import Fonts
        from psorbf.output.figures.saving import styled

        with styled(plots):
            Fonts(plots)


def write_charts(
    charts: Charts, folder: Path, plots: Plots, workbook: str = WORKBOOK_NAME
) -> list[str]:
    """Returns notes for the user. A sheet is named by the phrase `STEM.sheet`, or else its stem."""
    notes: list[str] = []
    made: dict[str, Chart] = {}
    with speaking(plots.language), np.errstate(all="ignore"):
        for stem, make in charts.items():
            with survived(stem, notes):
                if chart := make():
                    made[stem] = chart
        with survived(workbook, notes):
            sheets = {_sheet_name(stem): chart.sheet for stem, chart in made.items()}
            write_workbook(folder / workbook, sheets)
        if plots.enabled:
            with survived("the figures", notes):
                _draw(made, folder, plots, notes)
    return notes


def _sheet_name(stem: str) -> str:
    return phrase(f"{stem}.sheet") if f"{stem}.sheet" in catalogue() else stem


def _draw(charts: dict[str, Chart], folder: Path, plots: Plots, notes: list[str]) -> None:
    from psorbf.output.figures.fonts import GET_A_FONT, Fonts
    from psorbf.output.figures.page import Page
    from psorbf.output.figures.saving import save, styled

    with styled(plots):
        fonts = Fonts(plots)
        for stem, chart in charts.items():
            if chart.draw:
                with survived(f"{stem}.png", notes):
                    page = Page(plots, fonts)
                    chart.draw(page)
                    save(page, folder, stem)
    if not fonts.were_enough:
        notes.append(
            f"No installed font can draw some of the names, so figures number them. {GET_A_FONT}"
        )


@contextmanager
def survived(what: str, notes: list[str]) -> Iterator[None]:
    """A finished run is worth more than one of its figures."""
    try:
        yield
    except UserError as error:
        notes.append(f"Could not make {what}. {error}")
    except MemoryError:
        notes.append(f"Could not make {what} in the memory that is free. Lower plots.dpi.")
    except Exception as error:
        notes.append(f"Could not make {what}, which is a bug: {error!r}.")
