"""The exceptions that csiwatch raises on purpose."""

from importlib.util import find_spec


class CsiwatchError(Exception):
    """The root of every error raised on purpose. Its text is a complete message for a user."""


class InputError(CsiwatchError, ValueError):
    """A file, array or setting cannot be used."""


class MissingExtraError(CsiwatchError, ImportError):
    """A feature needs an optional dependency that is not installed."""


def require_extra(extra: str, *modules: str, feature: str) -> None:
    """Refuse `feature`, naming the `extra` to install, unless all `modules` are present."""
    if not all(find_spec(module) for module in modules):
        raise MissingExtraError(
            f"{feature} needs the '{extra}' extra: "
            f'run pip install ".[{extra}]" in a clone of csiwatch'
        )
