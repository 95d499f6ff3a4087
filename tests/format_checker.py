"""Check the `main` of a ledger against docs/architecture.md, sharing no code with the product.

It checks the layout, the entries, their chain, the versions and the records. It knows neither the
rules nor the views, so a receipt that the rules would not give is left to `ledger verify`.
"""

import hashlib
import io
import json
import os
import re
import subprocess
import sys

FOLDERS = ("log", "records", "state")
PROTECTED = (*FOLDERS, ".gitattributes")
SEGMENT_BYTES = 256 * 1024
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
ENTRY = {"v": int, "seq": int, "epoch": int, "at": str, "prev": str}
ENTRY |= {"intent": dict, "receipt": dict}
INTENT = dict.fromkeys(("id", "kind", "actor", "machine", "subject"), str)
BEFORE_THE_LOG = {"v": 1, "seq": 0, "epoch": 1, "at": "", "sha256": "0" * 64}


class FormatError(AssertionError):
    """The ledger departs from docs/architecture.md."""


def require(condition, problem):
    if not condition:
        raise FormatError(problem)


def require_fields(value, types):
    require(isinstance(value, dict), "an object is expected")
    for field, expected in types.items():
        require(type(value.get(field)) is expected, f"{field} is missing or of the wrong type")


def check(folder):
    """Raise FormatError at the first fault. Returns the number of entries."""
    return check_files(read_main(folder))


def read_main(folder):
    """The content of each protected file on `main`, by path. Views are listed, but left empty."""

    def git(*arguments, stdin=b""):
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        command = ["git", "--git-dir", os.path.join(folder, ".git"), *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, env=env)
        require(done.returncode == 0, f"cannot read main: {done.stderr.decode(errors='replace')}")
        return done.stdout

    files, blobs = {}, {}
    for row in git("ls-tree", "-rz", "refs/heads/main").split(b"\0")[:-1]:
        details, path = os.fsdecode(row).split("\t", 1)
        mode, _, blob = details.split()
        if path.split("/")[0].casefold() in PROTECTED:
            require(mode == "100644", f"{path} is not a plain file")
            files[path] = b""
            if not path.startswith("state/"):
                blobs[path] = blob
    stream = io.BytesIO(git("cat-file", "--batch", stdin="\n".join(blobs.values()).encode()))
    for path in blobs:
        header = stream.readline().split()
        require(len(header) == 3, f"git has no content for {path}")
        files[path] = stream.read(int(header[2]))
        stream.readline()
    return files


def check_files(files):
    """As `check`, for the protected files given as {path: content}."""
    for path in files:
        require(path.split("/")[0] in PROTECTED, f"{path} is protected, in another letter case")
    attributes = files.get(".gitattributes", b"").split(b"\n")
    for name in FOLDERS:
        require(f"/{name}/** -text -merge".encode() in attributes, f".gitattributes omits {name}")
    log = Log()
    for path in sorted(path for path in files if path.startswith("log/")):
        log.read_segment(path, files[path])
    require(log.last["seq"], "the log is empty")
    check_records(log.records, {p: data for p, data in files.items() if p.startswith("records/")})
    return log.last["seq"]


class Log:
    """What the entries so far require of the next one."""

    def __init__(self):
        self.last = BEFORE_THE_LOG
        self.ids = set()
        self.versions = {}
        self.records = {}

    def read_segment(self, path, content):
        first = self.last["seq"] + 1
        expected = f"log/{first // 100_000:04d}/{first:09d}.jsonl"
        require(path == expected, f"{path} should be named {expected}")
        require(content.endswith(b"\n"), f"{path} does not end in a line feed")
        lines = content.split(b"\n")[:-1]
        size_before_last = len(content) - len(lines[-1]) - 1
        require(size_before_last <= SEGMENT_BYTES, f"{path} took an entry after it was full")
        for number, line in enumerate(lines, 1):
            try:
                entry = parse_entry(line)
                self.check_link(entry)
                self.check_receipt(entry)
                self.check_purged(entry)
            except FormatError as error:
                raise FormatError(f"{path}:{number}: {error}") from None
            self.ids.add(entry["intent"]["id"])
            self.last = entry

    def check_link(self, entry):
        last, kind = self.last, entry["intent"]["kind"]
        accepted = entry["receipt"].get("status") == "accepted"
        require(entry["seq"] == last["seq"] + 1, f"seq should be {last['seq'] + 1}")
        require(entry["prev"] == last["sha256"], "prev is not the hash of the entry before")
        require(entry["at"] >= last["at"], "at goes back")
        require(entry["intent"]["id"] not in self.ids, "the id already has an entry")
        new_writer = accepted and kind in ("ledger.takeover", "ledger.handover")
        require(entry["epoch"] == last["epoch"] + new_writer, "the epoch is wrong")
        require(entry["seq"] > 1 or kind == "ledger.init", "entry 1 is not ledger.init")
        may_rise = entry["seq"] == 1 or kind == "ledger.upgrade"
        is_allowed = entry["v"] == last["v"] or (may_rise and entry["v"] > last["v"])
        require(is_allowed, "v may only rise, and only at a ledger.upgrade")

    def check_receipt(self, entry):
        receipt = entry["receipt"]
        if receipt.get("status") == "rejected":
            require_fields(receipt, {"code": str, "message": str, "passed": list})
            require(not receipt.get("changes"), "a rejection has changes")
            return
        require(receipt.get("status") == "accepted", "the status is unknown")
        require_fields(receipt, {"changes": list})
        if "duplicate_of" in receipt:
            require_fields(receipt, {"duplicate_of": int})
            require(0 < receipt["duplicate_of"] < entry["seq"], "duplicate_of is no earlier entry")
            require(not receipt["changes"], "a repeat has changes")
        for change in receipt["changes"]:
            self.apply(change)

    def check_purged(self, entry):
        intent = entry["intent"]
        if entry["seq"] == 1:
            self.purged = intent["data"].get("purged", 0)
        if intent.get("rewritten") == "purged" and entry["seq"] <= self.purged:
            for change in entry["receipt"].get("changes", ()):  # A stub has a hash of its own.
                if fields := self.records.pop(change["subject"].removeprefix("record/"), None):
                    self.records[fields["path"].rpartition("/")[2][:64]] = fields

    def apply(self, change):
        require_fields(change, {"subject": str, "version": int})
        require_fields({"set": {}, "unset": []} | change, {"set": dict, "unset": list})
        subject = change["subject"]
        version = self.versions[subject] = self.versions.get(subject, 0) + 1
        require(change["version"] == version, f"the version of {subject} should be {version}")
        if subject.startswith("record/") and version == 1:
            require_fields(change.get("set"), {"path": str, "size": int})
            self.records[subject.removeprefix("record/")] = change["set"]


def parse_entry(line):
    ending = f',"sha256":"{hashlib.sha256(line[:-77]).hexdigest()}"}}'.encode()
    require(line[-77:] == ending, "the line does not match its hash")
    try:
        entry = json.loads(line.decode())
    except ValueError:
        raise FormatError("the line is not UTF-8 JSON") from None
    require_fields(entry, ENTRY)
    require_fields(entry["intent"], INTENT)
    require("data" in entry["intent"], "data is missing")
    require(isinstance(entry["intent"].get("signature", ""), str), "the signature is no string")
    require(TIME.fullmatch(entry["at"]), "at is not a UTC time to the millisecond")
    if "clock" in entry:
        clock = str(entry["clock"])
        require(TIME.fullmatch(clock) and clock < entry["at"], "clock is not a time behind at")
    return entry


def check_records(records, files):
    for digest, fields in records.items():
        path = fields["path"]
        pattern = re.escape(f"records/{digest[:2]}/{digest}") + r"(\.[a-z0-9]{1,10})?"
        require(re.fullmatch(pattern, path), f"{path} is not named by its hash")
        require(path in files, f"{path} is missing")
        matches = hashlib.sha256(files[path]).hexdigest() == digest
        require(matches, f"{path} does not match its hash")
        require(len(files[path]) == fields["size"], f"{path} is not of its stated size")
    strays = sorted(files.keys() - {fields["path"] for fields in records.values()})
    require(not strays, f"no entry added {', '.join(strays)}")


if __name__ == "__main__":
    try:
        print(f"{check(sys.argv[1])} entries follow the format")
    except FormatError as error:
        sys.exit(str(error))
