"""OpenCode, Copilot CLI and the Claude Agent SDK: how each is started, and its tools' names."""

import json
import sys
from pathlib import Path

from tests.e2e.harness.agents import TOOLS, Agent, ClaudeCode
from tests.e2e.harness.steps import Edit, Mcp, Read, Tool, Write


class Copilot(Agent):
    runtime = "copilot"
    program = TOOLS / "copilot/node_modules/.bin/copilot"
    trusting = ("--trust-folder",)
    wait_for_servers = "true"

    def prepare(self):
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "mock",
            # It unpacks over 200 MB of itself into its cache, so all tests share one.
            "XDG_CACHE_HOME": str(TOOLS / "copilot/cache"),
        }

    def add_server(self, name, *command):
        self.call(self.program, "mcp", "add", name, "--", *command)

    def command(self, prompt, arguments):
        return [self.program, "-p", prompt, "--allow-all-tools", *arguments]

    def in_background(self, command):
        """The step that starts a command, and one that waits for its result."""
        arguments = {"command": command, "description": "Wait", "mode": "async", "shellId": "slow"}
        return Tool("bash", arguments), Tool("read_bash", {"shellId": "slow", "delay": 20})

    def subagent(self, prompt):
        fields = {"name": "helper", "description": "Help", "agent_type": "general-purpose"}
        return Tool("task", {"prompt": prompt, "mode": "sync", **fields})

    def tool(self, step):
        match step:
            case Read(path):
                return Tool("view", {"path": str(self.project / path)})
            case Write(path, content):
                return Tool("create", {"path": str(self.project / path), "file_text": content})
            case Edit(path, old, new):
                change = {"old_str": old, "new_str": new}
                return Tool("edit", {"path": str(self.project / path), **change})
            case Mcp(server, tool, arguments):
                return Tool(f"{server}-{tool}", arguments)
        return Tool("bash", {"command": step, "description": "Run a command"})


class OpenCode1(Agent):
    runtime = "opencode"
    program = TOOLS / "opencode-1/node_modules/.bin/opencode"
    options = trusting = ()
    wait_for_servers = "true"
    shell, path = "bash", "filePath"

    def prepare(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"mock": {"limit": {"context": 200_000, "output": 8000}}},
        }
        self.config = {"model": "mock/mock", "provider": {"mock": provider}}
        self.env |= {
            "OPENCODE_CONFIG_CONTENT": json.dumps(self.config),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        }

    def add_server(self, name, *command):
        self.config["mcp"] = {name: {"type": "local", "command": list(map(str, command))}}
        self.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(self.config)

    def command(self, prompt, arguments):
        # With a title, it does not ask the model for one.
        return [self.program, "run", "--auto", "--title", "Test", *self.options, *arguments, prompt]

    def subagent(self, prompt):
        return Tool("task", {"description": "Help", "prompt": prompt, "subagent_type": "general"})

    def tool(self, step):
        match step:
            case Read(path):
                return Tool("read", {self.path: str(self.project / path)})
            case Write(path, content):
                return Tool("write", {self.path: str(self.project / path), "content": content})
            case Edit(path, old, new):
                change = {"oldString": old, "newString": new}
                return Tool("edit", {self.path: str(self.project / path), **change})
            case Mcp(server, tool, arguments):
                return Tool(f"{server}_{tool}", arguments)
        return Tool(self.shell, {"command": step})


class OpenCode2(OpenCode1):
    program = TOOLS / "opencode-2/node_modules/.bin/opencode"
    options = ("--standalone",)
    wait_for_servers = "sleep 15"  # it starts them in the background
    shell, path = "shell", "path"

    def subagent(self, prompt):
        return Tool("subagent", {"description": "Help", "prompt": prompt, "agent": "general"})

    def tool(self, step):
        if isinstance(step, Mcp):  # this version calls them from JavaScript
            call = f"tools.{step.server}.{step.tool}({json.dumps(step.arguments)})"
            return Tool("execute", {"code": f"return await {call}"})
        return super().tool(step)


class AgentSdk(ClaudeCode):
    """A program that uses the SDK. Installing failmem in it is a call of `with_memory`."""

    options = ()

    def install(self, mcp=False):
        self.options = ("--memory",)

    def command(self, prompt, arguments):
        program = Path(__file__).with_name("sdk_program.py")
        return [sys.executable, "-P", program, *self.options, *arguments, prompt]

    def subagent(self, prompt):
        fields = {"description": "Help", "subagent_type": "general-purpose"}
        return Tool("Agent", {"prompt": prompt, "run_in_background": False, **fields})


PORTS = {"copilot": Copilot, "opencode-1": OpenCode1, "opencode-2": OpenCode2, "sdk": AgentSdk}
