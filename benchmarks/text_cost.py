"""Show that ten times the text costs at most about ten times as much to classify and redact.

    python benchmarks/text_cost.py

Each text is one piece repeated, chosen to make a careless pattern backtrack. Times are CPU
milliseconds, the least of three, for 100,000 and 1,000,000 characters.
"""

import time
from functools import partial
from itertools import count

import failmem
from failmem_plugins.families import failmem_classify, failmem_families

TOOLS = failmem.Memory(name="text-cost").workspace.tools
#: `{}` becomes a word that is new each time, so that no two lines are alike.
PIECES = [
    *("2026-01-01 INFO built {} in 12 ms\n", "error: cannot find {}: no such file\n", "{}\n"),
    *("a", " ", "\n", ":", "/a", "a.", "0", "a1-", "é", "\x1b[", "\x1b]", "'", '\\"', "@", "eyJ"),
    *("token=", "password: ", "--password ", "key ", "://a:", "://a:b@", "-u a:", "cookie: a="),
    *("bearer ", "sk-", "mysql -", "echo a | ", "aB3", "[REDACTED", "-----BEGIN PRIVATE KEY-----"),
    *("['-a', ", '"a" "-b" ', "name: token ", "a,password\n", "password\n", "a:b1@", "+ a -p b\n"),
    *(
        "secret set ",
        "login <<<",
        "create user ",
        "htpasswd -a",
        "get('TOKEN', ",
        "token(",
        "curl -u",
        "key%3D",
    ),
    *("TOKEN={}1\n", "authorization: ", "<secret>", "<!-- failmem -->", "⚠️ "),
    "error: {} " + "missing set environment file path lock another no " * 11 + "\n",
    "error: {} " + "a/" * 280 + " command not found\n",
    "error: {} " + "a." * 280 + "rb: line \n",
    "{} " + "1 passed, 1 failed use try " * 20 + "\n",
]


def text_of(piece, size):
    words = ("".join(chr(103 + int(digit)) for digit in str(number)) for number in count())
    if "{}" not in piece:
        return (piece * size)[:size]
    return "".join(piece.format(next(words)) for _ in range(size // len(piece) + 1))[:size]


def classify(command, exit_code, text):
    failmem_classify(
        failmem.Run(command, exit_code=exit_code, output=text), failmem_families(), TOOLS
    )


def cost(work, text):
    def once():
        began = time.process_time()
        work(text)
        return (time.process_time() - began) * 1000

    return min(once() for _ in range(3))


def main():
    works = {
        "redact": failmem.redact,
        "classify a failure": partial(classify, "make", 1),
        "classify a piped success": partial(classify, "make | tail", 0),
    }
    for name, work in works.items():
        print(name)
        for piece in PIECES:
            small, large = (cost(work, text_of(piece, size)) for size in (100_000, 1_000_000))
            print(f"  {piece[:36]!r:42}{small:8.1f}{large:8.1f}{large / small:6.1f}x", flush=True)


if __name__ == "__main__":
    main()
