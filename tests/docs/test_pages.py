"""The manual's Python runs, its commands parse, and its links lead somewhere."""

import re
import sys
from pathlib import Path
from types import ModuleType

import click
import matplotlib.pyplot as plt
import pytest

from support.usage import examples_in, parse

ROOT = Path(__file__).parents[2]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL, *sorted(ROOT.glob("examples/*/README.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def each_page(holding):
    pages = [page for page in PAGES if re.search(holding, page.read_text(), re.MULTILINE)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def programs(text):
    """Each block of Python, padded so that a traceback gives the page's line numbers."""
    for block in FENCED.finditer(text):
        before = text[: block.start(2)]
        if block[1] == "python" and not before.endswith("<!-- not run -->\n```python\n"):
            yield "\n" * before.count("\n") + block[2]


def shell_text(text):
    """The blocks of shell, and the indented ones."""
    fenced = [body for language, body in FENCED.findall(text) if language in ("sh", "console", "")]
    return "\n".join([*fenced, *re.findall(r"^ {4}.*", FENCED.sub("", text), re.MULTILINE)])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCED.sub("", page.read_text())):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@each_page("^```python")
def test_the_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    module = ModuleType("__main__")  # As when the reader pastes the blocks into one script.
    monkeypatch.setitem(sys.modules, "__main__", module)
    for program in programs(page.read_text()):
        exec(compile(program, page, "exec"), vars(module))
    plt.close("all")


@each_page(r"^ *(\$ )?\S*dataworth ")
def test_the_commands_parse(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in examples_in(shell_text(page.read_text())):
        parse(words)


@each_page(r"\]\(")
def test_the_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_each_page_is_in_the_readme():
    readme = (ROOT / "README.md").read_text()
    paths = (page.relative_to(ROOT).as_posix() for page in MANUAL)
    assert [path for path in paths if f"({path})" not in readme] == ["docs/index.md"]


def test_a_faulty_page_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b`, c\n[one](#a-b-c) [two](#gone) [three](gone.md)\n"
        "```sh\ndataworth plan \\\n  --gone  # why\n```\n\n    dataworth gone\n\n"
        "<!-- not run -->\n```python\nskipped\n```\n```python\nkept\n```\n"
    )
    assert list(broken_links(page)) == ["#gone", "gone.md"]
    assert [program.strip() for program in programs(page.read_text())] == ["kept"]
    examples = list(examples_in(shell_text(page.read_text())))
    assert examples == [["plan", "--gone"], ["gone"]]
    for words in examples:
        with pytest.raises(click.UsageError, match="gone"):
            parse(words)
