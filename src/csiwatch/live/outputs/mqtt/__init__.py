"""Links, rooms and the alarm as Home Assistant devices on an MQTT broker."""
