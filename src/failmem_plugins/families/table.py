"""The 14 families. Their patterns are in `signs`."""

from __future__ import annotations

from typing import Literal

from failmem import Diagnosis, Family
from failmem_plugins.families.signs import ALARMS, SIGNS

SUCCESS = Diagnosis(failed=False, family="benign", strategy="continue", severity=0)


def entries(text: str) -> tuple[str, ...]:
    return tuple(text.strip().replace("\n", " | ").split(" | ")) if text else ()


def is_alarming(output: str) -> bool:
    """False for output that cannot show a failure to one who has no exit status to go by."""
    lower = output.lower()
    return any(alarm in lower for alarm in ALARMS)


def _row(
    name: str,
    severity: int,
    nature: Literal["lasting", "passing", "work"],
    strategy: str,
    *,
    advice: str,
    reason: str,
) -> Family:
    return Family(
        name=name,
        patterns=tuple(one for key in SIGNS if key[0] == name for one in entries(SIGNS[key])),
        severity=severity,
        nature=nature,
        strategy=strategy,
        advice=advice,
        reason=reason,
    )


# Where one line, or two lines of equal standing, fit several families, the first here wins.
FAMILIES = (
    _row(
        "instrument",
        85,
        "lasting",
        "remeasure",
        advice="The way of looking caused or hid this. Measure another way before you trust it.",
        reason="A failed measurement is easily taken for a fact about the thing measured.",
    ),
    _row(
        "lock",
        50,
        "passing",
        "retry",
        advice="Another process holds it. Find that process, or wait for it to finish.",
        reason="It reads like a file in the way, but removing a live lock destroys work.",
    ),
    _row(
        "ratelimit",
        55,
        "passing",
        "retry",
        advice="The service is limiting requests. Wait, then send fewer.",
        reason="Retrying at once, which suits other network failures, makes this one worse.",
    ),
    _row(
        "resource",
        70,
        "passing",
        "free_resource",
        advice="Something local is used up or taken. Find what holds it, or use another.",
        reason="The command and the code are right, and the machine has to change.",
    ),
    _row(
        "fatal",
        100,
        "passing",
        "escalate",
        advice="The process crashed or ran out of memory. Find out why before running it again.",
        reason="A process that died did not finish, and may have left its work half done.",
    ),
    _row(
        "transient",
        40,
        "passing",
        "retry",
        advice="The service did not answer. Check that it is up and reachable, then try again.",
        reason="The same command may work later, so nothing lasting should be learned from it.",
    ),
    _row(
        "config",
        65,
        "lasting",
        "escalate",
        advice="A setting, credential or permission is missing. Retrying will not supply it.",
        reason="It often takes a person to grant what is missing.",
    ),
    _row(
        "dependency",
        75,
        "lasting",
        "recovery_workflow",
        advice="A program or package is missing, or the wrong version. See what the project uses.",
        reason="It stays with the machine or project, so every new session meets it.",
    ),
    _row(
        "state",
        70,
        "passing",
        "rollback_and_retry",
        advice="The present contents block this. Look at them and put them in order first.",
        reason="The command is right, and works once the repository or data allow it.",
    ),
    _row(
        "usage",
        60,
        "lasting",
        "fix_command",
        advice="The command line is wrong. Check its flags and quoting against the tool's help.",
        reason="A small edit to the command mends it, and that edit is worth remembering.",
    ),
    _row(
        "path",
        55,
        "lasting",
        "fix_command",
        advice="That file or folder is not there. Check the path and the working directory.",
        reason="It shares its wording with a missing program, but installing does not help.",
    ),
    _row(
        "code",
        30,
        "work",
        "fix_code",
        advice="The code is at fault. Change it before running this again.",
        reason="Red tests and compile errors are ordinary work, and a warning about them is noise.",
    ),
    _row(
        "benign",
        0,
        "work",
        "continue",
        advice="The exit status is an answer, not a failure.",
        reason="grep, diff and test say no by exiting 1.",
    ),
    _row(
        "unknown",
        35,
        "work",
        "retry",
        advice="The output does not show the cause. Get more detail before trying again.",
        reason="A wrong lesson does more harm than none.",
    ),
)
ORDER = {family.name: place for place, family in enumerate(FAMILIES)}
