"""The manual is current, its links lead somewhere, and the guides' commands run."""

import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest

from docs import reference

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_is_current(page):
    stored = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert stored == reference.PAGES[page](), "run: python -m docs.reference"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8"))
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    broken = [
        (target.name, anchor)
        for target, anchor in targets
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


@pytest.mark.parametrize("guide", ["benchmarks", "new-questions", "language-content"])
def test_a_guides_commands_run(guide, cli, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    text = (ROOT / "docs/guides" / f"{guide}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"(?s)```(\w+)\n(.*?)```", text)
    assert blocks
    for language, block in blocks:
        if language == "python":
            exec(block, {})
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if "--review" in arguments:
                fill_in(arguments[arguments.index("--review") + 1])
            done = cli(*arguments)
            assert (program, done.exit_code) == ("howhard", 0), done.output


def fill_in(path):
    book = openpyxl.load_workbook(path)
    header, *rows = book.worksheets[0].iter_rows()
    column = [cell.value for cell in header].index("your_rating")
    for number, row in enumerate(rows):
        row[column].value = ["A2", "B1", "B2"][number % 3]
    book.save(path)
