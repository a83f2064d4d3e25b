blueprint:
  name: "csiwatch: tell me when the home is not being watched"
  description: A room has lost all its links, or csiwatch or the broker is down.
  domain: automation
  input:
    watching:
      name: csiwatch's Watching sensor
      default: binary_sensor.csiwatch_watching
      selector:
        entity:
          filter:
            integration: mqtt
            domain: binary_sensor
    notifier:
      name: Notifier
      description: The action that reaches your phone, such as notify.mobile_app_pixel.
      default: notify.notify
      selector:
        text:
    seconds:
      name: After
      default: 120
      selector:
        number:
          min: 1
          max: 3600
          unit_of_measurement: s

variables:
  watching: !input watching

mode: restart

triggers:
  - trigger: state
    entity_id: !input watching
    from: "on"
  # If csiwatch is dead already, the sensor never changes.
  - trigger: homeassistant
    event: start

actions:
  - wait_template: "{{ is_state(watching, 'on') }}"
    timeout: !input seconds
  - condition: "{{ not wait.completed }}"
  - action: !input notifier
    data:
      title: csiwatch
      message: >-
        {% if is_state(watching, 'off') %}
        Not being watched: {{ (state_attr(watching, 'unwatched') or []) | join(', ') }}
        {% else %}
        Not being watched: csiwatch does not answer
        {% endif %}
