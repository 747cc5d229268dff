"""A failure, its fix and a lesson, for the tests that need any."""

import re

import failmem

FAILING, FIXED = "pyton -m this", "python3 -m this"


def fixes(request, slip="pyton"):
    """How often a request tells the model of the fix."""
    return len(re.findall(rf"{slip}.*What worked: `python3", request))


def teach(agent, sessions=1):
    """Give the agent's memory the failure and its fix, without starting the runtime."""
    with failmem.Memory(agent.project, home=agent.env["FAILMEM_HOME"]) as memory:
        for number in range(sessions):
            session = memory.session(f"earlier-{number}")
            session.after(FAILING, exit_code=127, output="bash: pyton: command not found")
            session.after(FIXED, exit_code=0)


def write_lesson(agent, keyword, category=None, path="lessons/ledger.md"):
    """Write a lesson, and give its rule."""
    rule = f"Sort the rows of {path} by date."
    limit = f"  session_categories: [{category}]\n" if category else ""
    agent.write(path, f'---\nmatch:\n  keywords: ["{keyword}"]\n{limit}---\n# Ledger\n{rule}\n')
    return rule
