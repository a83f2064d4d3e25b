from pathlib import Path

import pytest

from csiwatch.errors import InputError
from csiwatch.live.config import LinkConfig, load_config
from csiwatch.live.environment import secret

FILE = """
site = "home"
keep_days = 7

[links.hall]
source = "/dev/ttyUSB0"
baud = 115200

[links.attic]
source = "follow:logs/csi.dat"
sensitivity = 2
"""


@pytest.mark.parametrize(
    "encode", [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_paths_in_a_file_are_relative_to_it(tmp_path, encode):
    (tmp_path / "live.toml").write_bytes(encode(FILE))
    config = load_config(file=tmp_path / "live.toml")
    assert (config.site, config.keep_days) == (tmp_path / "home", 7)
    assert config.links == [
        LinkConfig("hall", "/dev/ttyUSB0", baud=115200),
        LinkConfig("attic", f"follow:{tmp_path}/logs/csi.dat", sensitivity=2),
    ]


def test_options_override_the_file_and_add_links(tmp_path):
    (tmp_path / "live.toml").write_text(FILE)
    config = load_config(["-"], tmp_path / "live.toml", site=Path("x"), keep_days=None, rate=50.0)
    assert (config.site, config.keep_days) == (Path("x"), 7)
    assert {link.name: link.rate for link in config.links} == {"hall": 50, "attic": 50, "stdin": 50}


def test_links_get_names_that_are_safe_in_topics():
    sources = [
        "/dev/ttyUSB0",
        "udp://127.0.0.1:5500",
        "a/#+ b.dat",
        "c/b.dat",
        "hall=-",
        "./x=y",
        "ü",
    ]
    names = [link.name for link in load_config(sources).links]
    assert names == ["ttyUSB0", "udp-127-0-0-1-5500", "b", "b-2", "hall", "x-y", "link"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sight = 'home'", "unknown field `sight`.*site"),
        (
            "[links.hall]\nsource = '-'\nbaudrate = 9600",
            "link hall: .*unknown field `baudrate`",
        ),
        ("[links.hall]\nsource = '-'\nbaud = '9600'", "Expected `int.*baud"),
        ("[links.hall]\nsource = '-'\nrate = true", "Expected `float.*rate"),
        ("[links.hall]\nsource = '-'\nrate = nan", "> 0.*rate"),
        ("[links.hall]\nsource = '-'\nsilence_s = 1", ">= 1.5"),
        ("[links.hall]\nbaud = 9600", "missing required field `source`"),
        ("[links.'a/b']\nsource = '-'", "cannot name a link"),
        ("[[links]]\nsource = '-'", "table of its own"),
        ("[links.a]\nsource = '-'\n[links.b]\nsource = '-'", "only one link"),
        ("mqtt_password = 'hunter2'", "come from the environment"),
        ("webhook = hunter2", "line 1"),
        ("", "name a source"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "live.toml").write_text(text)
    with pytest.raises(InputError, match=message) as refusal:
        load_config(file=tmp_path / "live.toml")
    assert "hunter2" not in str(refusal.value)


def test_two_links_cannot_share_a_name():
    with pytest.raises(InputError, match="two links are called hall"):
        load_config(["hall=a", "hall=b"])


def test_a_secret_comes_from_the_environment_or_a_file(tmp_path, monkeypatch):
    assert secret("MQTT_PASSWORD") is None
    monkeypatch.setenv("CSIWATCH_MQTT_PASSWORD", "one")
    assert secret("MQTT_PASSWORD") == "one"
    (tmp_path / "password").write_text("two\n")
    monkeypatch.setenv("CSIWATCH_MQTT_PASSWORD_FILE", str(tmp_path / "password"))
    assert secret("MQTT_PASSWORD") == "two"


def test_a_home_that_is_not_known_is_an_ordinary_folder(tmp_path):
    (tmp_path / "live.toml").write_text("site = '~no-such-user/home'")
    assert load_config(["-"], tmp_path / "live.toml").site == tmp_path / "~no-such-user/home"


def test_the_keyword_name_names_the_monitor_and_not_its_links():
    config = load_config(["a=x", "b=y"], name="flat")
    assert (config.name, [link.name for link in config.links]) == ("flat", ["a", "b"])
