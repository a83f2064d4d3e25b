"""Where events and bytes go: the site, MQTT, a webhook and recordings."""
