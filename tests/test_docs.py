"""Runs the examples of every page, in a folder made by `qvalidate init`.

- A fenced block whose first line is a comment holding only a file name is saved as that file.
- A `yaml` block that starts with a suite's key must load.
- In a `console` block each `$` line is run. It must exit with 0, or as `# exits N` says, and print
  the lines below it in order, where `...` stands for any text.
- `<!-- needs: NAME... -->` names Python modules or programs that the rest of the page needs.
"""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import click
import pytest

from docs.generate import GENERATORS, files_of
from docs.generate.targets import ADAPTERS
from qvalidate.cli.main import cli as commands
from qvalidate.suite.load import load_suites
from tests.support import ENVIRONMENT, ROOT, needs
from tests.targets.runtimes import installed

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
PART = re.compile(r"^```(\w*)\n(.*?)^```$|^<!-- needs: (.*?) -->$", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"(?:#|//) ([\w./-]+\.\w+)\n")
SHELL = ENVIRONMENT | {"PATH": f"{Path(sys.executable).parent}:{ENVIRONMENT['PATH']}"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def run_session(text, folder):
    for command, shown in re.findall(
        r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE
    ):
        done = subprocess.run(
            command, shell=True, cwd=folder, env=SHELL, capture_output=True, text=True
        )
        printed = done.stdout + done.stderr
        status = re.search(r"# exits (\d+)$", command)
        assert done.returncode == (int(status[1]) if status else 0), f"{command}\n{printed}"
        rest = " ".join(printed.split())
        for piece in re.split(r"\n|\.\.\.", shown):
            if piece := " ".join(piece.split()):
                assert piece in rest, f"{command}\nlacks: {piece}\n{printed}"
                rest = rest.partition(piece)[2]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", PART.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links(page):
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / link if link else page
        assert linked.exists(), link
        assert not anchor or anchor in anchors_of(linked), f"{link}#{anchor}"


@each_page
def test_examples(page, cli):
    assert cli("init", ".").code == 0
    for language, block, needed in PART.findall(page.read_text()):
        for name in needed.split():
            needs(shutil.which(name) or (name.isidentifier() and find_spec(name)), name)
        if named := FILE_NAME.match(block):
            cli.write(named[1], block)
        elif language == "yaml" and re.match("name|include|defaults|datasets|tests", block):
            assert load_suites([cli.write("unnamed.yaml", block)])
        if language == "console":
            run_session(block, cli.folder)


@pytest.mark.parametrize("generator", GENERATORS)
def test_generated_files_are_current(generator):
    if generator == "targets":
        for kind in ADAPTERS:
            installed(kind)
    for path, text in files_of(generator).items():
        assert path.read_text() == text, f"{path.name} is stale; run: make docs"


def options_of(command):
    yield from (name for p in command.params for name in p.opts if name.startswith("--"))
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from options_of(command.get_command(None, name))


def test_every_option_is_documented():
    documented = set(re.findall(r"--[a-z-]+", "".join(page.read_text() for page in PAGES)))
    assert set(options_of(commands)) - documented == {"--version"}
