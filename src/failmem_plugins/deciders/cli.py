"""`failmem decide eval` and `failmem decide validate`."""

from __future__ import annotations

import json
import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from failmem import Command, Workspace
from failmem_plugins.deciders import formats
from failmem_plugins.deciders.evaluation import Decider, Limits, evaluate


def _configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="{eval,validate}")
    measure = actions.add_parser("eval", help="measure a decider on a labelled suite")
    measure.set_defaults(decide_action=_evaluate)
    add = measure.add_argument
    add("file", metavar="SUITE", type=Path)
    add("--decider-command", metavar="JSON_ARGV", type=_argv, help="without it, replay records")
    add("--records", metavar="DIR", type=Path, help="keep each record as DIR/<case id>.json")
    seconds, share, count = _number(float, 0.001), _number(float, 0, 1), _number(int, 0)
    add("--timeout", metavar="SECONDS", type=seconds, default=10.0, help="for each case (10)")
    add("--min-selective-accuracy", metavar="SHARE", type=share, default=0.9, help="(0.9)")
    add("--max-confident-errors", metavar="N", type=count, default=0, help="(0)")
    add("--max-failures", metavar="N", type=count, default=0, help="(0)")
    validate = actions.add_parser("validate", help="check one decision record")
    validate.set_defaults(decide_action=_validate)
    validate.add_argument("file", metavar="FILE", type=Path)


def _number(kind: type[float], least: float, most: float = math.inf) -> Callable[[str], float]:
    def read(text: str) -> float:
        with suppress(ValueError, OverflowError):
            if least <= (number := kind(text)) <= most and math.isfinite(number):
                return number
        top = f"to {most:g}" if math.isfinite(most) else "up"
        whole = "whole " if kind is int else ""
        raise ArgumentTypeError(f"expected a {whole}number from {least:g} {top}, not {text!r}")

    return read


def _argv(text: str) -> list[str]:
    with suppress(ValueError):
        words = json.loads(text)
        if isinstance(words, list) and words and all(isinstance(word, str) for word in words):
            return words
    raise ArgumentTypeError("""expected a JSON list of texts, such as '["python", "decide.py"]'""")


def _run(arguments: Namespace, workspace: Workspace) -> int:

    try:
        result, status = arguments.decide_action(arguments, formats.load(arguments.file))
    except (formats.Invalid, OSError) as error:
        cause = getattr(error, "strerror", error)
        message = f"{getattr(error, 'filename', arguments.file)}: {cause}"
        print(f"failmem: {formats.safe_line(message)}", file=sys.stderr)
        return 2
    print(json.dumps(result, indent=2))
    return int(status)


def _validate(arguments: Namespace, content: object) -> tuple[dict[str, Any], int]:

    record = formats.decision(content)
    return {"status": "valid", "record": record, "effective": formats.effective(record)}, 0


def _evaluate(arguments: Namespace, content: object) -> tuple[dict[str, Any], int]:

    decider = Decider(arguments.decider_command, arguments.timeout, arguments.records)
    limits = Limits(
        arguments.min_selective_accuracy, arguments.max_confident_errors, arguments.max_failures
    )
    report = evaluate(formats.suite(content), decider, limits)
    return report, 0 if report["gate"]["passed"] else 1


COMMAND = Command(
    name="decide",
    help="measure a decider on labelled errors, or check its record",
    configure=_configure,
    run=_run,
)
