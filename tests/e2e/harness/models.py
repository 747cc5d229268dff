"""A model on loopback that plays a script, in each provider's wire format."""

import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.e2e.harness.steps import Say


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def typed_events(*events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def anthropic(step):
    if isinstance(step, Say):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    else:
        block = {"type": "tool_use", "id": new_id("toolu"), "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": "m"}
    stop = "end_turn" if isinstance(step, Say) else "tool_use"
    return typed_events(
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    )


def openai_responses(step):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "role": "assistant", "id": new_id("msg"), "content": content}
    else:
        item = {"call_id": new_id("call"), "name": step.name}
        if step.namespace:
            item["namespace"] = step.namespace
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    response = {"id": new_id("resp")}
    return typed_events(
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    )


def gemini(step):
    if isinstance(step, Say):
        part = {"text": step.text}
    else:
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


def completion(kind, choice):
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    head = {"id": new_id("c"), "object": kind, "created": 0, "model": "mock"}
    return json.dumps({**head, "choices": [{"index": 0, **choice}], "usage": usage})


def openai_chat(step):
    if isinstance(step, Say):
        choice = {"finish_reason": "stop", "delta": {"role": "assistant", "content": step.text}}
    else:
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        delta = {"role": "assistant", "content": "", "tool_calls": [call]}
        choice = {"finish_reason": "tool_calls", "delta": delta}
    return f"data: {completion('chat.completion.chunk', choice)}\n\ndata: [DONE]\n\n"


FORMATS = {
    "/v1/messages": anthropic,
    "/v1/responses": openai_responses,
    ":streamGenerateContent": gemini,
    "/v1/chat/completions": openai_chat,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        encode = next((encode for end, encode in FORMATS.items() if path.endswith(end)), None)
        if encode is None:
            self.send_error(404)
        elif encode is openai_chat and not body.get("stream"):  # gptme's titles and subagents
            self.server.asides.append(body)
            choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": "Test"}}
            self.reply("application/json", completion("chat.completion", choice))
        else:
            self.server.times.append(time.perf_counter())
            self.server.bodies.append(body)
            self.reply("text/event-stream", encode(next(self.server.steps, self.server.last)))

    def reply(self, content_type, content):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content.encode())))
        self.end_headers()
        self.wfile.write(content.encode())

    def log_message(self, *arguments):
        pass


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request with the next step, and with `last` when they run out."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.play([], Say("done"))
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def play(self, steps, last):
        self.steps, self.last, self.bodies, self.asides = iter(steps), last, [], []
        self.times = []

    def close(self):
        self.shutdown()
        self.server_close()
