"""Why an exchange with a remote failed, as read from what git said, and the way out."""

import re

from ledger.kernel.errors import Damaged, Unsettled
from ledger.kernel.text import one_line

# Patterns are compiled when they are first used.
PRUNED = (
    r"(bad|missing)( \w+)? object ('?[0-9a-f]{40}|refs/remotes/)"
    r"|(Could not|unable to) read (tree )?\(?[0-9a-f]{40}"
    r"|did not send all necessary objects|nonexistent object|unresolved deltas"
    r"|object [0-9a-f]{40} not found"
)
_RACES = ("fetch first", "non-fast-forward", "cannot lock ref", "incorrect old value")
RATE_LIMITS = r"(?i)(error:|HTTP) 429\b|rate.?limit|too many requests|abuse detection"
_DENIALS = (
    r"(?i)(error:|HTTP) 40[13]\b|authentication failed|could not read (Username|Password)"
    r"|permission denied \(|permission to \S+ denied|marked as read.only"
)
_NO_CONNECTION = (
    r"(?im)could not read from remote|unable to (access '\w+://|connect|look up)|^ssh: |hung up"
    r"|does not appear to be a git repository|repository .*(not found|does not exist)"
    r"|connection (reset|closed|refused)|early EOF|RPC failed|unexpected disconnect"
)
_NO_ROOM = r"No space left|Disk quota|Read-only file system|insufficient permission"
TOO_LARGE = r"exceeds maximum allowed size|(error:|HTTP) 413\b|GH001|file size limit"
_DECLINED = r"hook declined|GH013|push declined due to repository rule"
_PASSING = r"(?i)commit_refs|internal server error|File exists|temporar"
_OTHER_HASH = r"mismatched algorithms|hash algorithm|unknown object format"
SHA1_ONLY = (
    "uses sha256 object names, which git-ledger cannot use. Make it again with: "
    "git init --bare --object-format=sha1 --initial-branch=main DIR"
)
_BAD_REF = r"(?:bad object|broken (?:ref|name)) (refs/.+)"
_LOCK = r"Unable to create '(.+\.lock)': File exists"


class Unreachable(Unsettled):
    """An exchange did not end. Whether a push arrived is not known."""

    code = "remote-unreachable"


class Denied(Unreachable):
    """The host answered, and does not accept our credentials."""

    code = "remote-refused"


class RateLimited(Unreachable):
    code = "rate-limited"


class PushRefused(Unsettled):
    code = "remote-refused"

    def __init__(self, message: str, said: str) -> None:
        super().__init__(message)
        self.lost_race = any(words in said for words in _RACES)
        self.is_lasting = not (self.lost_race or re.search(f"{_PASSING}|{_NO_ROOM}", said))
        """Asking again will not help, as it does after an outage."""
        self.is_for_size = bool(re.search(TOO_LARGE, said))
        self.may_be_for_content = self.is_lasting and bool(
            self.is_for_size or re.search(_DECLINED, said)
        )


class HubDiverged(Damaged):
    code = "hub-diverged"


def of_exchange(remote: str, said: str) -> Unreachable:
    if re.search(RATE_LIMITS, said):
        return RateLimited(
            f"the host of the remote {remote} is limiting the rate of requests: "
            f"{gist(said)}. Nothing is lost; it is asked again after a pause."
        )
    if re.search(_OTHER_HASH, said):
        return Denied(f"the remote {remote} {SHA1_ONLY}")
    if re.search(_DENIALS, said):
        return Denied(
            f"the host of the remote {remote} refused this machine: {gist(said)}. "
            "Nothing is lost; check its credentials and rights, and the next run catches up."
        )
    if bad := re.search(_BAD_REF, said):
        way_out = (
            f"If this clone has the file '.git/{bad[1]}', as iCloud and Finder make them, move it "
            "out of .git. Otherwise: ledger verify"
        )
    elif lock := re.search(_LOCK, said):
        way_out = f"If no git command is running, remove {lock[1]}"
    elif re.search(_NO_ROOM, said):
        way_out = "Make room or mend the permissions, and ask again."
    elif re.search(_NO_CONNECTION, said):
        return out_of_reach(remote, said)
    else:
        way_out = "It may not be the network. See: ledger doctor"
    return Unreachable(
        f"git failed in an exchange with the remote {remote}: {gist(said)}. Nothing is lost. "
        + way_out,
        code="git-failed",
    )


def out_of_reach(remote: str, said: str) -> Unreachable:
    return Unreachable(
        f"cannot reach the remote {remote}: {gist(said)}. Nothing is lost; "
        "check the address, the network and your credentials, and the next run catches up."
    )


def too_slow(remote: str, verb: str, said: str) -> Unreachable:
    return Unreachable(
        f"the remote {remote} is there, but the {verb} had {said}. Packing, sending or a hook "
        "may be slow. Nothing is lost; allow it longer: ledger sync --timeout 10m",
        code="remote-slow",
    )


def of_push(remote: str, said: str) -> PushRefused:
    way_out = "once it has room and lets you write, the next run catches up."
    if lock := re.search(_LOCK, said):
        way_out = f"another push holds it up. If none is running there, remove {lock[1]}"
    refusal = f"the remote {remote} refused the push: {gist(said)}. Nothing is lost; {way_out}"
    return PushRefused(refusal, said)


def gist(said: str) -> str:
    """Shorten git's error output to one line, without its hints."""
    lines = [line.strip().removeprefix("fatal: ") for line in said.splitlines()]
    advice = ("hint:", "Please make sure", "and the repository", "error: failed to push")
    kept = "; ".join(s for s in lines if s and s != "remote:" and not s.startswith(advice))
    return one_line(kept.partition("; remote: Another git process")[0], 600).rstrip(".")
