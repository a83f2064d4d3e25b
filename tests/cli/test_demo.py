import json
import re
import subprocess
import sys

from matplotlib.image import imread

# Importing a module that is None fails, as it does where PyTorch is not installed.
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from csiwatch.cli import main; main()"


def test_the_demo_finds_and_names_walkers_without_pytorch(cli, tmp_path):
    command = [sys.executable, "-c", WITHOUT_TORCH, "demo"]
    first = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    folder = tmp_path / "csiwatch-demo"
    walks = [line.split()[2:] for line in first.stdout.split("\n\n")[0].splitlines()[1:]]
    assert all(found in (truth, "undecided") for found, truth in walks if truth != "stranger")
    assert any(found == truth for found, truth in walks)
    assert imread(folder / "evening.png").std() > 0.1
    scored = cli("evaluate", folder / "evening.truth.csv", folder / "evening.found.csv", "--json")
    figures = json.loads(scored.out)
    assert figures["matched"] == figures["events"] == len(walks)
    assert re.search(r" still +1\d\.\d\n.* empty\n", first.stdout, re.DOTALL)
    assert imread(folder / "evening.sitter.png").std() > 0.1

    again = cli("demo", "-o", folder)

    assert again.out.replace(f"{tmp_path}/", "") == first.stdout
    assert "Enrolling" not in again.err
