"""Passwords and tokens, which are never in the settings."""

import os
from pathlib import Path


def secret(name: str) -> str | None:
    """The environment variable `CSIWATCH_<name>`, or the file that `CSIWATCH_<name>_FILE` names."""
    if path := os.environ.get(f"CSIWATCH_{name}_FILE"):
        return Path(path).read_text("utf-8-sig", errors="replace").strip() or None
    return os.environ.get(f"CSIWATCH_{name}") or None
