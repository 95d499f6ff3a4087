"""A scripted model on loopback. It speaks Anthropic's, OpenAI's two and Gemini's APIs."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

_SUMMARISING = re.compile(
    r"create a detailed summary|CONTEXT CHECKPOINT|state_snapshot|summarization a", re.IGNORECASE
)
_ids = count()


class Call(NamedTuple):
    name: str
    given: dict | str
    namespace: str | None = None


class Turn(NamedTuple):
    """With no calls, the model gives its final answer."""

    calls: tuple = ()
    tokens: int = 10
    """How full it says that its context is."""
    text: str = "Done."
    overflows: bool = False
    """It refuses the request as too long."""


class Sent(str):
    """A request, as JSON. `new` has the texts in it that the same script's last request lacked."""

    new: str


class Model(ThreadingHTTPServer):
    """A script is a generator: it is sent each request, and yields a `Turn`, a `Call` or a list.

    A request goes to the first script whose name is in it, so a name is a session's prompt.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.scripts, self.ended, self.failure, self.summaries = {}, set(), None, 0
        self.log, self._last, self.summarised = [], {}, 10
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}"

    def play(self, name, script):
        next(script)
        self.scripts[name] = script

    def turn(self, request):
        """A request without tools is the host's own, such as for a title."""
        sent = Sent(json.dumps(request, ensure_ascii=False))
        name = next((each for each in self.scripts if each in sent), None)
        texts = list(_texts({key: value for key, value in request.items() if key != "tools"}))
        sent.new = "\n".join(each for each in texts if each not in self._last.get(name, ()))
        self.log.append({"script": name, "new": sent.new, "tools": request.get("tools")})
        is_summarised = "SUMMARY:" in sent.new and request.get("tools")
        if name in self._last and _SUMMARISING.search(sent.new) and not is_summarised:
            self.summaries += 1
            summary = f"<state_snapshot>SUMMARY: the job is {name}. {'It goes well. ' * 20}"
            return Turn(text=f"{summary}</state_snapshot>", tokens=self.summarised)
        if not (name and request.get("tools")) or self.failure or name in self.ended:
            return Turn()
        self._last[name] = set(texts)
        try:
            said = self.scripts[name].send(sent)
        except StopIteration:
            self.ended.add(name)
            return Turn()
        except BaseException as error:
            self.failure = self.failure or error
            return Turn()
        return said if isinstance(said, Turn) else Turn([said] if isinstance(said, Call) else said)


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.answer("application/json", json.dumps({"data": [], "models": []}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method = re.split("[/:]", self.path.partition("?")[0])[-1]
        apis = {"messages": messages, "responses": responses, "completions": chat}
        api = gemini if method.endswith("enerateContent") else apis.get(method)
        if api is None:
            return self.answer("application/json", '{"input_tokens": 10, "totalTokens": 10}')
        turn = self.server.turn(request)
        if turn.overflows:
            error = {"type": "invalid_request_error", "code": "context_length_exceeded"}
            error["message"] = "prompt is too long: 210000 tokens > 200000 maximum"
            return self.answer("application/json", json.dumps({"error": error}), 400)
        events = list(api(request, turn, [(f"call{next(_ids)}", each) for each in turn.calls]))
        if api is chat and not request.get("stream"):
            choice = events[1]["choices"][0] | {"message": events[0]["choices"][0]["delta"]}
            return self.answer("application/json", json.dumps(events[1] | {"choices": [choice]}))
        if method == "generateContent":
            return self.answer("application/json", json.dumps(events[0]))
        body = "".join(
            f"event: {e.get('type')}\n" * ("type" in e) + f"data: {json.dumps(e)}\n\n"
            for e in events
        )
        return self.answer("text/event-stream", body + "data: [DONE]\n\n" * (api is chat))

    def answer(self, media_type, text, status=200):
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def messages(request, turn, calls):
    usage = {"input_tokens": turn.tokens, "output_tokens": 1}
    start = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": start | {"model": request["model"], "usage": usage}}
    blocks = [
        (
            {"type": "tool_use", "id": id_, "name": call.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.given)},
        )
        for id_, call in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": turn.text})]
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def responses(_request, turn, calls):
    def item(id_, call):
        named = {"call_id": id_, "name": call.name}
        named |= {"namespace": call.namespace} if call.namespace else {}
        if isinstance(call.given, str):
            return named | {"type": "custom_tool_call", "input": call.given}
        return named | {"type": "function_call", "arguments": json.dumps(call.given)}

    content = [{"type": "output_text", "text": turn.text}]
    done = {"type": "message", "role": "assistant", "content": content}
    usage = {"input_tokens": turn.tokens, "output_tokens": 1, "total_tokens": turn.tokens + 1}
    yield {"type": "response.created", "response": {"id": "r"}}
    for each in [item(*each) for each in calls] or [done]:
        yield {"type": "response.output_item.done", "item": each}
    yield {"type": "response.completed", "response": {"id": "r", "usage": usage}}


def chat(request, turn, calls):
    tools = [
        {"index": n, "id": id_, "type": "function"}
        | {"function": {"name": call.name, "arguments": json.dumps(call.given)}}
        for n, (id_, call) in enumerate(calls)
    ]
    delta = {"role": "assistant"} | ({"tool_calls": tools} if tools else {"content": turn.text})
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": request["model"]}
    usage = {"prompt_tokens": turn.tokens, "completion_tokens": 1, "total_tokens": turn.tokens + 1}
    yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if tools else "stop"}
    yield chunk | {"choices": [end], "usage": usage}


def gemini(_request, turn, calls):
    parts = [{"functionCall": {"id": id_, "name": c.name, "args": c.given}} for id_, c in calls]
    content = {"role": "model", "parts": parts or [{"text": turn.text}]}
    usage = {"promptTokenCount": turn.tokens, "totalTokenCount": turn.tokens + 1}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}
