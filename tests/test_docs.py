import doctest
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def text(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


def docstrings_with_examples():
    for file in sorted((ROOT / "src").rglob("*.py")):
        if ">>>" in text(file):
            name = ".".join(file.relative_to(ROOT / "src").with_suffix("").parts)
            found = doctest.DocTestFinder().find(import_module(name.removesuffix(".__init__")))
            yield from (docstring for docstring in found if docstring.examples)


@pytest.mark.parametrize("docstring", [*docstrings_with_examples()], ids=lambda it: it.name)
def test_the_docstring_examples_run(docstring, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not any(doctest.SKIP in example.options for example in docstring.examples)
    assert doctest.DocTestRunner(verbose=False).run(docstring).failed == 0


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_python_examples_run(page, tmp_path):
    script = tmp_path / "example.py"
    script.write_text("\n".join(examples(page)), encoding="utf-8")
    ran = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    if page.name == "dataset.md":
        assert len(examples(page)[-1].splitlines()) <= 10
        assert int(re.search(r"accuracy: (\d+)%", ran.stdout)[1]) > 60  # chance is 33


def unknown_in(cli, pages):
    """The commands and options that these texts use, and that do not exist."""
    used = {
        (command, option)
        for page in pages
        for command, rest in re.findall(r"(?:^|`|\| )csiwatch ([a-z][a-z-]*)([^`\n|]*)", page, re.M)
        for option in ["--help", *re.findall(r" (--[a-z-]+)", rest)]
    }
    helps = {name: cli(name, "--help").out for name in {name for name, _ in used}}
    return sorted(it for it in used if it[1] not in re.findall("--[a-z-]+", helps[it[0]]))


def code_in(page):
    """Prose may begin a line with the project's name."""
    return "\n".join(re.findall(r"^```.*?^```|`[^`]+`", text(page), re.MULTILINE | re.DOTALL))


def test_the_commands_and_options_in_the_docs_exist(cli):
    assert unknown_in(cli, map(code_in, PAGES)) == []


def test_a_command_or_option_that_does_not_exist_is_noticed(cli):
    page = "`csiwatch dance` and `csiwatch segment a.dat --plo b.png --rate 9`"
    assert unknown_in(cli, [page]) == [("dance", "--help"), ("segment", "--plo")]
