import pytest

from failmem.kit import terminal

HOSTILE = "[red]x[/red] :smile: \x1b]0;title\x07\x1b[2Jy"


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.mark.parametrize(
    "show",
    [terminal.say, terminal.paragraph, lambda text: terminal.table([""], [[(text, "bold")]])],
)
def test_text_is_not_markup_and_escapes_are_dropped(show, capsys):
    show(HOSTILE)
    assert capsys.readouterr().out == "[red]x[/red] :smile: y\n"


def test_a_table_fits_and_loses_nothing_of_its_wide_column(capsys):
    terminal.table(["ID", "SEEN", "WHAT"], [["abc1234", 1200, "word " * 40 + "z" * 100]])
    out = capsys.readouterr().out
    assert all(len(line) <= 80 and line == line.rstrip() for line in out.splitlines())
    assert (out.count("word"), out.count("z")) == (40, 100)
    assert "abc1234  1,200  word" in out


@pytest.mark.parametrize(("no_color", "styled"), [("", True), ("1", False)])
def test_no_color_removes_every_style(no_color, styled, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    terminal.say(("done", "bold green"))
    assert ("\x1b" in capsys.readouterr().out) is styled


@pytest.mark.parametrize(
    ("age", "words"),
    [(-500, "just now"), (150, "2 min ago"), (3600, "1 hour ago"), (86400 * 75, "2 months ago")],
)
def test_relative_times(age, words):
    assert terminal.ago(1e9 - age, 1e9) == words
