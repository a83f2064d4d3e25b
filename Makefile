PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs addon home-assistant

demo: .venv/installed
	$(BIN)/csiwatch demo

test: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# From scratch, since Sphinx repeats no warning for a page that has not changed.
docs: .venv/installed-docs
	rm -rf build/manual
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/manual

# A folder to copy into /addons on Home Assistant OS.
addon:
	rm -rf dist/addon && mkdir -p dist/addon/csiwatch
	git archive HEAD pyproject.toml README.md LICENSE src deploy/entry.py | tar -x -C dist/addon/csiwatch
	cp deploy/Dockerfile dist/addon/csiwatch/
	cp deploy/addon.yaml dist/addon/csiwatch/config.yaml

# Home Assistant Core, for the tests that skip without it. It needs a newer Python than we do.
home-assistant: .home-assistant/installed

.home-assistant/installed:
	micromamba create --quiet --yes --prefix $(CURDIR)/.home-assistant --channel conda-forge python=3.14 uv
	.home-assistant/bin/uv pip install --quiet --system-certs --python .home-assistant/bin/python \
		homeassistant==2026.12.4 paho-mqtt==2.1.0 aiohasupervisor==0.11.0
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-docs: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[docs]"
	touch .venv/installed $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch .venv/installed $@
