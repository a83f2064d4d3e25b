import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def text(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", text(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_python_examples_run(page, tmp_path):
    script = tmp_path / "example.py"
    script.write_text("\n".join(examples(page)), encoding="utf-8")
    ran = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    if page.name == "tutorial-dataset.md":
        assert len(examples(page)[-1].splitlines()) <= 10
        assert int(re.search(r"accuracy: (\d+)%", ran.stdout)[1]) > 60  # chance is 33


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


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
