"""Time and memory, beside the best peer where there is one: `python -m benchmarks.speed`."""
