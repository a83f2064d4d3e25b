"""Presence on real recordings, on simulated ones, and what it costs."""
