"""A model on loopback that follows a script, in the Messages, Responses, Chat and Gemini wire formats."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

CLOSING_TEXT = "Done."
_END = "[DONE]"
_TOLD = ("system", "instructions", "systemInstruction", "messages", "input", "contents")


class Call(NamedTuple):
    tool: str
    input: dict | str
    """Text for a tool without a schema."""
    namespace: str = ""


class ScriptedModel:
    """Answers each request that offers tools with the script's next call, then with a closing text.

    A function in the script runs between two calls, as a person or a fault would.
    """

    def __init__(self, script, subagent=("", ())):
        """`subagent` is a task and a script, for the conversation that is given that task."""
        self.script = list(script)
        self._task, self._subagent_script = subagent[0], list(subagent[1])
        self.subagent_turns = []
        self.turns = []
        """What the model was told, for each request that offered tools."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def next_call(self, request):
        # In code mode, Codex offers its tools as an item of the input.
        if not (request.get("tools") or any("tools" in item for item in request.get("input", ()))):
            return None
        told = [request.get(part) for part in _TOLD]
        texts = list(_texts(told))
        # Only the main conversation holds the id of its own first call.
        is_subagent = self._task and self._task in "".join(texts) and "call_1" not in texts
        turns, script = (
            (self.subagent_turns, self._subagent_script) if is_subagent else (self.turns, self.script)
        )
        turns.append("\n".join(texts))
        while script and callable(script[0]):
            script.pop(0)()
        return script.pop(0) if script else None


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        stream = _STREAMS.get(self.path.partition("?")[0].rpartition(":")[2])
        if stream is None:
            self.send_error(404)
            return
        model = self.server.model
        call = model.next_call(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(call, f"call_{len(model.turns) + len(model.subagent_turns)}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {event if event == _END else json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _messages(call, call_id):
    usage = {"input_tokens": 1, "output_tokens": 1}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.input)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": CLOSING_TEXT}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if call else "end_turn"},
        "usage": usage,
    }
    yield {"type": "message_stop"}


def _responses(call, call_id):
    if call is None:
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": CLOSING_TEXT}],
        }
    elif isinstance(call.input, str):
        item = {"type": "custom_tool_call", "call_id": call_id, "name": call.tool, "input": call.input}
    else:
        item = {
            "type": "function_call",
            "call_id": call_id,
            "name": call.tool,
            "arguments": json.dumps(call.input),
        }
    if call and call.namespace:
        item["namespace"] = call.namespace
    response = {"id": f"resp_{call_id}"}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def _chat(call, call_id):
    delta = {"role": "assistant", "content": CLOSING_TEXT}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.input)}
        calls = [{"index": 0, "id": call_id, "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    chunk = {"id": call_id, "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}]}
    yield _END


def _contents(call, call_id):
    part = {"functionCall": {"id": call_id, "name": call.tool, "args": call.input}} if call else None
    content = {"role": "model", "parts": [part or {"text": CLOSING_TEXT}]}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


_STREAMS = {
    "/v1/messages": _messages,
    "/v1/responses": _responses,
    "/v1/chat/completions": _chat,
    "streamGenerateContent": _contents,
}
