"""Each real runtime: how it is started, and what it calls its tools."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import uuid
from pathlib import Path

from tests.e2e.harness.steps import Edit, Mcp, Read, Say, Tool, Write
from tests.support import stored

CHECKOUT = Path(__file__).parents[3]
TOOLS = Path(os.environ.get("FAILMEM_E2E_TOOLS", CHECKOUT / ".e2e")).absolute()
NODE_BIN = TOOLS / "node_modules/.bin"


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings(part)


class Agent:
    """A runtime with a home and a git project. Agents made on one folder share both."""

    runtime: str
    last = Say("done")

    def __init__(self, folder, model):
        self.home, self.project, self.model = folder / "home", folder / "project", model
        node = Path(shutil.which("node")).parent
        path = [TOOLS / "gptme/bin"] if self.runtime == "gptme" else []
        self.env = {
            "HOME": str(self.home),
            "FAILMEM_HOME": str(folder / "failmem"),
            "FAILMEM_INCIDENTS_SEMANTIC": "false",
            "TMPDIR": str(folder),
            "PATH": os.pathsep.join(map(str, [NODE_BIN, node, "/usr/bin", "/bin", *path])),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        if not self.project.exists():
            self.home.mkdir(exist_ok=True)
            self.project.mkdir()
            (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
            self.call("git", "init", "-q")
            self.call("git", "commit", "-q", "--allow-empty", "-m", "Begin")
        self.prepare()

    def call(self, *command, env=None, stdin="", check=True):
        """Run a program in the project, as this agent's user."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.project,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert not (check and done.returncode), f"{command}\n{done.stdout}\n{done.stderr}"
        return done

    def failmem(self, *arguments, **options):
        return self.call(sys.executable, "-m", "failmem", *arguments, **options)

    def install(self, mcp=False):
        return self.failmem("install", self.runtime, *([] if mcp else ["--no-mcp"]))

    def records(self, *types):
        return stored(Path(self.env["FAILMEM_HOME"]), *types)

    def write(self, path, content):
        """Write a file; a relative path is in the project."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
        return file

    def run(self, *steps, prompt="go", env=None, arguments=()):
        """Play one session, and give all the text of each request to the model.

        The result of step N first shows in request N + 1. `self.model.bodies` has them as JSON.
        """
        script = [step if isinstance(step, Say | Tool) else self.tool(step) for step in steps]
        self.model.play(script, self.last)
        self.result = self.call(*self.command(prompt, arguments), env=env)
        assert len(self.model.bodies) > len(steps), self.result
        return ["\n".join(strings(body)) for body in self.model.bodies]


class ClaudeCode(Agent):
    runtime = "claude-code"
    allowed = "Bash,Read,Edit,Write,Agent"

    def prepare(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
            # On a busy machine, the first request would go out before a server is up.
            "MCP_CONNECTION_NONBLOCKING": "false",
            "MCP_CONNECT_TIMEOUT_MS": "60000",
            "MCP_TIMEOUT": "60000",
        }

    def add_server(self, name, *command):
        self.call("claude", "mcp", "add", "--scope", "user", name, "--", *command)

    def command(self, prompt, arguments):
        servers = "mcp__failmem,mcp__plugin_failmem_failmem,mcp__tickets"
        allowed = ["--allowedTools", f"{self.allowed},{servers}"]
        return ["claude", "-p", prompt, *arguments, *allowed]

    def tool(self, step):
        match step:
            case Read(path):
                return Tool("Read", {"file_path": str(self.project / path)})
            case Write(path, content):
                return Tool("Write", {"file_path": str(self.project / path), "content": content})
            case Edit(path, old, new):
                change = {"old_string": old, "new_string": new}
                return Tool("Edit", {"file_path": str(self.project / path), **change})
            case Mcp(server, tool, arguments):
                return Tool(f"mcp__{server}__{tool}", arguments)
        return Tool("Bash", {"command": step})


def patch_for(step):
    if isinstance(step, Write):
        body = [f"*** Add File: {step.path}", *(f"+{line}" for line in step.content.splitlines())]
    else:
        body = [f"*** Update File: {step.path}", "@@", f"-{step.old}", f"+{step.new}"]
    return "\n".join(["*** Begin Patch", *body, "*** End Patch"])


class Codex(Agent):
    """With a model that Codex does not know, which calls its tools directly."""

    runtime = "codex"
    model_name = "mock"

    def prepare(self):
        self.env["MOCK_API_KEY"] = "dummy"
        self.write(
            self.home / ".codex/config.toml",
            'model_provider = "mock"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{self.model.url}/v1"\n'
            'wire_api = "responses"\nenv_key = "MOCK_API_KEY"\n',
        )

    def add_server(self, name, *command):
        self.call("codex", "mcp", "add", name, "--", *command)

    def command(self, prompt, arguments):
        options = ["--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"]
        config = tomllib.loads((self.home / ".codex/config.toml").read_text())
        # Codex waits only for a server that is required, and `exec` cannot ask about a call.
        for name in config.get("mcp_servers", ()):
            settings = ("required=true", 'default_tools_approval_mode="approve"')
            options += [f"-cmcp_servers.{name}.{setting}" for setting in settings]
        return ["codex", "exec", *options, "-m", self.model_name, *arguments, prompt]

    def tool(self, step):
        match step:
            case Read(path):
                step = f"cat {path}"
            case Write() | Edit():
                step = f"apply_patch <<'EOF'\n{patch_for(step)}\nEOF"
            case Mcp(server, tool, arguments):
                return Tool(tool, arguments, namespace=f"mcp__{server}")
        return Tool("exec_command", {"cmd": step})


class CodexCodeMode(Codex):
    """With one of Codex's own models, which calls its tools from JavaScript."""

    model_name = "gpt-6.3-astra"

    def tool(self, step):
        match step:
            case Write() | Edit():
                name, arguments = "apply_patch", patch_for(step)
            case Mcp(server, tool, arguments):
                name = f"mcp__{server}__{tool}"
            case _:
                name, arguments, _ = super().tool(step)
        return Tool("exec", f"text(await tools.{name}({json.dumps(arguments)}))")


class Gemini(Agent):
    runtime = "gemini"

    def prepare(self):
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(self.home / ".gemini/settings.json", json.dumps(settings, indent=2))

    def add_server(self, name, *command):
        self.call("gemini", "mcp", "add", "--scope", "user", name, *command)

    def command(self, prompt, arguments):
        options = ["-m", "gemini-2.5-flash", "--approval-mode", "yolo"]
        return ["gemini", *options, *arguments, "-p", prompt]

    def tool(self, step):
        match step:
            case Read(path):
                return Tool("read_file", {"file_path": path})
            case Write(path, content):
                return Tool("write_file", {"file_path": path, "content": content})
            case Edit(path, old, new):
                change = {"old_string": old, "new_string": new, "instruction": "Change it."}
                return Tool("replace", {"file_path": path, **change})
            case Mcp(server, tool, arguments):
                return Tool(f"mcp_{server}_{tool}", arguments)
        return Tool("run_shell_command", {"command": step})


class Gptme(Agent):
    runtime = "gptme"
    tool_format = "tool"
    last = Tool("complete", {})

    def prepare(self):
        self.env |= {
            "OPENAI_BASE_URL": f"{self.model.url}/v1",
            "OPENAI_API_KEY": "dummy",
            "GPTME_TELEMETRY_ENABLED": "false",
            "GPTME_TIKTOKEN_TIMEOUT": "0",
            "PYTHONPATH": str(CHECKOUT / "src"),  # several checkouts may share one set of tools
        }

    def add_server(self, name, command, *arguments):
        server = f'name = "{name}"\ncommand = "{command}"\nargs = {list(map(str, arguments))}\n'
        self.configure(f"[mcp]\nenabled = true\n[[mcp.servers]]\n{server}")

    def configure(self, text):
        self.write(self.home / ".config/gptme/config.toml", text)

    def command(self, prompt, arguments):
        name = [] if "--name" in arguments else ["--name", uuid.uuid4().hex[:8]]
        options = ["--model", "local/mock", "--workspace", ".", "--tool-format", self.tool_format]
        return [
            "gptme",
            "--non-interactive",
            "--tools",
            "+read",
            *options,
            *name,
            *arguments,
            prompt,
        ]

    def tool(self, step):
        match step:
            case Read(path):
                return Tool("read", {"path": path})
            case Write(path, content):
                return Tool("save", {"path": path, "content": content})
            case Edit(path, old, new):
                patch = f"<<<<<<< ORIGINAL\n{old}\n=======\n{new}\n>>>>>>> UPDATED"
                return Tool("patch", {"path": path, "patch": patch})
            case Mcp(server, tool, arguments):
                return Tool(f"{server}.{tool}", arguments)
        return Tool("shell", {"command": step})


class GptmeMarkdown(Gptme):
    tool_format = "markdown"
    last = Say("```complete\n```")

    def tool(self, step):
        name, arguments, _ = super().tool(step)
        if isinstance(step, Mcp):
            return Say(f"```{name}\n{json.dumps(arguments)}\n```")
        head = f"{name} {arguments.pop('path', '')}".strip()
        return Say("\n".join([f"```{head}", *arguments.values(), "```"]))


VARIANTS = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "codex-code-mode": CodexCodeMode,
    "gemini": Gemini,
    "gptme": Gptme,
    "gptme-markdown": GptmeMarkdown,
}
