"""What every row of the family table must do."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import attrs
import pytest

from failmem._model.hookspecs import hookimpl
from failmem._model.runs import Diagnosis, Family, Nature, Run
from failmem._pipeline.runs import diagnose
from failmem._state.home import Home
from failmem._state.plugins import Plugins
from failmem.testing.fixtures import isolate

_ORDINARY = (
    Run("true", exit_code=0),
    Run("echo hello", exit_code=0, output="hello"),
    Run("pytest -q | tail -3", exit_code=0, output="....  [100%]\n\n4 passed in 0.12s"),
    Run("make", exit_code=0, output="cc -o app main.c\nBuild finished: 0 errors, 0 warnings"),
    Run("git status", exit_code=0, output="On branch main\nnothing to commit, working tree clean"),
    Run("./script", exit_code=1, output="step 1 of 2\nstopping here"),
)


@attrs.frozen(eq=False)
class _Row:
    family: Family

    @hookimpl
    def failmem_families(self) -> list[Family]:
        return [self.family]


class FamilySuite:
    """Subclass it as `Test...`, and give the fixtures `family` and `failures`."""

    @pytest.fixture
    def family(self) -> Family:
        raise NotImplementedError("define the fixture `family` in your subclass")

    @pytest.fixture
    def failures(self) -> Sequence[Run]:
        """Real failed runs of this family, with their exit codes and output."""
        raise NotImplementedError("define the fixture `failures` in your subclass")

    @pytest.fixture
    def _table(self, family: Family, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Plugins:
        home = Home(isolate(tmp_path, monkeypatch))
        installed = Plugins(home)
        return installed if family in installed.families else Plugins(home, [_Row(family)])

    def test_its_fields_are_sound(self, family: Family, _table: Plugins) -> None:
        assert re.fullmatch(r"[a-z0-9]+([-_][a-z0-9]+)*", family.name)
        assert family.nature in get_args(Nature)
        assert 0 <= family.severity <= 100
        assert family.strategy
        assert any(row.advice for row in _table.families if row.name == family.name)
        assert "\n" not in family.advice

    def test_its_patterns_compile_and_need_some_text(self, family: Family) -> None:
        import regex

        assert not isinstance(family.patterns, str), "patterns must be a list"
        for pattern in family.patterns:
            assert not regex.search(pattern, ""), f"{pattern!r} matches an empty line"

    def test_it_claims_its_failures(
        self, family: Family, failures: Sequence[Run], _table: Plugins
    ) -> None:
        assert failures, "give at least one failed run"
        for run in failures:
            found = _classify(_table, run)
            assert (found.failed, found.family) == (family.name != "benign", family.name), run
            assert found.fingerprint, run
            assert found.key_line or not (found.failed and run.output.strip()), run

    def test_colour_and_line_ends_change_nothing(
        self, failures: Sequence[Run], _table: Plugins
    ) -> None:
        for run in failures:
            lines = run.output.split("\n")
            coloured = "\n".join(f"\x1b[31m{line}\x1b[0m" for line in lines)
            for output in (coloured, "\r\n".join(line.removesuffix("\r") for line in lines)):
                assert _classify(_table, attrs.evolve(run, output=output)) == _classify(_table, run)

    def test_it_leaves_ordinary_output_alone(self, _table: Plugins) -> None:
        for run in _ORDINARY:
            found = _classify(_table, run)
            assert found.failed == bool(run.exit_code), run
            assert found.family in ("benign", "unknown"), run

    def test_no_pattern_runs_away(self, family: Family, failures: Sequence[Run]) -> None:
        """Only a pattern whose cost explodes comes near this limit, on any machine."""
        import regex

        words = {word for run in failures for word in run.output.split()[:20]}
        for unit in ("a", " ", "a ", "1.", "a/", *(f"{word} " for word in sorted(words)[:40])):
            line = (unit * 400)[:400] + "\N{SNOWMAN}"
            for pattern in family.patterns:
                try:
                    regex.search(pattern, line, timeout=2)
                except TimeoutError:
                    pytest.fail(f"{pattern!r} backtracks without end on {unit!r} repeated")


def _classify(table: Plugins, run: Run) -> Diagnosis:
    diagnosis = diagnose(table, run, None)[1]
    assert not table.faults
    return diagnosis
