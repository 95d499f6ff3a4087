"""One folder for each feature. docs/architecture.md has a whole example.

Its modules are found by name, and imported only when used:

    rules.py        KINDS, and CODES for any rejection code of its own.
    operations.py   Its operations. feature.json may name other modules.
    model.py        tags(subject): the labels by which the index lists and counts subjects.
    views.py        render(state, changed): each file under state/ that those subjects can alter.
    needs.py        What waits for the operator, for status, the console and alerts.
    console.py      Its cards, forms and panels.
    extensions.py   Its part in status, the brief, revert, adopt, doctor, verify and the jobs.
                    service/extension_points.py lists them.

While they are small, a view stays in model.py, and needs and panels in extensions.py. A kind's
schema is schemas/KIND.json, and a view's is schemas/view.NAME.json.

feature.json has:

    types      Its types of subject.
    commands   Its commands. `daily` puts one at the top of `ledger --help`.
    uses       The other features that it imports.
    views      The types whose changes render its views. They may be another feature's.
    recall     The fields that `ledger recall` searches.
    text       The fields that hold users' text, which a redaction withdraws. The index rewrites
               its own rows; any other cache asks `redaction.since`.
    news       The kinds that its `news` extension tells a seat of.
    needs      The types whose writes can raise something that waits for the operator.
    alerts     The types, or rejection codes, after whose writes its `alert` extension runs.

Conventions:

- Mark an edit `minor` when it leaves the subject's meaning alone, so that cites of it still hold.
- A subject that can go stale keeps a `cites` field, and adds `cite_tags(subject)` to its tags.
- A view lists what is open and the last 100 finished. It must equal a render from scratch, since
  the guard compares the two.
- Set `exclusive` on a kind that grants what only one may have, `stops` on one that stops seats
  without changing a subject that exists, and `needs_key` on one that a made-up name must not write.
- A difference between revisions is a small branch on `state.head.v` in a rule or view, and
  `x-since-revision` in a schema. Other code asks the rule, or `schemas.allows`.
- After a release, a change to a verdict or to a view's bytes needs a new REVISION, and a change
  to tags or rows needs a new LAYOUT of the index.
"""
