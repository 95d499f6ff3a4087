"""Posting to a group bot of Feishu, Lark, WeCom or DingTalk.

All of them refuse with HTTP 200 and a code in the body, which Apprise takes as sent.
"""

import hmac
import json
import re
import time
from base64 import b64encode
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlencode

from ledger.kernel.text import one_line
from ledger.kernel.values import JsonObject

_Request = tuple[str, JsonObject]


class Bot(NamedTuple):
    name: str
    path: str
    """The pattern of its webhook, after the host."""
    text_bytes: int
    request: Callable[[str, str | None, str], _Request]
    """From the webhook, its signing secret and the text."""


def as_plain_text(text: str) -> str:
    """Feishu reads `<at …>`, `<b>` and `[words](link)` even in a text message, and WeCom `<@…>`."""
    return re.sub(r"<(?=[/@A-Za-z])", "＜", text).replace("](", "]（")


def _feishu(url: str, secret: str | None, text: str) -> _Request:
    body: JsonObject = {"msg_type": "text", "content": {"text": text}}
    if secret:
        now = str(int(time.time()))
        signature = hmac.digest(f"{now}\n{secret}".encode(), b"", "sha256")
        body |= {"timestamp": now, "sign": b64encode(signature).decode()}
    return url, body


def _wecom(url: str, _secret: str | None, text: str) -> _Request:
    return url, {"msgtype": "text", "text": {"content": text}}


def _dingtalk(url: str, secret: str | None, text: str) -> _Request:
    url, _, phones = url.partition("#")
    if secret:
        now = str(int(time.time() * 1000))
        signature = hmac.digest(secret.encode(), f"{now}\n{secret}".encode(), "sha256")
        url += "&" + urlencode({"timestamp": now, "sign": b64encode(signature)})
    mentioned = {"atMobiles": re.findall(r"\d+", phones)}
    return url, {"msgtype": "text", "text": {"content": text}, "at": mentioned}


# Feishu and DingTalk take a request of 20 KB, and JSON's escapes can double a text.
_BOTS = (
    Bot("Feishu", r"/open-apis/bot/v2/hook/[\w-]+/?", 9000, _feishu),
    Bot("WeCom", r"/cgi-bin/webhook/send/?\?key=[\w&=/-]+", 2048, _wecom),
    Bot("DingTalk", r"/robot/send\?access_token=\w+(#.*)?", 9000, _dingtalk),
)


def at(url: str) -> Bot | None:
    """The bot whose webhook this is."""
    return next((b for b in _BOTS if re.fullmatch(rf"https?://[\w.:-]+{b.path}", url, re.A)), None)


def native(url: str, secret: str | None) -> tuple[str, str | None]:
    """Apprise's form of a WeCom or DingTalk address as a webhook and secret. Others stay."""
    found = re.fullmatch(r"(?i)(wecombot|dingtalk)://(?:([^@/]*)@)?([\w-]*)([^?]*)\??(.*)", url)
    if not found:
        return url, secret
    service, user, token, phones, query = found.groups("")
    given = {name: values[0] for name, values in parse_qs(query).items()}
    if service.lower() == "wecombot":
        key = given.get("key", token)
        return f"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={key}", None
    webhook = f"https://oapi.dingtalk.com/robot/send?access_token={given.get('token', token)}"
    return f"{webhook}#{unquote(phones)},{given.get('to', '')}", given.get("secret", user)


def post(bot: Bot, url: str, secret: str | None, text: str, seconds: float) -> str | None:
    """Returns the failure, if any."""
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    whole = as_plain_text(text).encode(errors="replace")
    cut = whole[: bot.text_bytes - 3] + "…".encode() if len(whole) > bot.text_bytes else whole
    url, body = bot.request(url, secret, cut.decode(errors="ignore"))
    headers = {"Content-Type": "application/json; charset=utf-8"}
    request = Request(url, json.dumps(body, ensure_ascii=False).encode(), headers)
    try:
        with urlopen(request, timeout=seconds) as response:
            answer = json.loads(response.read(100_000))
        code = answer.get("errcode", answer.get("code", answer.get("StatusCode")))
    except (OSError, HTTPException) as error:
        return one_line(str(error), 200)
    except (ValueError, AttributeError):
        return f"what answered is not {bot.name}"
    cause = answer.get("errmsg", answer.get("msg"))
    return None if code == 0 else one_line(f"{bot.name} refused it ({code}): {cause}", 200)
