"""The container's entry script, against a mock of Home Assistant's Supervisor and ingress."""

import json
import os
import re
import subprocess
import sys
import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import csiwatch
from tests.live.parts import PATIENCE_S, program
from tests.live.test_mqtt import listening

DEPLOY = Path(__file__).parents[2] / "deploy"
INGRESS = "127.0.0.2"


def ask(port, path, *, via, **headers):
    with closing(HTTPConnection("127.0.0.1", port, PATIENCE_S, (via, 0))) as connection:
        connection.request("GET", path, headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.headers, answer.read().decode()


def test_the_add_on_finds_the_broker_and_is_served_to_ingress_alone(broker, tmp_path):
    passwords = tmp_path / "passwords"
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", passwords, "add@on", "s3"], check=True)
    broker.start(f"allow_anonymous true\npassword_file {passwords}")
    login = {"host": "127.0.0.1", "port": broker.port, "ssl": False}
    login |= {"username": "add@on", "password": "s3"}

    class Supervisor(BaseHTTPRequestHandler):
        def do_GET(self):
            known = (self.path, self.headers["Authorization"]) == ("/services/mqtt", "Bearer t0k")
            self.send_response(200 if known else 403)
            self.end_headers()
            self.wfile.write(json.dumps({"result": "ok", "data": login}).encode())

    (tmp_path / "live.toml").write_text("[links.hall]\nsource = 'udp://127.0.0.1:0'")
    with HTTPServer(("127.0.0.1", 0), Supervisor) as supervisor, listening(broker) as heard:
        threading.Thread(target=supervisor.handle_request).start()
        environment = {
            "SUPERVISOR_TOKEN": "t0k",
            "CSIWATCH_SUPERVISOR": f"http://127.0.0.1:{supervisor.server_port}",
            "CSIWATCH_CONFIG": str(tmp_path / "live.toml"),
            "CSIWATCH_SITE": str(tmp_path / "site"),
            "CSIWATCH_INGRESS": INGRESS,
            "CSIWATCH_INGRESS_DASHBOARD": "127.0.0.1:0",
        }
        command = [sys.executable, DEPLOY / "entry.py"]
        with subprocess.Popen(
            command, env=os.environ | environment, stderr=subprocess.PIPE
        ) as child:
            try:
                said = next(line for line in child.stderr if b"dashboard" in line)
                port = int(re.search(rb":(\d+)/", said)[1])
                heard.until(status="online")
                forwarded = {"X-Forwarded-For": "127.0.0.9", "X-Forwarded-Host": "ha.test:8123"}
                status, headers, page = ask(port, "/", via=INGRESS, **forwarded)
                assert status == 200
                assert "frame-ancestors 'self'" in headers["Content-Security-Policy"]
                assert not re.search(r'(src|href)="/', page)  # ingress serves it under a prefix
                assert ask(port, "/", via="127.0.0.3", **forwarded)[0] in (401, 403)
                foreign = {**forwarded, "Origin": "http://other.test"}
                assert ask(port, "/api/state", via=INGRESS, **foreign)[0] == 403
            finally:
                child.terminate()
    assert child.returncode == 0


def test_the_add_on_has_the_projects_version():
    assert f'version: "{csiwatch.__version__}"' in (DEPLOY / "addon.yaml").read_text()
