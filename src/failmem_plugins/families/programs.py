"""What the programs of a command line are for: to answer, to print, or to do something."""

from __future__ import annotations

from collections.abc import Sequence

from failmem.shell import Command

# A program and the words it must be given, with the exit statuses by which it says no.
_ANSWERS = {
    **dict.fromkeys(["grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "ugrep"], (1,)),
    **dict.fromkeys(["diff", "cmp", "test", "[", "[[", "expr", "false", "read"], (1,)),
    **dict.fromkeys(["which", "type", "hash", "command -v", "command -V", "whence"], (1, 2)),
    **dict.fromkeys(["pgrep", "pkill", "pidof", "lsof", "fuser", "ps", "printenv"], (1,)),
    **dict.fromkeys(["git grep", "git check-ignore", "git merge-base", "git config"], (1,)),
    **dict.fromkeys(["git diff", "git diff-index", "git diff-files", "git show-ref"], (1,)),
    **dict.fromkeys(["git rev-parse --verify", "git cat-file -e", "git symbolic-ref"], (1,)),
    **dict.fromkeys(["npm outdated", "pnpm outdated", "yarn outdated", "npm ls"], (1,)),
    **dict.fromkeys(["kubectl diff", "kubectl can-i", "pip show", "nc -z", "kill -0"], (1,)),
    **dict.fromkeys(["systemctl is-active", "systemctl is-enabled", "systemctl status"], (1, 3)),
    **dict.fromkeys(["jq -e", "jq --exit-status", "yq -e"], (1, 4)),
    **dict.fromkeys(["terraform -detailed-exitcode", "tofu -detailed-exitcode"], (2,)),
    "git ls-remote --exit-code": (2,),
    "gh pr checks": (1, 8),
    "getent": (2,),
    "xargs grep": (1, 123),
    "xargs rg": (1, 123),
}
# These pass on text that something else wrote, so an error in it is not theirs.
_FILTERS = (
    "cat head tail less more bat nl tac sed awk gawk cut sort uniq tr column jq yq strings xxd"
    " grep egrep fgrep zgrep rg ag ack ugrep zcat diff cmp comm tee wc xargs od fold paste"
)
_VIEWERS = (
    *("git log", "git show", "git diff", "git blame", "git grep", "git cat-file", "git reflog"),
    *("git stash show", "git stash list", "gh view", "gh diff", "gh api", "gh list", "gh checks"),
    *("gh watch", "gh search", "docker logs", "docker inspect", "podman logs", "kubectl logs"),
    *("kubectl describe", "kubectl get", "journalctl", "dmesg", "history", "man", "curl", "wget"),
    *("find -exec", "go doc", "tmux capture-pane", "ps", "env", "printenv"),
)
# These print nothing that could be taken for another program's error.
_QUIET = (
    "cd pushd popd echo printf true : false sleep export set unset pwd ls find which type test [ [["
    " mkdir touch date exit read basename dirname command stat du df file tree wait local"
)


def answers(command: Command, exit_code: int) -> bool:
    """Whether the command says no by this exit status."""
    return any(exit_code in codes and _is(command, use) for use, codes in _ANSWERS.items())


def is_quiet(command: Command) -> bool:
    return not command.words or command.program in _QUIET.split()


def passes_on(command: Command) -> bool:
    """Whether what it prints is a file, a log, a page or another command's output."""
    if "--help" in command.argv:
        return True
    return command.program in _FILTERS.split() or any(_is(command, use) for use in _VIEWERS)


def shows_old_text(command: Command, commands: Sequence[Command]) -> bool:
    """Whether it prints text that the other commands of its line did not just make."""
    if not passes_on(command) or command.written or command.substituted:
        return False
    if command.program not in _FILTERS.split():
        return True
    if command.before == "|" or any(
        word.startswith("-i") for word in command.argv[1:2] if command.program == "sed"
    ):
        return False
    fresh = {name for other in commands for name in other.written}
    fresh.update(word for other in commands if other.program == "tee" for word in other.argv[1:])
    return fresh.isdisjoint(command.argv[1:])


def deciders(commands: Sequence[Command]) -> list[Command]:
    """The commands whose exit status may be the line's, the last first."""
    found = []
    for command in reversed([command for command in commands if not command.substituted]):
        if found and command.after not in ("&&", "|"):
            break
        if not found or command.after == "&&":
            found.append(command)
    return found


def _is(command: Command, use: str) -> bool:
    program, *words = use.split()
    return command.program == program and all(word in command.argv for word in words)


def reads_files(command: Command) -> bool:
    return command.program in _FILTERS.split() and command.before != "|"
