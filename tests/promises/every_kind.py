"""A small ledger with an accepted entry of every kind, made through the command line.

It begins at revision 1, so that it has an upgrade too. It ends with no key enrolled, so that a
later release can upgrade a frozen copy of it without one.
"""

import json
import os

from tests import forgery
from tests.features.keys.conftest import Key
from tests.harness import cli, settle

STORY = """
ops   upgrade
ops   seat place amai mac-1 --meta '{"model": "large"}'
ops   seat place 阿波 mac-1
ops   seat place gone mac-9
ops   seat retire gone --expect 1 --why 'its project ended'
ops   policy apply policy.yaml
ops   fact set db.host db-1 --key first
ops   fact set db.host db-2 --expect 1 --why 'db-1 is full' --valid-from 2026-09-11T00:00Z
ops   fact set p99 --value-json '{"ms": 900.5}'
ops   fact set old gone
ops   fact unset old --expect 1 --why unused
ops   goal set launch 周五上线 --criterion 'the smoke test passes'
ops   goal set past 'An earlier goal'
ops   goal close past --outcome shipped --expect 1 --why done
ops   task add build Build --goal launch --priority 1
ops   task add deploy Deploy --goal launch --after build --cite fact/db.host
ops   task add docs Docs
ops   task update docs --notes 'short ones' --expect 1 --why clarity
amai  task claim build
amai  task prove build compiles --next link --evidence smoke.log
amai  task done build --review --check true
阿波  task review build approve
阿波  task claim docs --ttl 30d
阿波  task block docs --why waiting
阿波  task release docs
ops   task drop docs --why later
ops   task reopen docs --why now
ops   task add spare Spare
ops   task assign spare amai
ops   task drop spare --why mistake
ops   revert LAST --why 'it is needed'
ops   fact set db.host db-3 --expect 2 --why moved
amai  fact allow db.host --path old/copy.sh --why 'it copies the last rows'
amai  task replan deploy --why 'the same steps'
amai  task claim deploy
ops   import beads issues.jsonl --project shop
amai  decide database --chose postgres --rejected 'sqlite: it needs two writers'
amai  decide queue --chose none
amai  revert LAST --why 'too early'
ops   feedback task/build --severity 10 'it skipped a test'
ops   feedback task/build --good 'well done'
ops   revert LAST --why 'the wrong task'
amai  approval ask announce 'Announce it' -- echo announced
ops   approval grant announce
amai  run announce --approval announce -- echo announced
amai  approval ask wipe 'Wipe it'
ops   approval deny wipe --why no
amai  approval ask open 'Still open'
amai  submit in-doubt.json
ops   effect resolve lost not_run --why 'it never started'
ops   submit messages.json
amai  message ack one
amai  message fulfil one done
amai  message decline two --why busy
ops   submit wakes.json
ops   wake cancel one
amai  claim take src --project shop --ttl 20d
amai  claim renew src --project shop --ttl 30d
amai  claim take docs --project shop
amai  claim release docs --project shop
amai  checkpoint deploying --next 'roll out' --correction 'use db-3'
amai  note 'staging was slow'
amai  remember 'db-1 is slow at night' --name db1
amai  remember 'db-2 is slow at night' --name db2
amai  remember 'ask before wiping' --name rule --pin --shared
amai  remember 'a passing thought' --name passing
amai  forget passing
阿波  memory rate memory/amai.db1 4
amai  memory compact dbs 'both are slow at night' --replace db1 --replace db2
amai  memory compact dbs --apply
amai  memory compact dbs --undo
amai  belief add slow 'db-2 is overloaded' --because fact/p99 --about db-2 --stance overloaded
阿波  belief add fine 'db-2 很快' --because fact/db.host --about db-2 --stance healthy
阿波  belief graft slow
amai  belief add wrong 'a false belief'
amai  belief retract wrong --why false
amai  proposal open trim 'trimming helps' --because belief/slow --confirmations 2 -- echo trimmed
ops   approval grant trim
amai  proposal resume trim -- echo trimmed
ops   proposal confirm trim
阿波  proposal refute trim --why 'it did not'
amai  proposal open idle 'never mind' --because belief/slow -- true
amai  proposal drop idle --why unneeded
ops   seat place cai mac-2 --project shop
ops   hold set freeze --project shop --seat amai --why 'the sale'
ops   hold lift freeze
ops   fact set shop.currency CNY --project shop
ops   fact set db.url pg://db-3 --cite fact/db.host --recheck 3650d --evidence smoke.log
ops   fact set db.url pg://db-3/shop --clear cites --expect 1 --why 'it is spelled out'
amai  fact dispute db.url pg://db-4 --why 'db-3 refuses' --evidence smoke.log
ops   fact confirm db.url --toggles --differs-from db.host --evidence smoke.log
ops   fact set db_host db-9
ops   fact unset db_host --use db.host --expect 1 --why 'a twin'
ops   fact set db_host db-8 --clear use --expect 2 --why 'it is another'
ops   note 'pasted by mistake'
ops   redact LAST --why 'it was private'
ops   goal set sale 'The sale' --project shop --label web --due 2099-01-01
ops   task add ad Ad --project shop --label web --due 2099-01-01 --not-before 2020-01-01 --for cai
ops   task update ad --project ads --label print --due 2098-01-01 --not-before 2021-01-01 --expect 1 --why moved
ops   task add copy Copy --parent ad
ops   task update copy --parent docs --expect 1 --why moved
"""  # noqa: E501


def _intents(kind, data, names=("one", "two", "three")):
    type_ = kind.partition(".")[0]
    return json.dumps([{"kind": kind, "subject": f"{type_}/{n}", "data": data} for n in names])


FILES = {
    "policy.yaml": "facts: {'*.port': {type: integer}}\nmemory: {budget: 2000}\n"
    "gate: {lease: 0, silence: 2h}\n",
    "smoke.log": "3 passed\n",
    "administrator.yaml": "administrator: ops\n",
    "no-keys.yaml": "facts: {'*.port': {type: integer}}\nmemory: {budget: 2000}\nkeys: {}\n",
    "issues.jsonl": '{"id": "bd-0", "title": "An epic"}\n'
    + json.dumps(
        {"id": "bd-1", "title": "Leave db-3", "status": "open", "priority": 2, "labels": ["web"]}
        | {
            "due_at": "2099-01-01T00:00:00Z",
            "defer_until": "2098-01-01T00:00:00Z",
            "parent": "bd-0",
        }
    ),
    "in-doubt.json": _intents(
        "effect.start", {"command": ["x"], "token": "t", "attempt": 1}, ["lost"]
    ),
    "messages.json": _intents("message.send", {"to": "amai", "text": "Hi", "due_seconds": 86400}),
    "wakes.json": _intents("wake.set", {"seat": "amai", "when": "task/deploy"}),
}


def build(world):
    """Returns the hub and the writer, which has backed everything up."""
    hub, writer, follower = world.fleet(revision=1, pinned=True)
    os.chdir(world.folder)
    for name, text in FILES.items():
        (world.folder / name).write_text(text)
    for line in STORY.strip().splitlines():
        actor, command = line.split(None, 1)
        writer(command.replace("LAST", str(len(writer.entries()))), actor=actor)
    writer("seat place amai mac-2", exits=1)
    writer.edit("state/goal.json", "周五", "周一")
    forgery.commit_past_hooks(writer)
    follower("fact set delivered yes --wait 0", exits=4)
    settle(writer, follower)
    writer("handover mac-2")
    follower("sync")
    writer("takeover --force --why 'mac-2 went away'")
    _any_machine_writes(writer, follower)
    _sign(writer, Key(world.folder / "key"))
    writer("backup")
    return hub, writer


def _any_machine_writes(writer, follower):
    writer("handover --any")
    follower("task claim ad", actor="cai")
    writer("handover mac-1")


def _sign(writer, key):
    writer("key add", key.file)
    writer("approval ask signed 'Signed for' -- true", actor="amai")
    assert writer.rejected("approval grant signed") == "unsigned"
    with key.signing():
        writer("approval grant signed")
        writer("policy apply administrator.yaml --expect any --why 'said outright'")
        writer("policy apply no-keys.yaml --expect any --why 'the key is not kept'")


def begin_anew(world):
    """A second ledger, for what only a first entry can say: its revision, and that any writes."""
    hub = world.hub("anew.git")
    cli("init --as ops --machine mac-1 --writer any --remote", hub.path, world.folder / "anew")
    clone = world.adopt(world.folder / "anew")
    clone("fact set a 1")
    return clone


def purged(world):
    """A closed ledger and its successor, for what only those can say."""
    closed = world.ledger("closed")
    closed("note private")
    closed("redact 2 --why secret")
    closed("fork --purge --remote", world.hub("successor.git").path, world.folder / "successor")
    return closed, world.adopt(world.folder / "successor")
