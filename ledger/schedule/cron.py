"""Jobs as lines of the user's crontab, each marked by a comment with its label."""

import shlex

from ledger.schedule.job import Held, Job, SchedulerFailed, run, search_path


def spelled(job: Job) -> str:
    """Return a job's line.

    Cron starts a job that is kept running every minute, and a second copy leaves at once. If that
    says why, each start begins the log afresh, or it would grow for ever.
    """
    variables = {"PATH": search_path()} | job.variables
    words = [*(f"{name}={_word(v)}" for name, v in variables.items()), *map(_word, job.command)]
    when, into = "*" if job.minute is None else job.minute, ">>" if job.is_quiet else ">"
    return f"{when} * * * * {' '.join(words)} {into}{_word(str(job.log))} 2>&1 # {job.label}"


def _word(word: str) -> str:
    """Quote a word for a crontab.

    Cron reads a bare % as a newline. Outside quotes, the shell too reads \\% as %.
    """
    return "\\%".join(shlex.quote(part) if part else "" for part in word.split("%"))


def replace(prefix: str, due: list[Job]) -> None:
    """Make `due` the only jobs whose labels start with `prefix`, or fail and change nothing."""
    before = _lines()
    others = [line for line in before if f"# {prefix}" not in line]
    lines = [*(others if others != [""] else []), *map(spelled, due)]
    if lines != before:
        run("crontab", "-", given="".join(f"{line}\n" for line in lines))


def held(prefix: str) -> Held:
    labels = (line.rpartition("# ")[2] for line in _lines() if not line.lstrip().startswith("#"))
    return dict.fromkeys(label for label in labels if label.startswith(prefix))


def _lines() -> list[str]:
    try:
        return run("crontab", "-l").removesuffix("\n").split("\n")
    except SchedulerFailed as error:
        if "no crontab" in error.message.lower():
            return []
        raise  # Writing after any other failure could wipe the user's jobs.
