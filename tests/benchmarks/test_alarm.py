from benchmarks import alarm


def test_intruders_raise_the_alarm_and_the_robot_and_the_fan_do_not(monkeypatch):
    monkeypatch.setattr(alarm, "_CLEANING_S", 20.0)
    counts = alarm.guard_a_month(1, "esp32", 100, ("intruders", "robot"), days=6)
    assert counts["intrusions"] == counts["in time"] == counts["told in time"] >= 2
    assert counts["false", "away"] == counts["false", "home"] == 0
    assert counts["robot s"] == 6 * 3 * 20
    assert f"{counts['intrusions']} (100.0%)" in alarm.report([counts])


def test_an_alarm_without_an_intruder_is_counted_as_false(monkeypatch):
    monkeypatch.setattr(alarm, "_CLEANING_S", 20.0)
    monkeypatch.setattr("csiwatch.simulation.clutter._ROBOT_SPEED_M_S", 1.5)
    monkeypatch.setattr("csiwatch.simulation.clutter._ROBOT_CROSS_SECTION_M2", 1.5)
    counts = alarm.guard_a_month(1, "esp32", 100, ("robot",), days=3)
    assert counts["false", "away"] == counts["false", "robot"] >= 1
    assert counts["raised"] == 0
