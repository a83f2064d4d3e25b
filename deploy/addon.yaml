# `make addon` puts this, as config.yaml, into a folder for Home Assistant's /addons.
name: csiwatch
slug: csiwatch
version: "0.2.0"
description: Motion, presence and an intruder alarm from Wi-Fi signals
arch: [aarch64, amd64]
startup: application
services: ["mqtt:need"]
# Boards are told apart by their addresses, which a published port would hide.
host_network: true
uart: true
map: ["addon_config:rw"]
ingress: true
ingress_port: 8765
panel_icon: mdi:motion-sensor
