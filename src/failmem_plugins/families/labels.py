"""Taking off the labels that task runners put before each line of the programs that they run."""

from __future__ import annotations

import re
from collections import Counter

# Turborepo; pnpm and Bun; mise and concurrently; Compose; BuildKit.
_LABEL = (
    r"[@\w][\w@/.-]*(?::[a-z][\w-]*)+: ?|[@\w][\w@/.-]* [a-z][\w:-]*: |\[[a-z][\w:-]*\] "
    r"|[a-z][\w.-]* +\| |(#\d+) [\d.]+ "
)
_NOT_TASKS = ("error", "warn", "fatal", "info", "debug", "failed", "note", "found")
#: A label stands on at least so many lines.
_REPEATS = 3


def unlabelled(lines: list[str]) -> list[str]:
    starts = Counter(line.partition(" ")[0] for line in lines if line[:1].strip())
    if max(starts.values(), default=0) < _REPEATS:
        return lines
    pattern = re.compile(_LABEL)
    labels = [pattern.match(line, 0, 120) for line in lines]
    counts = Counter(label[1] or label[0] for label in labels if label)
    tasks = {
        name
        for name, count in counts.items()
        if count >= _REPEATS and not any(word in name for word in _NOT_TASKS)
    }
    return [
        line[label.end() :] if label and (label[1] or label[0]) in tasks else line
        for line, label in zip(lines, labels, strict=True)
    ]
