blueprint:
  name: "csiwatch: notify me of an alarm"
  description: One notification for each alarm, also for one that was raised while Home Assistant was down.
  domain: automation
  input:
    notifier:
      name: Notifier
      description: The action that reaches your phone, such as notify.mobile_app_pixel.
      default: notify.notify
      selector:
        text:
    monitor:
      name: Monitor
      description: The setting `name` of csiwatch.
      default: home
      selector:
        text:

trigger_variables:
  monitor: !input monitor
  topic: "csiwatch/_home/{{ monitor }}/alert"

# csiwatch repeats an alarm until it is confirmed, and only then sends the next.
# So whatever arrives during a run is a repeat, and is dropped.
mode: single
max_exceeded: silent

triggers:
  - trigger: mqtt
    topic: "{{ topic }}"
    qos: 1

conditions: "{{ trigger.payload_json is defined and trigger.payload_json.event == 'alarm' }}"

actions:
  - variables:
      alarm: "{{ trigger.payload_json }}"
  - action: !input notifier
    data:
      title: csiwatch
      message: "{{ alarm.message }} ({{ (alarm.time | as_datetime | as_local).strftime('%a %H:%M') }})"
      data:
        tag: "csiwatch-{{ alarm.id }}"
  - alias: Confirm it, until the broker has that
    repeat:
      sequence:
        - action: mqtt.publish
          continue_on_error: true
          data:
            topic: "{{ topic }}"
            payload: "done {{ alarm.id }}"
            qos: 1
            retain: true
        - wait_for_trigger:
            - trigger: mqtt
              topic: "{{ topic }}"
          timeout: 3
      until: >-
        {{ repeat.index >= 1000
           or (wait.trigger is not none and '"' ~ alarm.id ~ '"' not in wait.trigger.payload) }}
  - delay: 1
