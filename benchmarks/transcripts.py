"""Writes made-up sessions as each runtime would, with the bookkeeping that real lines carry.

The learning benchmark and the tests of `failmem learn` share it.
"""

import json
import uuid
from datetime import UTC, datetime


class Transcript:
    """One session's file, in its usual place under `home`. Each step moves `time` on."""

    def __init__(self, home, project, session, time):
        self.project, self.session, self.time = str(project), session, time
        self.size = self.calls = 0
        self.path = self.place(home)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.begin()

    def begin(self):
        pass

    def write(self, *lines):
        text = "".join(
            json.dumps(x, ensure_ascii=False, separators=(",", ":")) + "\n" for x in lines
        )
        with self.path.open("ab") as file:
            self.size += file.write(text.encode(errors="replace"))
        return self

    def next_call(self):
        self.time += 1
        self.calls += 1
        self.last_call = f"call_{self.session}_{self.calls}"
        return self.last_call

    @property
    def stamp(self):
        return datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


class ClaudeCode(Transcript):
    runtime = "claude-code"
    agent = None

    def place(self, home):
        return home / ".claude/projects" / self.project.replace("/", "-") / f"{self.session}.jsonl"

    def line(self, type, message, **fields):
        return {
            "parentUuid": str(uuid.uuid4()),
            "isSidechain": bool(self.agent),
            **({"agentId": self.agent} if self.agent else {}),
            "type": type,
            "message": {"role": type, **message},
            "uuid": str(uuid.uuid4()),
            "timestamp": self.stamp,
            **fields,
            "userType": "external",
            "entrypoint": "cli",
            "cwd": self.project,
            "sessionId": self.session,
            "version": "2.1.358",
            "gitBranch": "main",
        }

    def assistant(self, block):
        usage = {
            "input_tokens": 3,
            "cache_creation_input_tokens": 1200,
            "cache_read_input_tokens": 48000,
            "output_tokens": 180,
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
            "service_tier": "standard",
            "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 1200},
        }
        message = {"id": f"msg_{self.calls}", "type": "message", "model": "m", "content": [block]}
        return self.line("assistant", message | {"stop_reason": "tool_use", "usage": usage})

    def tool(self, name, arguments, content, result=None, error=False):
        id = self.next_call()
        answer = {"tool_use_id": id, "type": "tool_result", "content": content, "is_error": error}
        return self.write(
            self.assistant({"type": "tool_use", "id": id, "name": name, "input": arguments}),
            self.line("user", {"content": [answer]}, toolUseResult=result or f"Error: {content}"),
        )

    def say(self, text):
        return self.write(self.assistant({"type": "text", "text": text}))

    def run(self, command, exit_code=0, output=""):
        arguments = {"command": command, "description": f"Run step {self.calls} of {self.session}"}
        if exit_code:
            return self.tool("Bash", arguments, f"Exit code {exit_code}\n{output}", error=True)
        result = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        return self.tool("Bash", arguments, output, result)

    def refused(self, command):
        reason = "The user doesn't want to proceed with this tool use."
        return self.tool("Bash", {"command": command}, reason, error=True)

    def read(self, path, text):
        numbered = "\n".join(f"{n}\t{line}" for n, line in enumerate(text.split("\n"), 1))
        result = {"type": "text", "file": {"filePath": path, "content": text}}
        return self.tool("Read", {"file_path": path}, numbered, result)

    def edit(self, path, text=""):
        change = {"file_path": path, "old_string": text[:200], "new_string": text[200:500]}
        result = {"filePath": path, "originalFile": text, "userModified": False}
        return self.tool("Edit", change, f"The file {path} has been updated.", result)


class Codex(Transcript):
    runtime = "codex"

    def place(self, home):
        return home / f".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{self.session}.jsonl"

    def line(self, type, payload):
        return {"timestamp": self.stamp, "ordinal": self.calls, "type": type, "payload": payload}

    def begin(self):
        self.write(self.line("session_meta", {"id": self.session, "cwd": self.project}))

    def item(self, script, answer, item):
        id = self.next_call()
        kinds = ("input_tokens", "cached_input_tokens", "output_tokens", "total_tokens")
        usage = dict.fromkeys(("usage", "turn_usage", "thread_usage"), dict.fromkeys(kinds, 1200))
        call = {"type": "custom_tool_call", "call_id": id, "name": "exec", "input": script}
        done = {"type": "item_completed", "thread_id": self.session, "item": {"id": id, **item}}
        output = [{"type": "input_text", "text": json.dumps({"output": answer})}]
        returned = {"type": "custom_tool_call_output", "call_id": id, "output": output}
        return self.write(
            self.line("response_item", call),
            self.line("token_usage_record", {"thread_id": self.session, **usage}),
            self.line("event_msg", done),
            self.line("response_item", returned),
            self.line("event_msg", {"type": "token_count", "info": usage}),
        )

    def say(self, text):
        content = [{"type": "output_text", "text": text}]
        message = {"type": "message", "role": "assistant", "content": content}
        return self.write(self.line("response_item", message))

    def run(self, command, exit_code=0, output="", status=None):
        item = {
            "type": "CommandExecution",
            "command": ["/bin/bash", "-lc", command],
            "cwd": f"file://{self.project}",
            "parsed_cmd": [{"type": "unknown", "cmd": command}],
            "status": status or ("failed" if exit_code else "completed"),
            "aggregated_output": output,
            "exit_code": exit_code,
        }
        return self.item(f"await tools.exec_command({json.dumps({'cmd': command})})", output, item)

    def refused(self, command):
        return self.run(command, -1, "rejected by user", "declined")

    def read(self, path, text):
        return self.say(text)  # Codex reads with commands, and those are runs

    def edit(self, path, text=""):
        changes = {path: {"type": "update", "unified_diff": text[:500]}}
        item = {"type": "FileChange", "changes": changes, "status": "completed"}
        return self.item(f"await tools.apply_patch({json.dumps(text[:500])})", "Success.", item)


class Gemini(Transcript):
    runtime = "gemini"

    def place(self, home):
        folder = uuid.uuid5(uuid.NAMESPACE_URL, self.project).hex
        return home / ".gemini/tmp" / folder / f"chats/session-2026-01-01-{self.session}.jsonl"

    def begin(self):
        (self.path.parents[1] / ".project_root").write_text(self.project)
        self.write({"sessionId": self.session, "projectHash": "9dad1e4e", "kind": "main"})

    def message(self, id, **fields):
        tokens = {"input": 48000, "output": 180, "cached": 0, "thoughts": 0, "total": 48180}
        return {"id": id, "timestamp": self.stamp, "type": "gemini", "tokens": tokens, **fields}

    def tool(self, name, arguments, response, status="success"):
        id = self.next_call()
        call = {"id": id, "name": name, "args": arguments, "timestamp": self.stamp}
        result = [{"functionResponse": {"id": id, "name": name, "response": response}}]
        return self.write(
            self.message(id, content=""),
            self.message(id, toolCalls=[call | {"status": "scheduled"}]),
            self.message(id, toolCalls=[call | {"status": status, "result": result}]),
            {"id": f"{id}r", "timestamp": self.stamp, "type": "user", "content": result},
            {"$set": {"lastUpdated": self.stamp}},
        )

    def say(self, text):
        return self.write(self.message(str(uuid.uuid4()), content=text))

    def run(self, command, exit_code=0, output=""):
        status = f"Exit Code: {exit_code}\n" if exit_code else ""
        result = f"Output: {output or '(empty)'}\n{status}Process Group PGID: 5819"
        response = {"output": f"<untrusted_context>\n{result}\n</untrusted_context>"}
        return self.tool("run_shell_command", {"command": command}, response)

    def refused(self, command):
        response = {"error": "[Operation Cancelled] Reason: User denied execution."}
        return self.tool("run_shell_command", {"command": command}, response, "cancelled")

    def read(self, path, text):
        return self.tool("read_file", {"file_path": path}, {"output": text})

    def edit(self, path, text=""):
        change = {"file_path": path, "old_string": text[:200], "new_string": text[200:500]}
        return self.tool("replace", change, {"output": f"Successfully modified file: {path}"})


class Gptme(Transcript):
    runtime = "gptme"

    def place(self, home):
        return home / ".local/share/gptme/logs" / self.session / "conversation.jsonl"

    def begin(self):
        settings = f"[chat]\nworkspace = {json.dumps(self.project, ensure_ascii=False)}\n"
        self.path.with_name("config.toml").write_text(settings, encoding="utf-8")
        self.write(self.message("user", "Go."))

    def message(self, role, content, **fields):
        local = datetime.fromtimestamp(self.time).isoformat()
        return {"role": role, "content": content, "timestamp": local, **fields}

    def tool(self, name, arguments, result):
        id = self.next_call()
        about = {"model": "local/m", "usage": {"input_tokens": 48000, "output_tokens": 180}}
        return self.write(
            self.message("assistant", f"\n@{name}({id}): {json.dumps(arguments)}", metadata=about),
            self.message("system", result, call_id=id, metadata={"tool": name}),
        )

    def say(self, text):
        return self.write(self.message("assistant", text))

    def run(self, command, exit_code=0, output=""):
        streams = f"```stdout\n{output}\n```\n\n" if output else "No output\n"
        status = f"Return code: {exit_code}\n" if exit_code else ""
        result = f"Ran command:\n```bash\n{command.strip()}\n```\n\n{streams}{status}"
        return self.tool("shell", {"command": command}, result)

    def refused(self, command):
        return self.tool("shell", {"command": command}, "Declined by user")

    def read(self, path, text):
        return self.tool("read", {"path": path}, f"```{path}\n{text}\n```")

    def edit(self, path, text=""):
        change = {"path": path, "patch": text[:500]}
        return self.tool("patch", change, f"Patch successfully applied to `{path}`")


WRITERS = {writer.runtime: writer for writer in (ClaudeCode, Codex, Gemini, Gptme)}
