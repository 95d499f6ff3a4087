"""A DBOS workflow whose side effects are logged once each, however often it is killed.

    python dbos_release.py v2

DBOS decides what comes next, and keeps its checkpoints in dbos.sqlite. The ledger keeps what was
done. If the process dies after a step and before its checkpoint, DBOS calls the step again, and
the ledger answers with the recorded result.
"""

import sys

from dbos import DBOS, SetWorkflowID

import ledger

REGIONS = ("tokyo", "seoul", "taipei", "sydney")


@ledger.step
def roll_out(version: str, region: str) -> str:
    with open("rollouts.txt", "a") as rollouts:
        print(version, region, ledger.Run.key(), file=rollouts)
    return f"{region} runs {version}"


@DBOS.step()
def roll_out_once(version: str, region: str) -> str:
    # The engine's own ids are the same after a recovery, so they make the name.
    with ledger.Run(f"{DBOS.workflow_id}.{DBOS.step_id}"):
        return roll_out(version, region)


@DBOS.workflow()
def release(version: str) -> list[str]:
    return [roll_out_once(version, region) for region in REGIONS]


def main(version: str) -> None:
    database = "sqlite:///dbos.sqlite"
    DBOS(config={"name": "release", "application_version": "1", "system_database_url": database})
    DBOS.launch()
    with SetWorkflowID(f"release-{version}"):
        handle = DBOS.start_workflow(release, version)
    print("\n".join(handle.get_result()))
    DBOS.destroy()


if __name__ == "__main__":
    main(sys.argv[1])
