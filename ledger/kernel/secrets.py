"""Recognise secrets: to refuse them on input, and never to quote one that got in."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ledger.kernel.values import Json

HIDDEN = "[hidden]"


class Shape(NamedTuple):
    """What one kind of secret looks like."""

    name: str
    cues: tuple[str, ...]
    """One of these is in any match. Looking for them first saves compiling the pattern."""
    pattern: str


_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
SHAPES = (
    Shape(
        "a private key", ("PRIVATE KEY",), r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
    ),
    Shape("an age secret key", ("AGE-SECRET-KEY-1",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    Shape("an AWS access key", ("AKIA", "ASIA"), _START + r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    Shape(
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        _START + r"(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{40,})",
    ),
    Shape("a GitLab token", ("glpat-",), _START + r"glpat-[A-Za-z0-9_-]{20,}"),
    Shape("a Slack token", ("xox",), _START + r"xox[abeprs]-[0-9]+-[A-Za-z0-9-]{10,}"),
    Shape(
        "an Anthropic or OpenAI key",
        ("sk-",),
        _START + r"sk-(?:(?:ant|proj|svcacct|admin)-[A-Za-z0-9_-]{32,}|[A-Za-z0-9]{32,})",
    ),
    Shape("a Stripe key", ("k_live_",), _START + r"[sr]k_live_[A-Za-z0-9]{20,}"),
    Shape("a Google API key", ("AIza",), _START + r"AIza[A-Za-z0-9_-]{35}"),
    Shape("a Hugging Face token", ("hf_",), _START + r"hf_[A-Za-z0-9]{34,}"),
    Shape("an npm token", ("npm_",), _START + r"npm_[A-Za-z0-9]{36}"),
    Shape("a PyPI token", ("pypi-AgE",), r"pypi-AgE[A-Za-z0-9_-]{50,}"),
    Shape("a Telegram bot token", (":AA",), r"(?<![0-9])[0-9]{8,10}:AA[A-Za-z0-9_-]{33}"),
    Shape(
        "a chat webhook address",
        ("hooks.slack.com", "/bot/v2/hook/"),
        r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}|/open-apis/bot/v2/hook/[0-9a-f-]{36}",
    ),
    Shape(
        "a password in a URL",
        ("://",),
        r"://[^\s/:@\"'\\]{1,100}:(?![$<{*%])[^\s/@\"'\\]{6,200}@[A-Za-z0-9.-]{1,200}",
    ),
)
"""Refused where an intent is typed and again where it is delivered."""
_PREFIXES = (
    *("sk_test_", "rk_test_", "sk-or-v1-", "gsk_", "xai-", "pplx-", "xapp-", "SG.", "sq0atp-"),
    *("sq0csp-", "shpat_", "shpss_", "shpca_", "shppa_", "dop_v1_", "doo_v1_", "dor_v1_", "hvs."),
    *("hvb.", "glrt-", "gldt-", "glptt-", "glsa_", "glc_", "sntrys_", "sntryu_", "lin_api_"),
    *("ntn_", "PMAK-", "NRAK-", "ATATT3", "AKCp", "dp.pt.", "pul-", "pscale_tkn_", "pscale_pw_"),
    *("rubygems_", "xkeysib-", "fo1_", "tskey-", "dckr_pat_", "GOCSPX-", "ya29.", "whsec_"),
    *("ops_eyJ", "p8e-", "CLOJARS_", "dapi", "duffel_test_", "duffel_live_", "dt0c01.", "EZAK"),
    *("EZTK", "FLWSECK", "fio-u-", "GR1348941", "eyJrIjoi", "pscale_oauth_", "pnu_", "rdme_"),
    *("shippo_live_", "shippo_test_", "glcbt-", "glimt-", "glagent-", "gloas-", "xoxp-", "xoxb-"),
)
"""How the tokens of other well-known services begin."""
TYPED_SHAPES = (
    Shape(
        "a Feishu access token",
        ("t-", "u-"),
        r"(?<![A-Za-z0-9_.-])[tu]-(?=[\w.]*[A-Z])(?=[\w.]*[0-9])[A-Za-z0-9_.]{40,}",
    ),
    Shape(
        "a WeChat credential",
        ("weixin.qq.com",),
        r"weixin\.qq\.com/[^\s\"]{0,300}?[?&](?:key|(?:corp)?secret|access_token)=[\w-]{30,}",
    ),
    Shape(
        "a DingTalk credential",
        ("dingtalk.com", "SEC"),
        r"dingtalk\.com/[^\s\"]{0,300}?[?&](?:access_token|appsecret)=[\w-]{30,}"
        rf"|{_START}SEC[0-9a-f]{{64}}",
    ),
    Shape("an Alibaba Cloud access key", ("LTAI",), _START + r"LTAI[A-Za-z0-9]{12,}"),
    Shape("a Tencent Cloud access key", ("AKID",), _START + r"AKID[A-Za-z0-9]{32,}"),
    Shape("a Volcengine access key", ("AKLT",), _START + r"AKLT[A-Za-z0-9_-]{30,}"),
    Shape("a Huawei Cloud access key", ("HPUA",), _START + r"HPUA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    Shape("a Baidu Cloud key", ("ALTAK",), _START + r"ALTAK-?[A-Za-z0-9]{20,}(?:/[0-9a-f]{40})?"),
    Shape("a JD Cloud access key", ("JDC_",), _START + r"JDC_[A-Z0-9]{28,}"),
    Shape("a password in a URL", ("://:",), r"://:(?![$<{*%])[^\s/@\"'\\]{4,200}@[A-Za-z0-9.-]"),
    Shape("a private key", ("PuTTY-User", "SSH2 ENC"), r"PuTTY-User-Key-File-\d:|BEGIN SSH2 ENC"),
    Shape("a Terraform token", (".atlasv1.",), r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}"),
    Shape("a JSON web token", ("eyJ",), _START + r"eyJ[\w-]{10,}\.ey[\w-]{10,}\.[\w-]{16,}"),
    Shape(
        "a service's token",
        _PREFIXES,
        rf"{_START}(?:{'|'.join(map(re.escape, _PREFIXES))})(?=[\w.+/=-]{{0,40}}\d)"
        r"(?=[\w.+/=-]{0,60}?[A-Za-z0-9]{12})[\w.+/=-]{20,}",
    ),
    Shape(
        "a chat webhook address",
        ("/api/webhooks/", "webhook.office.com"),
        r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{50,}|webhook\.office\.com/webhookb2/\S{80,}",
    ),
)
"""Refused only where an intent is typed: an older release may have queued one, and answered."""
EVERY_SHAPE = SHAPES + TYPED_SHAPES
_CUES = [(cue, shape) for shape in SHAPES for cue in shape.cues]
_EVERY_CUE = [(cue, shape) for shape in EVERY_SHAPE for cue in shape.cues]

_WORD_CUES = ("secret", "pass", "pw", "key", "token", "密", "秘", "口令", "令牌")
_PASSWORD = (
    r"pass[ _-]?(?:words?|wd|phrase|code)|(?<![a-z])(?:pwd?|pass)(?![a-z])|[密秘][码碼]|口令"
)
_WORD = (
    rf"secrets?(?!ar)|{_PASSWORD}|[密秘][钥鑰]|令牌"
    r"|(?:api|access|private|aes|account|app|auth|client|master|license|encryption|signing)"
    r"[ _.-]?key(?!word|board)|(?<![a-z])token(?![a-z])|(?:access|api|auth|bot|refresh)token"
)
_ABOUT_ONE = (
    r"(?<![a-z])(?:id|hash|sha\d*|md5|digest|checksum|fingerprint|commit|version|name|ref|arn|path"
    r"|file|url|location|at|by|owner|rate)(?![a-z])|位置|路径|哈希|指纹|编号"
)
"""After the word, one of these makes it the name of something about a secret."""
_VALUE = r"(?P<value>[!#-&(-+\--;=?-_a-{}~]{6,500})"
_LABELLED = (
    rf"(?i)(?P<label>(?:{_WORD})(?: \([\w .-]{{1,30}}\)|[\w.-]{{0,30}}?| key"
    r"| (?:for|of|to)(?: [\w.@-]{1,30}){1,3}))"
    r"(?P<between>[*_`\"'\]]{0,3} {0,20}(?:[:=：是为>|\t]|=>|->|:=|- |[改换设]成"
    r"|(?:is|was)(?: now)?|(?:(?:is|was) )?(?:changed|reset|set) to| )[*_]{0,2}[:：]? {0,20}"
    rf"(?:(?<=[:：])\n(?=\S+(?:\n|$)))?[*`\"'“「]{{0,3}}){_VALUE}"
)
_GIVEN = (
    (("mysql", "mariadb"), r"\b(?:mysql\w*|mariadb[\w-]*) [^\n|;&]{0,200}?(?<= )-p"),
    (
        ("sshpass", "login", "mongo"),
        r"\b(?:sshpass|docker login|mongo\w*) [^\n|;&]{0,200}?(?<= )-p ?",
    ),
    (("redis-cli",), r"\bredis-cli [^\n|;&]{0,200}?(?<= )-a "),
    (("curl",), r"\bcurl [^\n|;&]{0,300}?(?<= )(?:-u|--user)[ =]?[\"']?[^\s:]{0,60}:"),
    (("identified by",), r"(?i:identified by) (?=[\"'])"),
    (
        ("bearer", "authorization"),
        r"(?i:\bbearer(?= \S{10})|authorization[\"']?: ?[\"']?(?:basic|bearer|token)) ",
    ),
)
"""What comes before a password in a command or a header, with words that are in any match."""
_TABLE = r"(?m)^ *(\|.*)\n *\|[ :|-]+\n((?: *\|.*\n?)+)"
_WHERE = r"://|^[/~$<{%*\[]|^\.{1,2}/|^[A-Z]+(?:_[A-Z0-9]+)+$|\w\(|\.[a-z]{1,5}(?::\d[\d-]*)?$"
"""A reference to a secret, such as a path, a variable or a call."""
_WHERE_IN_WORDS = (
    r"(?i)\b(?:in|see|ask|none|unset|env)\b|vault|keychain|1password|bitwarden|manager"
    r"|[a-z]/[a-z]|[在见问无]|钥匙串"
    r"|^(?:true|false|(?:en|dis)abled|required|optional|rotated|changed|expired|revoked|unknown)$"
)
_ORDINARY = (
    r"(?i)\d{4}-\d\d-\d\d|v?\d+\.\d|1password|argon2|pbkdf2|bcrypt|ed25519|sha-?\d|base64"
    r"|(?:#\d+|\d+(?:/\d+)+|\d+-?(?:ms|(?:sec|min|hour|day|char|character|digit|bit|byte)s?))$"
)
"""How a date, a version, an algorithm, an issue's number, a ratio or a measure begins."""
_STANDS_FOR_ONE = (
    r"pass(?:word|wd|phrase)|secret|token|credential|(?:ed|ing|ion|able|ly)$|^x+$|^(?:your|my)"
    r"|^(?:string|bytes|boolean|example|placeholder|hidden|withdrawn|default|present|absent"
    r"|invalid|incorrect|correct|prompt|config|settings|options|value|random|strong)"
)
"""What people and programs write in a password's place, to say something about it."""
LABELLED = Shape("a labelled password or key", (), "")


def find(text: str, allowed: Sequence[str], *, delivered: bool = False) -> tuple[Shape, int] | None:
    """The shape and line of the first secret that no pattern in `allowed` matches."""
    for shape in _cued(text, _CUES if delivered else _EVERY_CUE):
        for match in re.finditer(shape.pattern, text):
            if not is_allowed(match[0], allowed):
                return shape, text.count("\n", 0, match.start()) + 1
    return None


def is_allowed(secret: str, allowed: Sequence[str]) -> bool:
    return any(re.search(pattern, secret) for pattern in allowed)


def _cued(text: str, cues: list[tuple[str, Shape]]) -> dict[Shape, None]:
    return dict.fromkeys([shape for cue, shape in cues if cue in text])


def may_name_one(text: str) -> bool:
    """A quick test, so that most text is never matched against the patterns."""
    lower = text.lower()
    return any(cue in lower for cues in (_WORD_CUES, *(c for c, _ in _GIVEN)) for cue in cues)


def names_one(name: str) -> bool:
    words = list(re.finditer(_WORD, name.lower())) if may_name_one(name) else []
    return bool(words) and not re.search(_ABOUT_ONE, name.lower()[words[-1].end() :])


def _looks_random(text: str) -> bool:
    """One word of letters and digits in no readable order. A path or an address is none."""
    if len(text) < 10 or not re.fullmatch(r"[!-~]+", text) or "://" in text:
        return False
    runs = re.findall(r"[A-Za-z0-9]+", text)
    if any(len(run) >= 16 and not (run.isalpha() or run.isdigit()) for run in runs):
        return True
    if re.fullmatch(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4,12}){4}", text):
        return True
    if re.match(r"[/~.$<{]|\d{4}-\d\d-\d\d", text):
        return False
    if len(text) >= 30 and len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", text)) >= 6:
        return True
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", text)
    is_mixed = len(runs) == 1 or (text != text.lower() and text != text.upper())
    return is_mixed and len(pieces) >= 5 and sum(map(len, runs)) < 3 * len(pieces)


def _looks_like_a_password(text: str) -> bool:
    """One word that no sentence would have there."""
    if not re.fullmatch(r"[!-~]{6,}", text) or re.search(_WHERE, text):
        return False
    if re.match(_ORDINARY, text):
        return False
    has_symbol = re.search(r"[A-Za-z][!@#$%^&*]", text) and text != text.lower()
    return bool(re.search(r"\d", text) or has_symbol)


def _is_bare_word(text: str) -> bool:
    """A word of letters alone. It is a password only where nothing else could stand."""
    is_word = re.fullmatch(r"[A-Za-z]{6,}", text)
    return bool(is_word) and not re.search(f"{_WHERE_IN_WORDS}|{_STANDS_FOR_ONE}", text)


def _is_secret(label: str, text: str) -> bool:
    is_password = re.search(_PASSWORD, label.lower()) and _looks_like_a_password(text)
    return names_one(label) and bool(is_password or _looks_random(text))


def _is_given_alone(match: re.Match[str], value: str) -> bool:
    """As in `password: swordfish`, with no more of a sentence or of a program after it."""
    label, between = match["label"].lower(), match["between"]
    after = match.string[match.start("value") + len(value) :][:3]
    is_quoted = between.endswith(tuple("\"'`“「")) and not re.match(r"[ \w]", after)
    is_last = re.match(r"\**(?:\.? *(?:$|[\r\n|])|[，。；])", after)
    is_assigned = re.search(r"[:：是为|]|[改换设]成|(?<! )=", between)
    is_label = re.search(rf"(?:{_PASSWORD})$", label) and (label != "pass" or between == "=")
    return bool(is_label and (is_quoted or (is_assigned and is_last))) and _is_bare_word(value)


def _near_cues(text: str) -> Iterator[re.Match[str]]:
    """The matches of `_LABELLED`. Trying it at each place of a long text would take seconds."""
    lower, word = text.encode(errors="replace").lower().decode(), re.compile(_WORD)
    for cue in re.finditer("|".join(_WORD_CUES), lower):
        for found in word.finditer(lower, max(cue.start() - 12, 0), cue.end() + 8):
            if match := re.compile(_LABELLED).match(text, found.start()):
                yield match


def labelled(text: str) -> Iterator[str]:
    """The secrets that a text labels: in prose, Markdown, a table, a command or a header."""
    lower = text.lower()
    if not may_name_one(lower):
        return
    for match in _near_cues(text):
        label, value = match["label"], match["value"].rstrip(".*:;)")
        is_flag = (
            text[max(match.start() - 30, 0) : match.start()].rpartition(" ")[2].startswith("-")
        )
        is_verb = label.lower() == "pass" and match["between"].strip() not in ("=", ":")
        is_prose = not (match["between"].strip() or is_flag or re.search(_PASSWORD, label.lower()))
        # As in "password-reset 3f2a9c1d", or "the password for customer 10023456".
        is_topic = not (
            match["between"].strip()
            or is_flag
            or re.search(rf"(?:{_WORD}|[是为])$", label.lower())
            or value not in (value.lower(), value.upper())
        )
        is_talk = is_verb or is_topic or (is_prose and len(value) < 20)
        if not is_talk and (_is_secret(label, value) or _is_given_alone(match, value)):
            yield value
    for cues, before in _GIVEN:
        if any(cue in lower for cue in cues):
            found = (match["value"] for match in re.finditer(f"{before}[\"']?{_VALUE}", text))
            yield from (v for v in found if _looks_like_a_password(v) or _is_bare_word(v))
    yield from _in_tables(text)


def _in_tables(text: str) -> Iterator[str]:
    for header, rows in re.findall(_TABLE, text) if "|" in text else ():
        for row in rows.splitlines():
            cells = (cell.strip(" `*") for cell in row.strip().split("|"))
            pairs = zip(header.split("|"), cells, strict=False)
            for label, cell in pairs:
                is_password = re.fullmatch(f"(?!pass$)(?:{_PASSWORD})", label.strip(" *").lower())
                if _is_secret(label, cell) or (is_password and _is_bare_word(cell)):
                    yield cell


def _is_named_password(name: str, value: Json) -> bool:
    """Under a name that ends in `password`, anything but where it is kept."""
    if isinstance(value, bool) or not re.search(rf"(?:{_PASSWORD})(?<![./_-]pass)$", name.lower()):
        return False
    text = str(value).strip()
    return len(text) >= 4 and not re.search(f"{_WHERE_IN_WORDS}|(?-i:{_WHERE})", text)


def named(value: Json, name: str = "") -> Iterator[str]:
    """The secrets in `value` that stand under a name such as `password`.

    That is `name`, a key within `value`, or a label before them, as in `password=…`.
    """
    if isinstance(value, dict):
        for key, item in value.items():
            yield from named(item, f"{name}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from named(item, name)
        if len(value) > 1 and all(isinstance(item, str) for item in value):  # A command's words.
            yield from labelled(" ".join(value)) if name == "command" else ()
    elif value is not None:
        text = str(value).strip()
        if may_name_one(name) and (_is_secret(name, text) or _is_named_password(name, value)):
            yield text
        elif isinstance(value, str):
            yield from labelled(value)


def name_of_field(subject: str, field: str) -> str:
    """A field called `value` is named by its subject, and others by themselves."""
    return subject if field == "value" else field


def hidden(value: Json, name: str = "") -> Json:
    """`value`, with whatever looks like a secret replaced. Hide first, and only then shorten."""
    if isinstance(value, dict):
        return {key: hidden(item, f"{name}.{key}") for key, item in value.items()}
    if isinstance(value, list):
        return [hidden(item, name) for item in value]
    if not isinstance(value, str) or len(value) < 4:
        return value
    for secret in list(named(value, name)):
        value = value.replace(secret, HIDDEN)
    for shape in _cued(value, _EVERY_CUE):
        whole = shape.pattern + ("(?s:.*)" if shape is SHAPES[0] else "")  # A key has a body.
        value = re.sub(whole, HIDDEN, value)
    return value


def hidden_in(subject: str, fields: Json) -> Json:
    """As `hidden`, for a subject's fields or an intent's data."""
    if not isinstance(fields, dict):
        return hidden(fields)
    return {field: hidden(item, name_of_field(subject, field)) for field, item in fields.items()}
