"""Sphinx's settings. The source is the project's root, so a link works in a clone and the site."""

import re
import shutil
import sys
from pathlib import Path

import csiwatch

sys.path.insert(0, str(Path(__file__).parent))
import generated

project = "csiwatch"
release = csiwatch.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "benchmarks/**"]
exclude_patterns = [".*", "build"]
source_suffix = {".md": "markdown"}
myst_heading_anchors = 3
smartquotes = False  # it would turn the -- of an option into a dash

default_role = "literal"
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"csiwatch {release}"
html_copy_source = False
html_show_copyright = False


def _menu(readme: str) -> str:
    """A part for each row of the README's table of pages, and one for the benchmarks."""
    rows = re.findall(r"^\| (.+?) \| (\[.+) \|$", readme, re.MULTILINE)
    parts = {title: re.findall(r"\]\((.+?)\.md\)", links) for title, links in rows}
    parts["Full results"] = ["benchmarks/**"]
    return "".join(
        "\n".join(["\n```{toctree}", f":caption: {title}", ":hidden:", ":glob:", *pages, "```\n"])
        for title, pages in parts.items()
    )


def _fill_in(app, name, source):
    text = re.sub(r"<!-- generated: (\w+) -->", lambda it: getattr(generated, it[1])(), source[0])
    source[0] = text + _menu(text) if name == root_doc else text


def _add_index(app, error):
    if not error:
        shutil.copyfile(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", _fill_in)
    app.connect("build-finished", _add_index)
