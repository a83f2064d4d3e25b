blueprint:
  name: "csiwatch: follow who is at home"
  description: >-
    Sets each resident's "at home" switch from the person with the same name or first name.
    Arms `away` when the last person leaves, and returns to `home` when the first comes back.
  domain: automation
  input:
    people:
      name: Everybody who lives here
      selector:
        entity:
          multiple: true
          filter:
            domain: person
    alarm:
      name: csiwatch's alarm
      default: alarm_control_panel.csiwatch_alarm
      selector:
        entity:
          filter:
            integration: mqtt
            domain: alarm_control_panel
    arms:
      name: Arm and disarm
      default: true
      selector:
        boolean:

variables:
  people: !input people
  alarm: !input alarm
  arms: !input arms

mode: queued
max: 100

triggers:
  - trigger: state
    id: moved
    entity_id: !input people
    to: null
  - trigger: state
    entity_id: !input alarm
    from: unavailable
  # csiwatch believes what it was told for a day.
  - trigger: time_pattern
    hours: /6

actions:
  - wait_template: "{{ has_value(alarm) }}"
    timeout:
      hours: 6
    continue_on_timeout: false
  - variables:
      has_moved: "{{ arms and trigger.id == 'moved' and trigger.from_state is not none and trigger.to_state is not none }}"
      all_known: "{{ people | select('has_value') | list | count == people | count }}"
      at_home: "{{ people | select('is_state', 'home') | list | count }}"
  - choose:
      - conditions: "{{ has_moved and trigger.from_state.state == 'home' and all_known and at_home == 0 }}"
        sequence:
          - action: alarm_control_panel.alarm_arm_away
            target:
              entity_id: !input alarm
      - conditions: >-
          {{ has_moved and trigger.to_state.state == 'home' and at_home > 0
             and trigger.from_state.state not in ['unknown', 'unavailable']
             and states(alarm) not in ['disarmed', 'armed_home']
             and state_attr(alarm, 'mode') == 'away' }}
        sequence:
          - action: alarm_control_panel.alarm_arm_home
            target:
              entity_id: !input alarm
  - repeat:
      for_each: "{{ people | select('has_value') | list }}"
      sequence:
        - variables:
            switches: >-
              {% set name = (state_attr(repeat.item, 'friendly_name') or '') | lower %}
              {% set found = namespace(all=[]) %}
              {% for entity in device_entities(device_id(alarm)) %}
                {% set resident = (state_attr(entity, 'resident') or '') | lower %}
                {% if resident and resident in [name, name.split(' ')[0]] %}
                  {% set found.all = found.all + [entity] %}
                {% endif %}
              {% endfor %}
              {{ found.all }}
        - condition: "{{ switches | count > 0 }}"
        - action: "switch.turn_{{ 'on' if is_state(repeat.item, 'home') else 'off' }}"
          target:
            entity_id: "{{ switches }}"
