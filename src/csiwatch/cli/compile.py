"""`csiwatch compile`."""

from csiwatch.cli.console import notice


def compile_kernels() -> None:
    """Compile the inner loops now, so that the first run does not wait for them."""
    from csiwatch.live.warm_up import warm_up

    warm_up()
    notice("compiled")
