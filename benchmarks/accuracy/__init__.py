"""How well motion is found, on real and simulated recordings: `python -m benchmarks.accuracy`."""
