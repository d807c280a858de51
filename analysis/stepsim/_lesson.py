"""Reads a lesson, which is the comment at the top of a bundled scenario, and runs its commands.

The comment is Markdown, and its first line is the title. Beside prose it has:

- sums, indented, one a line: a label, two spaces or more, and `expression = value`;
- commands of stepsim, each in an `sh` block, whose output the reader is shown;
- plots of the last command's result, as `![](NAME)`.
"""

import itertools
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from stepsim._errors import InputError
from stepsim._program import call

MARKDOWN = MarkdownIt("commonmark", {"html": False})


@dataclass(frozen=True)
class Lesson:
    name: str
    number: int
    title: str
    text: str
    scenario: str

    @property
    def blocks(self) -> list[SyntaxTreeNode]:
        return SyntaxTreeNode(MARKDOWN.parse(self.text)).children


def all_lessons() -> list[Lesson]:
    names = re.findall(r"^  (lesson-\S+)", call(["list", "scenarios"])[0], re.MULTILINE)
    return [_read(name) for name in sorted(names)]


def find_lesson(lessons: list[Lesson], wanted: str) -> Lesson:
    for lesson in lessons:
        if wanted.lstrip("0") in (lesson.name, str(lesson.number)):
            return lesson
    raise InputError(f"there is no lesson {wanted!r}; give a number from 1 to {len(lessons)}")


def plots_in(block: SyntaxTreeNode) -> list[str]:
    return [str(node.attrs["src"]) for node in block.walk() if node.type == "image"]


def run_command(command: str, folder: Path) -> tuple[str, Path]:
    """Returns what the command prints, without the line that names its result, and that result."""
    result = folder / "result.h5"
    arguments = shlex.split(command.replace("\\\n", " "))[1:]
    output, _ = call([*arguments, "--output", result.name], folder)
    return re.sub(r"^Result .*\n", "", output, flags=re.MULTILINE).rstrip(), result


def _read(name: str) -> Lesson:
    lines = call(["show", name, "--sources"])[0].splitlines()
    comment = [line[2:] for line in itertools.takewhile(lambda line: line.startswith("#"), lines)]
    label, _, title = comment[0].partition(": ")
    return Lesson(name, int(label.split()[1]), title, "\n".join(comment[1:]) + "\n", "\n".join(lines[len(comment) :]))
