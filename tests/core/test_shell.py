import shlex
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from failmem._text import shell
from failmem._text.shell import parse_shell

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def outline(line):
    return [(c.before, " ".join(c.argv), c.after) for c in parse_shell(line).steps]


def test_operators_join_neighbours():
    assert outline("a && b 2>&1 | c > out; d || e\nf &") == [
        ("", "a", "&&"),
        ("&&", "b", "|"),
        ("|", "c", ";"),
        (";", "d", "||"),
        ("||", "e", ";"),
        (";", "f", "&"),
    ]


@pytest.mark.parametrize(
    ("line", "prefix", "argv"),
    [
        ("CI=1 timeout -k 1 5 make test", "CI=1 timeout -k 1 5", "make test"),
        ("sudo -u bob env A='x y' nice -n 3 ls", "sudo -u bob env A=x y nice -n 3", "ls"),
        ("command -v jq", "", "command -v jq"),
        ("env", "", "env"),
        ("A=1", "A=1", ""),
        ("export A=1", "", "export A=1"),
        ("[ -f x ]", "", "[ -f x ]"),
    ],
)
def test_wrappers_and_assignments_are_the_prefix(line, prefix, argv):
    [command] = parse_shell(line).steps
    assert " ".join(word.text for word in command.prefix) == prefix
    assert " ".join(command.argv) == argv


def test_redirects_belong_to_the_command_before_them():
    first, second = parse_shell("a && b >out x 2>&1 2>/dev/null >>log <in").steps
    assert (first.redirects, second.argv, second.written) == ((), ["b", "x"], ["out", "log"])


def test_a_heredoc_body_is_no_command():
    line = "cat > f.py <<'EOF' | tee x && b\nrm -rf $(pwd)\nEOF\nls"
    assert [command.program for command in parse_shell(line).steps] == ["cat", "tee", "b", "ls"]
    cat = parse_shell(line).steps[0]
    assert (cat.redirects[1].target.text, cat.written) == ("rm -rf $(pwd)\n", ["f.py"])


def test_cd_is_followed_but_not_out_of_a_subshell():
    commands = parse_shell("cd a && (cd b; x) && y; cd /t; z; cd $D; w").steps
    folders = {command.program: command.cwd for command in commands}
    assert [folders[name] for name in "xyzw"] == ["a/b", "a", "/t", None]


def test_substitutions_and_conditions_are_marked():
    commands = parse_shell('if a; then b "$(c | d)"; fi; while e; do f; done; ! g').steps
    assert [command.program for command in commands if command.substituted] == ["c", "d"]
    assert [command.program for command in commands if command.tested] == ["a", "e", "g"]


def test_words_know_what_is_unquoted_and_what_expands():
    words = parse_shell("""é a?b 'a?b' a\\?b --x="*"* "$A" '$A'""").steps[0].words[1:]
    assert [word.bare for word in words] == ["a?b", "", "ab", "--x=*", "", ""]
    assert [word.dynamic for word in words] == [False] * 4 + [True, False]


def test_limits_make_a_script_unsound():
    assert parse_shell("a && " * 3000 + "b").sound
    assert not parse_shell("echo " + "$(a " * 2000 + ")" * 2000).sound
    assert not parse_shell("a " * shell.MAX_LENGTH).sound
    assert not parse_shell("echo 'open").sound


def test_a_plain_line_needs_no_grammar():
    code = "import sys, failmem.kit as k; k.parse_shell('A=1 ls -l')"
    code += "; print('tree_sitter' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@seeded
@given(st.lists(st.text("ab é'\"\\$*?;|&#(`\n🙂", min_size=1, max_size=6), max_size=5))
def test_quoted_words_come_back_with_their_spans(arguments):
    line = shlex.join(["run", *arguments]) + " | next"
    first, second = parse_shell(line).steps
    assert (first.argv, second.argv) == (["run", *arguments], ["next"])
    assert [line[w.start : w.end] for w in first.words[1:]] == list(map(shlex.quote, arguments))


PIECES = [*"a é\n\"'`\\$(){}[]<>|&;#=!\0\ud800", "<<E", "if ", "then ", "fi", "cd ", "env ", "$("]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_parses_with_spans_inside_it(line):
    for command in parse_shell(line).steps:
        assert all(0 <= w.start <= w.end <= len(line) for w in (*command.prefix, *command.words))


@pytest.mark.parametrize(
    ("line", "place", "argv"),
    [
        ("bash -c 'python a.py'", "", "python a.py"),
        ('sudo /bin/zsh -o pipefail -lc "python a.py"', "", "python a.py"),
        ("ssh -p 22 dev@box python a.py", "ssh box", "python a.py"),
        ("ssh box 'CI=1 python a.py'", "ssh box", "python a.py"),
        ("docker exec -it -w /app api make test", "docker api", "make test"),
        ("docker compose -f a.yml run --rm web sh -c 'make test'", "docker web", "make test"),
        ("kubectl -n shop exec -c app web -- ls /", "kubectl web", "ls /"),
        ("ssh box", "", "ssh box"),
        ("docker run --rm alpine --version", "", "docker run --rm alpine --version"),
        ("docker ps", "", "docker ps"),
        ("bash run.sh -c x", "", "bash run.sh -c x"),
        ("bash -c 'if ('", "", "bash -c if ("),
    ],
)
def test_a_step_inside_a_wrapper_knows_its_place(line, place, argv):
    [step] = parse_shell(line).steps
    assert (step.place, " ".join(step.argv)) == (place, argv)


def test_inner_steps_are_joined_to_their_neighbours_and_keep_their_cd():
    steps = parse_shell("cd a && bash -c 'cd b; x | y' > out || z").steps
    assert [(s.before, s.program, s.after, s.cwd) for s in steps[1:]] == [
        ("&&", "cd", ";", "a"),
        (";", "x", "|", "a/b"),
        ("|", "y", "||", "a/b"),
        ("||", "z", "", "a"),
    ]
    assert steps[3].written == ["out"]


@pytest.mark.parametrize(
    "line",
    [
        "sed -i 's/a b/c/' f",
        shlex.join(["bash", "-c", "sed -i 's/a b/c/' f"]),
        r"bash -c 'sed -i '\''s/a b/c/'\'' f'",
        r'sh -c "sed -i \"s/a b/c/\" f"',
        r"""ssh box 'bash -c "é=1 sed -i \"s/a b/c/\" f"'""",
    ],
)
def test_a_word_inside_quotes_can_be_replaced_in_the_typed_line(line):
    [step] = parse_shell(line).steps
    word = step.words[2]
    edited = line[: word.start] + step.escaped("'' \"x y\"") + line[word.end :]
    assert parse_shell(edited).steps[0].argv == ["sed", "-i", "", "x y", "f"]
