"""Watching radios live: sources in; events, Home Assistant and a dashboard out."""
