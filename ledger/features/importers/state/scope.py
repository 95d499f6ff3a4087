"""One project's part of the ledger, under the names that its own files use."""

from collections.abc import Iterator
from typing import NamedTuple

from ledger.features.importers import rows
from ledger.features.plan import model as task
from ledger.kernel.state import State, Subject
from ledger.kernel.views import listed


class Scope(NamedTuple):
    state: State
    project: str | None
    """None stands for what has no project."""

    def name(self, type_: str, own: str) -> str:
        """The ledger's name for a file's. Seats are shared, and a row added here may be bare."""
        if not self.project or type_ == "seat":
            return own
        whole, bare = rows.in_project(self.project, own), self.state.get(f"{type_}/{own}")
        is_bare = bare and self._holds(bare) and not self.state.get(f"{type_}/{whole}")
        return own if is_bare else whole

    def get(self, subject: str) -> Subject | None:
        type_, _, own = subject.partition("/")
        found = self.state.get(f"{type_}/{self.name(type_, own)}")
        return found and self._as_own(found)

    def listed(self, type_: str) -> Iterator[Subject]:
        return map(self._as_own, filter(self._holds, listed(self.state, type_)))

    def current_task(self, seat: str) -> Subject | None:
        owned = self.state.tagged(task.OWNED + seat, reverse=True)
        return next(map(self._as_own, filter(self._holds, owned)), None)

    def _holds(self, subject: Subject) -> bool:
        if subject.subject.startswith("seat/"):
            return not self.project or self.project in subject.fields.get("projects", ())
        return subject.fields.get("project") == self.project

    def _as_own(self, subject: Subject) -> Subject:
        type_, fields = subject.subject.partition("/")[0], dict(subject.fields)
        if not self.project or type_ == "seat":
            return subject
        for link in fields.keys() & {"goal", "parent"}:
            fields[link] = self._own_name("goal" if link == "goal" else "task", fields[link])
        if "after" in fields:
            fields["after"] = [self._own_name("task", name) for name in fields["after"]]
        return subject._replace(
            subject=f"{type_}/{self._own_name(type_, subject.name)}", fields=fields
        )

    def _own_name(self, type_: str, name: str) -> str:
        """A bare `t1` beside `shop.t1` becomes `ledger.t1`, so that neither hides the other."""
        if name.startswith(prefix := f"{self.project}."):
            return name.removeprefix(prefix)
        return f"ledger.{name}" if self.state.get(f"{type_}/{prefix}{name}") else name
