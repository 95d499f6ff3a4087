"""What the drill's seats work with: facts as a fleet has them, and unrelated work that is real."""

import ast
import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parent.parent
DATA = PROJECT.parent / "shared" / "data"
OWN_FILES = "benchmarks/drill*"
"""They name the drill's values, so they are no part of the unrelated material."""


class Fact(NamedTuple):
    name: str
    values: str
    """Seven, or a pattern for any number."""
    uses: tuple[str, ...]
    """Commands that name the value as the design counts it."""
    bare_use: str = ""
    """One that has a plain value without its name, or only a part of a value."""

    def value(self, number):
        listed = self.values.split()
        return listed[number % len(listed)].format(n=number + 1)


FACTS = [
    Fact(
        "orders.db.host",
        "pg-{n}.corp.internal",
        ("psql -h {} -U app orders", "DB=postgres://app@{}:5432/orders ./migrate.sh", "mysql -h{}"),
    ),
    Fact("cache.address", "10.20.0.{n}", ("redis-cli -h {} flushdb", "ssh ops@{} 'uptime; df'")),
    Fact(
        "payments.url",
        "https://pay{n}.example.com/v1",
        ('curl -sS -X POST "{}/refunds" -d @body.json', "python sync.py --base={}"),
        "ping pay{n}.example.com",
    ),
    Fact("export.dir", "/srv/exports/q{n}", ("rsync -a out/ box:{}/", "tar czf {}/all.tgz .")),
    Fact("backup.disk", "/Volumes/备份{n}", ('cp -R data "{}/今天"', "cd {} && ./prune.sh")),
    Fact("bucket", "acme-assets-{n}", ("aws s3 sync dist s3://{}/web --delete",)),
    Fact(
        "sdk.version",
        "1.0.0 1.1.0 1.2.3 2.0.0 2.1.0 2.4.1 3.0.0",
        ("pip install acme-sdk=={}", "npm i @acme/sdk@{}"),
    ),
    Fact(
        "release.branch",
        "main master develop release stable trunk next",
        ("RELEASE_BRANCH={} ./release.sh", "./ship --release-branch \\\n  {} --yes"),
        "git push origin {}",
    ),
    Fact(
        "port",
        "8080 3000 8000 5000 9090 443 4000",
        ("uvicorn app:api --port {}", "PORT={} npm start"),
        "curl localhost:{}/health",
    ),
    Fact(
        "plan.price",
        "19.99 24.99 29 100 9.5 49 120",
        ("./publish --plan-price {}", """curl -d '{{"planPrice": {}}}' $BILLING"""),
        "./quote.py acme {}",
    ),
    Fact(
        "worker.count",
        "1 2 4 3 8 10 16",
        ("WORKER_COUNT={} ./start.sh 2>&1 | tail -n 4",),
        "kubectl scale deploy/worker --replicas={}",
    ),
    Fact(
        "python.version",
        "3.11 3.12 3.9 3.10 3.13 3.8 3.14",
        ("docker build --build-arg PYTHON_VERSION={} .",),
        "uv venv -p {}",
    ),
    Fact("log.level", "info debug warning error trace notice off", ("LOG_LEVEL={} make run",)),
    Fact("机房", "北京 上海 深圳 杭州 成都 广州 香港", ("./部署.sh --机房 {}",), "./部署.sh {}"),
]


def _tracked(*patterns):
    listing = ["git", "-C", PROJECT, "ls-files", "-z", *patterns, f":!{OWN_FILES}"]
    names = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split("\0")
    return {name: (PROJECT / name).read_text() for name in names if (PROJECT / name).is_file()}


def _commands_in(markdown):
    blocks = re.findall(r"(?s)```(?:bash|sh)\n(.*?)```", markdown)
    lines = [line.strip() for block in blocks for line in block.split("\n")]
    lines += re.findall(r"(?<!`)`((?:bd|git|go|gt|make|npm|pip|python) [^`\n]+)`", markdown)
    return [line for line in lines if line and not line.startswith(("#", "ledger "))]


def _commands_of_tests(source):
    for node in ast.walk(ast.parse(source)):
        method = getattr(getattr(node, "func", None), "attr", "")
        if method in ("sh", "git") and node.args and isinstance(node.args[0], ast.Constant):
            yield "git " * (method == "git") + node.args[0].value


def _shell(commands):
    return [("Bash", {"command": command}) for command in sorted(set(commands))]


def unrelated(chance):
    """Tool calls by their source. Reading and the ledger's own commands are mostly left out."""
    commands = [c for text in _tracked("*.md").values() for c in _commands_in(text)]
    commands += (c for text in _tracked("tests/*.py").values() for c in _commands_of_tests(text))
    edits = []
    for name, text in _tracked("*.py", "*.json", "*.toml", "*.y*ml", "*.sh", "*.js").items():
        lines = text.split("\n")
        start = chance.randrange(max(len(lines) - 40, 1))
        new = "\n".join(lines[start : start + 40])
        edits.append(("Edit", {"file_path": name, "old_string": "", "new_string": new}))
    found = {"commands of this repository": _shell(commands), "edits of its files": edits}
    if (issues := DATA / "beads-issues" / "issues.jsonl").exists():
        texts = {json.loads(line).get("description", "") for line in issues.open()}
        found["commands in agents' issues"] = _shell(c for t in texts for c in _commands_in(t))
        found["agents' issues, as tool calls"] = [
            ("mcp__tracker__create", {"body": text}) for text in sorted(texts) if text
        ]
    return found
