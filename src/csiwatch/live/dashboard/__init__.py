"""The page that shows a monitor, and its server."""
