"""What the programs of a command line are for: to answer, to print, or to do something."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from failmem._text.shell import outer_steps
from failmem.kit import Step


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A program and the words it must be given, with the exit statuses by which it says no.
_ANSWERS = {
    **dict.fromkeys(["grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "ugrep"], (1,)),
    **dict.fromkeys(["diff", "cmp", "test", "[", "[[", "expr", "false", "read"], (1,)),
    **dict.fromkeys(["which", "type", "hash", "command -v", "command -V", "whence"], (1, 2)),
    **dict.fromkeys(["pgrep", "pkill", "pidof", "lsof", "fuser", "ps", "printenv"], (1,)),
    **dict.fromkeys(["git grep", "git check-ignore", "git merge-base", "git config"], (1,)),
    **dict.fromkeys(["git diff --quiet", "git diff --exit-code", "git diff --no-index"], (1,)),
    **dict.fromkeys(["git diff-index", "git diff-files", "git show-ref"], (1,)),
    **dict.fromkeys(["git rev-parse --verify", "git cat-file -e", "git symbolic-ref"], (1,)),
    **dict.fromkeys(["npm outdated", "pnpm outdated", "yarn outdated", "npm ls"], (1,)),
    **dict.fromkeys(["kubectl diff", "kubectl can-i", "pip show", "nc -z", "kill -0"], (1,)),
    **dict.fromkeys(["systemctl is-active", "systemctl is-enabled", "systemctl status"], (1, 3)),
    **dict.fromkeys(["jq -e", "jq --exit-status", "yq -e"], (1, 4)),
    **dict.fromkeys(["terraform -detailed-exitcode", "tofu -detailed-exitcode"], (2,)),
    "git ls-remote --exit-code": (2,),
    "gh pr checks": (1, 8),
    "terraform fmt -check": (3,),
    "getent": (2,),
    "xargs grep": (1, 123),
    "xargs rg": (1, 123),
}
# These pass on text that something else wrote, so an error in it is not theirs.
_FILTERS = names(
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
_QUIET = names(
    "cd pushd popd echo printf true : false sleep export set unset pwd ls find which type test [ [["
    " mkdir touch date exit read basename dirname command stat du df file tree wait local"
)
_INSTALLS = ("install", "add", "i", "pull", "require", "update", "upgrade", "sync")
_SCRIPTS = (".sh", ".py", ".js", ".mjs", ".ts", ".rb", ".pl")
_LOOKERS = ("ls", "cat", "head", "tail", "stat", "find", "grep", "rg", "wc", "readlink", "file")


def commands_in(line: str) -> Sequence[Step]:
    """The commands of a line, or of the script that it only hands to a shell."""
    commands = outer_steps(line).steps
    if len(commands) == 1 and commands[0].program in ("sh", "bash", "zsh", "dash"):
        for option, script in pairwise(commands[0].argv[1:]):
            if option[:1] == "-" and option[1:].isalpha() and option[-1] == "c":
                return outer_steps(script).steps
    return commands


def answers(command: Step, exit_code: int) -> bool:
    """Whether the command says no by this exit status."""
    # Whoever hides a looker's errors is asking whether the thing is there.
    hushed = any(r.operator == "2>" and r.target.text == "/dev/null" for r in command.redirects)
    if hushed and exit_code in (1, 2) and command.program in _LOOKERS:
        return True
    return any(exit_code in codes and _is(command, use) for use, codes in _ANSWERS.items())


def does_work(command: Step) -> bool:
    return bool(command.words) and command.program not in _QUIET and not passes_on(command)


def installs(command: Step) -> bool:
    return command.program != "git" and any(word in _INSTALLS for word in command.argv[1:3])


def runs(command: Step) -> str:
    """The tool that a launcher such as `npx` or `uv run` starts."""
    words = [word for word in command.argv if not word.startswith("-")]
    if command.program in ("npx", "bunx", "uvx") or "-m" in command.argv[1:2]:
        return "".join(words[1:2])
    return "".join(words[2:3]) if "".join(words[1:2]) in ("run", "exec", "dlx") else ""


def is_script(command: Step) -> bool:
    return any(word.endswith(_SCRIPTS) for word in command.argv[:2])


def passes_on(command: Step) -> bool:
    """Whether what it prints is a file, a log, a page or another command's output."""
    if command.program in _FILTERS or "--help" in command.argv:
        return True
    return any(_is(command, use) for use in _VIEWERS)


def reads_files(command: Step) -> bool:
    return command.program in _FILTERS and command.before != "|"


def show_old_text(commands: Sequence[Step]) -> bool:
    """Whether one of them prints text that the others did not just make."""
    fresh = {name for command in commands for name in command.written}
    fresh.update(name for one in commands if one.program == "tee" for name in one.argv[1:])
    for command in commands:
        if command.written or command.substituted or not passes_on(command):
            continue
        if command.program not in _FILTERS or command.program == "xargs":
            return True
        edits = command.program == "sed" and any(word.startswith("-i") for word in command.argv)
        if reads_files(command) and not edits and fresh.isdisjoint(command.argv[1:]):
            return True
    return False


def deciders(commands: Sequence[Step]) -> list[Step]:
    """The commands whose exit status may be the line's, the last first."""
    found: list[Step] = []
    for command in reversed([command for command in commands if not command.substituted]):
        if found and command.after not in ("&&", "|"):
            break
        if not found or command.after == "&&":
            found.append(command)
    return found


def _is(command: Step, use: str) -> bool:
    if not use.startswith(command.program):
        return False
    program, *words = use.split()
    return command.program == program and all(word in command.argv for word in words)
