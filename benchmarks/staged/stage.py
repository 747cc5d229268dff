"""Run failing commands with the real tools, and write them as a corpus for `classify.py`.

    sh tests/e2e/sealed.sh python benchmarks/staged/stage.py SCENARIOS > CASES.jsonl

A scenario is a line `FAMILY[,ALSO_OK...] :: SET-UP :: COMMAND [:: REPEAT...]`, under a heading
`[tool]` that may be followed by set-up for all of its scenarios. Each command runs in a new folder.
Every tool is pointed at the mock server in this script: `$MOCK/NNN/...` answers with status NNN,
and `$CLOSED` is a port that it holds without listening.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Mock(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length") or 0))
        parts = self.path.partition("?")[0].split("/")
        code = next((int(part) for part in parts if part.isdigit() and len(part) == 3), 404)
        body = json.dumps({"message": HTTPStatus(code).phrase}).encode()
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


def environment(home, port, closed):
    mock = f"http://127.0.0.1:{port}"
    (home / ".m2").mkdir()
    (home / "providers").mkdir()
    mirror = "<mirror><id>mock</id><mirrorOf>*</mirrorOf><url>${env.REPO}</url></mirror>"
    (home / ".m2/settings.xml").write_text(f"<settings><mirrors>{mirror}</mirrors></settings>")
    local = f'filesystem_mirror {{ path = "{home}/providers" }}'
    (home / ".terraformrc").write_text(f"provider_installation {{\n{local}\n}}\n")
    (home / ".gitconfig").write_text("[user]\nname=Dev\nemail=dev@example.com\n")
    registries = ["GOPROXY", "UV_DEFAULT_INDEX", "PIP_INDEX_URL", "REPO", "REGISTRY"]
    registries += ["npm_config_registry", "pnpm_config_registry"]
    return {
        **dict.fromkeys(registries, f"{mock}/404"),
        **dict.fromkeys(["GH_NO_UPDATE_NOTIFIER", "CHECKPOINT_DISABLE", "DO_NOT_TRACK"], "1"),
        **dict.fromkeys(["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"], mock),
        **{f"{npm}_config_update_notifier": "false" for npm in ("npm", "pnpm")},
        **{f"{npm}_config_fetch_retries": "0" for npm in ("npm", "pnpm")},
        **{name: os.environ[name] for name in ("PATH", "RUSTUP_HOME") if name in os.environ},
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "MOCK": mock,
        "PORT": str(port),
        "CLOSED": f"127.0.0.1:{closed}",
        "no_proxy": "127.0.0.1",
        "CARGO_NET_OFFLINE": "true",
        "DOCKER_HOST": f"unix://{home}/docker.sock",
        "KUBECONFIG": f"{home}/kubeconfig",
        "GOSUMDB": "off",
        "GOTOOLCHAIN": "local",
        "MAVEN_OPTS": f"-Duser.home={home} -XX:TieredStopAtLevel=1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "POETRY_KEYRING_ENABLED": "false",
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_HTTP_RETRIES": "0",
    }


def scenarios(path):
    tool = common = ""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("["):
            tool, _, common = line[1:].partition("]")
        elif line and not line.startswith("#"):
            labels, setup, *commands = (part.strip() for part in line.split(" :: "))
            family, *also_ok = labels.split(",")
            for repeat, command in enumerate(commands):
                group = f"{tool}-{number}"
                case = {"id": f"{group}.{repeat}", "tool": tool, "group": group, "family": family}
                yield f"{common}\n{setup}", case | {"also_ok": also_ok, "command": command}


def run(script, folder, env):
    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        done = subprocess.run(["bash", "-c", script], cwd=folder, env=env, timeout=120, **streams)
        output.seek(0)
        return done.returncode, output.read().decode(errors="replace")


def main():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as home, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = environment(Path(home), server.server_port, closed.getsockname()[1])
        for setup, case in scenarios(Path(sys.argv[1])):
            folder = Path(tempfile.mkdtemp(dir=home), "project")
            folder.mkdir()
            run(setup, folder, env)
            exit_code, output = run(case["command"], folder, env)
            output = output.replace(home, "/home/user").replace(str(Path.home()), "/home/user")
            output = re.sub(
                r"\b(?:npm\.\w+|registry\.\w+|crates)\.io\b", "registry.example", output
            )
            for tools in os.environ["PATH"].split(os.pathsep):
                if tools.startswith(tempfile.gettempdir()):
                    output = output.replace(str(Path(tools).parent), "/opt/tools")
            if exit_code:
                print(json.dumps(case | {"exit_code": exit_code, "output": output}), flush=True)
            else:
                print("did not fail:", case["command"], file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
