"""The `csiwatch` command. Each module parses, calls and prints; heavy imports wait for the call."""

from csiwatch.cli.app import main

__all__ = ["main"]
