from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.accuracy import page
from benchmarks.accuracy.__main__ import SECTIONS
from benchmarks.accuracy.run import Run


@pytest.mark.parametrize("name", ["actions", "delay"])
def test_a_section_fills_its_own_place_in_the_page(tmp_path, name):
    copy = tmp_path / "page.md"
    copy.write_text(page.PAGE.read_text(encoding="utf-8"), encoding="utf-8")
    with ThreadPoolExecutor(1) as pool:
        table = SECTIONS[name](Run(pool, tmp_path, scale=0, first_seed=0))

    page.rewrite(name, table, copy)

    text = copy.read_text(encoding="utf-8")
    assert f"<!-- {name} -->\n\n{table}\n\n<!-- /{name} -->" in text
    assert all(f"<!-- {other} -->" in text for other in SECTIONS)
    assert len({line.count("|") for line in table.splitlines()}) == 1
