"""The lessons as HTML pages, which need no script and no network."""

import base64
from collections.abc import Iterator
from pathlib import Path

from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup

from stepsim import _core
from stepsim._charts.chart import Chart, picture, themed
from stepsim._errors import InputError
from stepsim._files import write_atomically
from stepsim._html import render
from stepsim._lesson import MARKDOWN, Lesson, plots_in, run_command
from stepsim._report import plot
from stepsim._result import result_of, table_of

_PLOT_WIDTH = 700


def write_pages(lessons: list[Lesson], folder: Path) -> Path:
    """Returns the first page."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder '{folder}': {error.strerror}; choose another place") from error
    for place, lesson in enumerate(lessons):
        around = {"before": lessons[place - 1 : place] if place else [], "after": lessons[place + 1 : place + 2]}
        page = render("lesson.html", title=lesson.title, lesson=lesson, pieces=list(_pieces_of(lesson)), **around)
        write_atomically(folder / f"{lesson.name}.html", page.encode())
    questions = [(lesson, _html_of(lesson.blocks[0].children[0])) for lesson in lessons]
    write_atomically(folder / "index.html", render("lessons.html", title="Lessons", questions=questions).encode())
    return folder / "index.html"


def _pieces_of(lesson: Lesson) -> Iterator[dict[str, object]]:
    for block in lesson.blocks:
        if block.type == "fence":
            outcome = run_command(block.content)
            yield {"command": block.content.strip(), "output": outcome.text().rstrip()}
        elif names := plots_in(block):
            drawn = result_of(outcome) if isinstance(outcome, _core.Run) else table_of(outcome)
            yield from (_figure(plot(drawn, name)) for name in names)
        else:
            yield {"html": _html_of(block)}


def _html_of(block: SyntaxTreeNode) -> Markup:
    return Markup(MARKDOWN.renderer.render(block.to_tokens(), MARKDOWN.options, {}))


def _figure(chart: Chart) -> dict[str, object]:
    svg = picture(themed(chart.spec | {"width": _PLOT_WIDTH}), ".svg")
    return {"chart": chart, "svg": base64.b64encode(svg).decode()}
