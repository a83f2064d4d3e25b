"""The reference of the commands and of the settings, as Markdown."""

import inspect
import json

import msgspec
import typer
from sphinx.pycode import ModuleAnalyzer

from csiwatch.cli.app import app
from csiwatch.live import config


def commands() -> str:
    return "\n\n".join(
        part
        for name, command in typer.main.get_command(app).commands.items()
        for part in _command(name, command)
    )


def _command(name, command):
    context = typer.Context(command, info_name=f"csiwatch {name}")
    yield f"## {name}"
    yield _verbatim(command.get_usage(context).removeprefix("Usage: "))
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        yield _verbatim(paragraph[2:]) if paragraph.startswith("\b") else paragraph
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    yield "\n".join(f"- `{usage}`: {meaning}" for usage, meaning in records)


def _verbatim(text):
    return f"```text\n{text}\n```"


def settings() -> str:
    tables = {
        "At the top of the file": config.Config,
        "In `[links.NAME]`": config.LinkConfig,
        "In `[rooms.NAME]`": config.RoomConfig,
    }
    return "\n\n".join(
        "\n".join([f"### {title}\n", "| Key | Default | Meaning |", "|-|-|-|", *_keys(struct)])
        for title, struct in tables.items()
    )


def _keys(struct):
    docstrings = ModuleAnalyzer.for_module(config.__name__).find_attr_docs()
    for field in msgspec.structs.fields(struct):
        meaning = " ".join(docstrings.get((struct.__name__, field.name), []))
        has_default = field.default not in (None, msgspec.NODEFAULT)
        default = f"`{json.dumps(field.default)}`" if has_default else ""
        yield f"| `{field.name}` | {default} | {meaning} |"
