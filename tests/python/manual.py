"""Runs the examples of a Markdown page, and holds them against the output that the page quotes.

A page runs from top to bottom in one folder, which begins with copies of the checkout's examples.

- An `sh` block runs in bash and must succeed. `stepsim`, `build/stepsim` and `./dev demo` are the program. Commands
  that install or build (`./dev`, `pip`, `conda`, `git`, `cmake` and the like) are not run.
- A `python` block runs too, and shares its names with the page's earlier ones.
- A `text` block directly after either quotes its output. Each line must be a line of standard output or standard
  error, in order. Lines may be left out, and `...` stands for any text.
- A block whose fence says `file=NAME`, as in `yaml file=job.yaml`, is written to that file.
- A command with the comment `# needs WHAT` (a GPU, your own trace) is not run, and only its options are held against
  `--help`. A fence that says `needs WHAT` does that for its whole block.
- A command with the comment `# exits with N` must fail so.

When results have changed, `python tests/python/manual.py PAGE...` writes the quoted output anew.
"""

import contextlib
import difflib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from support import PATIENCE_S, PROGRAM, ROOT, environment, stepsim_in

INSTALLING = re.compile(
    r"\s*(\w+=\S+\s+)*(\S*/)?(dev(?! demo)|pip3?|pipx|uv|conda|mamba|micromamba|git|cmake|ctest|make|apt|apt-get|sudo"
    r"|curl|wget|docker|python3? -m (pip|venv|build))(\s|$)"
)
# A reader who pipes into head does not see the writer's broken pipe.
PRELUDE = 'set -eo pipefail\nhead() { command head "$@"; cat >/dev/null; }\n'


@dataclass
class Example:
    place: str
    language: str
    options: str
    code: str
    quoted_lines: range = range(0)

    @property
    def is_run(self):
        return not self.options.startswith("needs ")


def examples_of(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    examples = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type != "fence":
            continue
        language, _, options = token.info.strip().partition(" ")
        follows_code = before and before.type == "fence" and examples[-1].language in ("sh", "python")
        if language == "text" and not options and follows_code:
            examples[-1].quoted_lines = range(token.map[0] + 1, token.map[1] - 1)
        examples.append(Example(f"{page.name}:{token.map[0] + 1}", language, options, token.content))
    return examples


def outputs_of(page, folder):
    """Yields each example that was run, with what it printed."""
    for name in ("configs", "examples", "scenarios", "tests/benchmark/scenarios"):
        if (ROOT / name).exists():
            shutil.copytree(ROOT / name, folder / name)
    (folder / "build").mkdir()
    (folder / "build/stepsim").symlink_to(PROGRAM)
    names = {}
    for example in examples_of(page):
        if example.options.startswith("file="):
            path = folder / example.options.removeprefix("file=")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(example.code, encoding="utf-8")
        elif example.language == "sh" and (script := script_of(example, folder)):
            yield example, run_script(script, example.place, folder)
        elif example.language == "python":
            code = compile(example.code, example.place, "exec")
            if example.is_run:
                with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as output:
                    exec(code, names)
                yield example, output.getvalue()


def script_of(example, folder):
    lines = []
    for line in example.code.replace("\\\n", " ").splitlines():
        if not example.is_run or "# needs " in line:
            check_options(line, example.place, folder)
        elif failure := re.fullmatch(r"(.*)# exits with (\d+).*", line):
            lines.append(f"status=0; {failure[1]} || status=$?; test $status = {failure[2]}")
        elif line.strip() and not INSTALLING.match(line):
            lines.append(line.replace("./dev demo", "stepsim run demo"))
    return "\n".join(lines)


def check_options(line, place, folder):
    for command, rest in re.findall(r"(?:^|[\s/])stepsim (\w+)([^|#;&]*)", line.partition(" # ")[0]):
        offered = re.findall(r"--[\w-]+", stepsim_in(folder, command, "--help").stdout)
        unknown = set(re.findall(r"(?<= )--[\w-]+", rest)) - set(offered)
        assert not unknown, f"{place}: 'stepsim {command}' has no {unknown}"


def run_script(script, place, folder):
    path = os.pathsep.join([str(folder / "build"), str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", PRELUDE + script],
        cwd=folder,
        env=environment(PATH=path),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0, f"{place}: exit code {done.returncode} from\n{script}\n{done.stdout[-1500:]}"
    return done.stdout


def misquotations(page, folder):
    """For each quoted line that is not in the output: its index in the page, and the most similar line that is."""
    lines = page.read_text(encoding="utf-8").splitlines()
    found = {}
    for example, output in outputs_of(page, folder):
        rest = output.splitlines()
        for index in example.quoted_lines:
            if lines[index].strip() in ("", "..."):
                continue
            pattern = ".*".join(re.escape(" ".join(piece.split())) for piece in lines[index].split("..."))
            line = next((line for line in rest if re.fullmatch(pattern, " ".join(line.split()))), None)
            if line is None:
                line = found[index] = most_similar(lines[index], rest)
            rest = rest if line is None else rest[rest.index(line) + 1 :]
    return found


def most_similar(quoted, lines):
    """The first of them, and by its words, since it is the numbers that have changed."""

    def likeness(line):
        shapes = (re.sub(r"[\d.,]+|[\u2580-\u259f ]+", " ", text) for text in (quoted, line))
        return difflib.SequenceMatcher(None, *shapes).ratio()

    best = max(lines, key=likeness, default="")
    return best if likeness(best) > 0.6 else None


def rewrite(page):
    with tempfile.TemporaryDirectory() as folder:
        changes = misquotations(page, Path(folder))
    lines = page.read_text(encoding="utf-8").splitlines()
    for index, line in changes.items():
        print(f"{page}:{index + 1}: {'nothing like this is printed; mend it by hand' if line is None else line}")
        lines[index] = lines[index] if line is None else line
    page.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "analysis"))
    for argument in sys.argv[1:]:
        rewrite(Path(argument).resolve())
