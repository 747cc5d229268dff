"""Calls the MCP server's hook as a runtime does."""

import json
import subprocess
import sys
from pathlib import Path


def as_sent(runtime, payload):
    """Claude Code gives every field as a text."""
    if runtime != "claude-code":
        return payload
    return {k: v if isinstance(v, str) else json.dumps(v) for k, v in payload.items()}


class Server:
    def __init__(self, runtime, folder, fast=True, python=sys.executable):
        command = [python, "-E", "-P", "-m", "failmem", "mcp", "--runtime", runtime]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command + ["--fast"] * fast, cwd=folder, text=True, **pipes)
        self.runtime, self.calls = runtime, 0
        client = {"name": "test", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method, **params):
        self.calls += 1
        self.send(id=self.calls, method=method, params=params)
        return json.loads(self.process.stdout.readline())

    def hook(self, payload):
        arguments = as_sent(self.runtime, payload)
        result = self.ask("tools/call", name="hook", arguments=arguments)["result"]
        return json.loads(result["content"][0]["text"])

    def children(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for file in lists for pid in file.read_text().split()]

    def close(self):
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()
