"""Figures that show why each interval was found. Each method's module has a `draw`."""

from csiwatch.plots.panels import save

__all__ = ["save"]
