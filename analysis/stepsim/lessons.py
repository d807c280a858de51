"""The command `stepsim lessons`."""

import argparse
import os
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from markdown_it.tree import SyntaxTreeNode

from stepsim._lesson import Lesson, all_lessons, find_lesson, plots_in, run_command

_WIDTH = 80
_EXAMPLES = """\
Examples:
  stepsim lessons                  # lists them
  stepsim lessons 1                # reads and runs the first
  stepsim lessons --html course    # pages for a class that installs nothing"""


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "stepsim lessons",
        description="Learn the step-time equation in twelve lessons",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("lesson", metavar="NUMBER", nargs="?", help="The lesson to read")
    parser.add_argument("--html", metavar="FOLDER", type=Path, help="Write them as pages, with their plots")
    options = parser.parse_args(argv)

    lessons = all_lessons()
    chosen = None if options.lesson is None else find_lesson(lessons, options.lesson)
    if options.html is not None:
        from stepsim._lesson_pages import write_pages  # Only the pages need the plotting library.

        print(f"Lessons     {write_pages([chosen] if chosen else lessons, options.html)}")
    elif chosen is not None:
        print(*_paragraphs_of(chosen), sep="\n\n")
        if chosen is not lessons[-1]:
            print(f"\nNext: stepsim lessons {chosen.number + 1}")
    else:
        print(_bold("t_step = t_load + t_host + t_transfer + t_compute + t_sync + t_save"), end="\n\n")
        print(*(f"{lesson.number:>4}  {lesson.title}" for lesson in lessons), sep="\n")
        print("\nBegin with 'stepsim lessons 1'. 'stepsim lessons --html FOLDER' adds the plots.")


def _paragraphs_of(lesson: Lesson) -> Iterator[str]:
    yield _bold(f"Lesson {lesson.number}: {lesson.title}")
    question, *blocks = lesson.blocks
    yield _wrapped(question, "  ", "  ")
    yield _bold("The scenario")
    yield textwrap.indent(lesson.scenario, "  ")
    for block in blocks:
        if block.type == "fence":
            yield f"{_bold('$ ' + block.content.strip())}\n{run_command(block.content).text().rstrip()}"
        elif block.type == "code_block":
            yield textwrap.indent(block.content.rstrip(), "  ")
        elif block.type == "heading":
            yield _bold(_wrapped(block))
        elif block.type == "bullet_list":
            yield "\n".join(_wrapped(item, "- ", "  ") for item in block.children)
        elif not plots_in(block):
            yield _wrapped(block)


def _wrapped(block: SyntaxTreeNode, first: str = "", others: str = "") -> str:
    pieces = {"text": "{}", "code_inline": "'{}'", "softbreak": " "}
    text = "".join(pieces[node.type].format(node.content) for node in block.walk() if node.type in pieces)
    return textwrap.fill(text, _WIDTH, initial_indent=first, subsequent_indent=others, break_on_hyphens=False)


def _bold(text: str) -> str:
    has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[1m{text}\x1b[0m" if has_colour else text
