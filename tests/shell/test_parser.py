import random
import shutil
import subprocess

import pytest

from kata.shell.parser import parse
from kata.shell.syntax import MAX_COMMANDS, MAX_DEPTH, MAX_LENGTH, MAX_TOKENS, LimitError


def read(command):
    script = parse(command)
    assert script.error is None
    return [[word.value for word in each.words] for each in script.commands if each.words]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("", []),
        ("a 1; b 2 && c || d | e |& f & g", [["a", "1"], ["b", "2"], *map(list, "cdefg")]),
        ("a &&\n  b \\\n  1", [["a"], ["b", "1"]]),
        ("a # b; c\nd x#y", [["a"], ["d", "x#y"]]),
        ("! (a; { b; }) > f", [["a"], ["b"]]),
        ("time (a)", [["a"]]),
        ("if a; then b; elif c; then d; else e; fi", [*map(list, "abcde")]),
        ("while a; do b; done; until c\ndo d\ndone", [*map(list, "abcd")]),
        ("for x in 1 $(a); do b; done", [["a"], ["b"]]),
        ("for ((i = 0; i < 3; i++)); do a; done", [["a"]]),
        ("case $x in (1|2) a;; *) b;& 3) c\nesac", [["a"], ["b"], ["c"]]),
        ("f() { a; }; function g { b; }", [["a"], ["b"]]),
        ("[[ x < y && (-n z) ]]", [["[[", "x", "y", "-n", "z"]]),
        ("X=1 Y=(2 $(a)) b Z=3", [["a"], ["b", "Z=3"]]),
        ("a if then done }", [["a", "if", "then", "done", "}"]]),
        ("a 2>&1 1 <f >>g 2", [["a", "1", "2"]]),
        ("""a 'b c'"d\\"\\e"\\ f""", [["a", 'b cd"\\e f']]),
        (r"a $'\x41\101\n\u00eb\''", [["a", "AA\në'"]]),
        ('a "$(b ")")"', [["b", ")"], ["a", '$(b ")")']]),
        ("a `b \\`c\\``", [["c"], ["b", "`c`"], ["a", "`b \\`c\\``"]]),
        ("a <(b) >(c)", [["b"], ["c"], ["a", "<(b)", ">(c)"]]),
        ("a ${x:-$(b)} $((1 + $(c)))", [["b"], ["c"], ["a", "${x:-$(b)}", "$((1 + $(c)))"]]),
        ("a $(case x in x) b;; esac)", [["b"], ["a", "$(case x in x) b;; esac)"]]),
        ("a <<E\n$(b)\nE\nc", [["a"], ["b"], ["c"]]),
        ("a <<'E'\n$(b)\nE\nc", [["a"], ["c"]]),
        ("a <<E\nx\\\nE\nb\nE", [["a"]]),
    ],
)
def test_commands_are_found_in_every_construct(command, expected):
    assert read(command) == expected


def test_here_documents_are_read_in_order():
    redirects = parse("a <<A <<-B\none\nA\n\ttwo\n\tB\n").commands[0].redirects
    assert [redirect.target.value for redirect in redirects] == ["one\n", "two\n"]


@pytest.mark.parametrize(
    ("word", "literal"),
    [
        *[(word, True) for word in ("a", "'*'", "\\*", "{}", "[", "HEAD~1", "a@{0}", "$", '"~"')],
        *[(word, False) for word in ("*", "a?", "[ab]", "{a,b}", "{1..3}", "~/a", "$a", '"$(a)"')],
    ],
)
def test_a_word_is_literal_unless_the_shell_expands_it(word, literal):
    assert parse(f"x {word}").commands[-1].words[1].literal is literal


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("a 'b", "a single quote is not closed"),
        ('a "b', "a double quote is not closed"),
        ("a $(b", ") is missing at the end"),
        ("if a; then b", "fi is missing at the end"),
        ("a |", "a command is missing at character 4"),
        ("a; done", "done is out of place at character 7"),
        ("a\0", "it holds a NUL character"),
        ("a ${x@P}", "it has an expansion that can run commands unseen"),
        ("a ${x:-<(b)}", "it has an expansion that can run commands unseen"),
        ("a <<EOF\nEO\\\nF\nb\nEOF", "shells disagree on where a here-document ends"),
        ("a $(b <<E\nE)\nE\n)", "shells disagree on where a here-document ends"),
    ],
)
def test_what_cannot_be_read_is_an_error_with_its_cause(command, message):
    assert str(parse(command).error) == message


def test_commands_before_an_error_are_kept():
    assert [command.words[0].value for command in parse("a\nb 'c").commands] == ["a"]


@pytest.mark.parametrize("opener", ["(a;", "$(", '"$(', "${x:-", "{ ", "if ", "f() ", "<(", "$(("])
def test_deep_nesting_is_refused(opener):
    error = parse(opener * 10_000).error
    assert str(error) == f"it is nested more than {MAX_DEPTH} levels deep"


@pytest.mark.parametrize(
    ("unit", "count"), [("a", MAX_LENGTH), ("a ", MAX_TOKENS), ("a;", MAX_COMMANDS), (">a ", 50)]
)
def test_each_size_limit_is_exact(unit, count):
    assert parse(unit * count).error is None
    assert isinstance(parse(unit * (count + 1)).error, LimitError)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_words_are_decoded_as_bash_decodes_them():
    rng = random.Random(1)
    atoms = ["a", " ", "'", "'", '"', '"', "\\", "\\\n", "$'", "\\n", "#", "=", "é", "\\x41", "!"]
    lines = ["printf '<%s>' x " + "".join(rng.choices(atoms, k=8)) + " y" for _ in range(1500)]
    plain = [line for line in lines if not parse(line).error and len(parse(line).commands) == 1]
    plain = [line for line in plain if all(w.literal for w in parse(line).commands[0].words)]
    ran = subprocess.run(["bash"], input="\n".join(plain), capture_output=True, text=True)
    assert len(plain) > 300
    assert ran.stdout == "".join(f"<{word}>" for line in plain for word in read(line)[0][2:])
