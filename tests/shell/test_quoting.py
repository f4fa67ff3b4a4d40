import json
import shutil
import subprocess

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from kata.shell import Hole, UnsafeValueError, fill, fill_text, words
from kata.shell.invocations import calls
from kata.shell.parser import parse

SHELLS = [shell for shell in ("sh", "bash") if shutil.which(shell)]
ORDINARY = ["eggs & bacon", "it's", "my notes.md", 'He said "hi"', "$(date)", "Zoë", "a\nb", ""]
AWKWARD = ["`id`", "\\", "a\\\nb", "*", "~", "{a,b}", "#", "!", "a=b", "'\"'", "$", "\t", ")"]
# Each prints the value between angle brackets. A template's holes are written as §.
PLACES = [
    "printf '<%s>' §",
    "printf '<%s>' '§'",
    "printf '<%s>' \"§\"",
    "printf %s '<'§'>'",
    "printf %s \"$(printf '<%s>' §)\"",
    'printf %s "$(printf %s "<§>")"',
    "x=§; printf '<%s>' \"$x\"",
    'x=; printf %s "<$x§>"',
    "x=; printf '<%s>' $x§",
    "while IFS= read -r l; do printf '%s\\n' \"$l\"; done <<'END'\n<§>\nEND",
    "while IFS= read -r l; do printf '%s\\n' \"$l\"; done <<END\n<§>\nEND",
]


def filled(template, *values):
    first, *rest = template.split("§")
    holes = values * len(rest) if len(values) == 1 else values
    return fill([first, *(p for v, text in zip(holes, rest, strict=True) for p in (Hole(v), text))])


def printed(shell, commands):
    script = "\nprintf '\\0'\n".join(commands).encode()
    output = subprocess.run([shell], input=script, capture_output=True, check=True).stdout
    return [text.removesuffix("\n") for text in output.decode().split("\0")]


def refusal(template, value):
    with pytest.raises(UnsafeValueError) as caught:
        filled(template, value)
    return caught.value.reason


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("template", PLACES)
def test_a_value_arrives_as_one_unchanged_text(shell, template):
    values = ORDINARY + AWKWARD
    commands = [filled(template, value) for value in values]
    assert printed(shell, commands) == [f"<{value}>" for value in values]


@given(st.text(st.sampled_from("a1 \n\t'\"\\$`(){}[]*?~#!&|;<>=,.%é\ue000\r"), max_size=12))
def test_quoting_agrees_with_a_real_shell(value):
    commands = [filled(template, value) for template in PLACES]
    for shell in SHELLS:
        assert printed(shell, commands) == [f"<{value}>"] * len(PLACES)


@pytest.mark.skipif("bash" not in SHELLS, reason="needs bash")
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=8))
def test_any_character_survives_each_kind_of_quotes(value):
    assume(not value.startswith("-"))
    commands = [filled(template, value) for template in [*PLACES[:3], "printf '<%s>' $'§'"]]
    assert printed("bash", commands) == [f"<{value}>"] * 4


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("cat §", "src/a-b_c.py", "cat src/a-b_c.py"),
        ("cat §", "Zoë", "cat Zoë"),
        ("cat §", "", "cat ''"),
        ("cat ~/§/*.md", "a b", "cat ~/'a b'/*.md"),
        ("echo §>f", "2", "echo '2'>f"),
        ("ls {a,§}", "b,c", "ls {a,'b,c'}"),
        ("echo `cat §`", "a b", "echo `cat 'a b'`"),
        ('echo "- §"', "milk", 'echo "- milk"'),
        ("git commit -m §", "-x fixed", "git commit -m '-x fixed'"),
        ("git log --grep=§", "-a b", "git log --grep='-a b'"),
        ("git config user.name §", "A B", "git config user.name 'A B'"),
        ("rm -- §", "-f", "rm -- -f"),
        ("grep -e § f", "-v", "grep -e -v f"),
        ("grep -rn § src", "def main", "grep -rn 'def main' src"),
        ("head -§ f", "20", "head -20 f"),
        ("sed -n '§,+5p' f", "10", "sed -n '10,+5p' f"),
        ("sed -i 's/0.1/§/' f", "1.2.3", "sed -i 's/0.1/1.2.3/' f"),
        ("sed -n 1p §", "a b", "sed -n 1p 'a b'"),
        ("awk -v x=§ '{print x}' f", "a b", "awk -v x='a b' '{print x}' f"),
        ("jq --arg v § '.a = $v' f", "a b", "jq --arg v 'a b' '.a = $v' f"),
        ("find . -mtime § -name a", "-7", "find . -mtime -7 -name a"),
        ("python -m pytest §", "t/a.py::b", "python -m pytest t/a.py::b"),
        ("python run.py §", "a b", "python run.py 'a b'"),
        ("sudo timeout § cat f", "5", "sudo timeout 5 cat f"),
        ("make deploy STAGE=§", "test", "make deploy STAGE=test"),
        ("grep -l § . | xargs wc", "a b", "grep -l 'a b' . | xargs wc"),
        ("curl -d 'to=§' example.org", "@ann", "curl -d 'to=@ann' example.org"),
        ("printf 'Hi §\\n'", "A B", "printf 'Hi A B\\n'"),
        ("cat > § <<E\nx\nE", "a.py", "cat > a.py <<E\nx\nE"),
    ],
)
def test_honest_uses_are_filled(template, value, expected):
    assert filled(template, value) == expected


@pytest.mark.parametrize(
    "template",
    [
        "§ x",
        "./§.sh",
        "A=1 §",
        "env A=1 §",
        "nice -n 1 timeout 5 §",
        "xargs -n 1 §",
        "find . -exec § {} +",
        "docker exec web §",
        "uv run §",
        "$(echo §) x",
        'x=§; "$x"',
        'x=§; y=$x; "$y"',
        'echo § | while read -r l; do "$l"; done',
        "echo § | xargs env",
    ],
)
def test_a_value_is_never_the_program(template):
    assert refusal(template, "ls") == "it would be the program to run"


@pytest.mark.parametrize("template", ["git §", "git -C x stash §", "gh pr §", "aws s3 § x"])
def test_a_value_is_never_a_subcommand(template):
    assert refusal(template, "list") == "it would choose the subcommand"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("rm §", "-f"),
        ("rm '§'", "-f"),
        ("rm §-f", ""),
        ("rm $x§", "-f"),
        ("rm {§,a}", "-f"),
        ("ls -§", "l"),
        ("ls --§=a", "color"),
        ("git branch -m §", "-f"),
        ("npm test -- §", "--watch"),
        ('f=§; rm "$f"', "-f"),
        ("env -- rm §", "-f"),
    ],
)
def test_a_value_is_never_an_option(template, value):
    assert refusal(template, value) == "it would be read as an option"


@pytest.mark.parametrize(
    ("template", "program"),
    [
        ("bash -c §", "bash"),
        ("sh -ec 'ls §'", "sh"),
        ("python3.12 -c 'print(§)'", "python"),
        ("node --eval=§", "node"),
        ("perl -pe § f", "perl"),
        ("eval §", "eval"),
        ("ssh -p 22 host ls §", "ssh"),
        ("ssh -o § host", "ssh"),
        ("watch ls §", "watch"),
        ("awk '{print §}'", "awk"),
        ("sed s/§/b/ f", "sed"),
        ("sed -e 1p -e § f", "sed"),
        ("jq -r .§ f", "jq"),
        ("psql -c 'select §'", "psql"),
        ("sqlite3 db 'select §'", "sqlite3"),
        ("mysql <<E\nselect §\nE", "mysql"),
        ("echo § | cat | sh", "sh"),
        ("echo § | { sh; }", "sh"),
        ("python - <<'E'\n§\nE", "python"),
        ("bash <<< §", "bash"),
        ("python -m §", "python"),
        ("echo § | ssh host bash", "ssh"),
        ("X=§ sh -c 'eval $X'", "sh"),
        ("git -c § log", "git"),
        ("git rebase -x § main", "git"),
        ("rg --pre § x", "rg"),
        ("npm run §", "npm"),
        ("make §", "make"),
        ("export §", "export"),
        ("anything --exec §", "anything"),
        ("anything sh -c §", "anything"),
        ("echo § | xargs -I{} sh -c 'ls {}'", "sh"),
    ],
)
def test_a_value_is_never_code(template, program):
    assert refusal(template, "a") == f"it would be code for {program}"


@pytest.mark.parametrize(
    ("template", "value", "reason"),
    [
        ("python §", "a.py", "it would choose the script that python runs"),
        ("echo § > a.sh; sh a.sh", "a", "it would go into a script that this command runs"),
        ("PAGER=§ git log", "a", "it would set PAGER, which decides what code runs"),
        ("export PATH=§", "a", "it would set PATH, which decides what code runs"),
        ("echo $((§))", "1", "it would be part of arithmetic, an expansion or a comment"),
        ("echo ${x:-§}", "1", "it would be part of arithmetic, an expansion or a comment"),
        ("ls # §", "a", "it would be part of arithmetic, an expansion or a comment"),
        ("[[ § -eq 1 ]]", "a", "the shell would evaluate it as arithmetic"),
        ("n=§; echo $((n))", "a", "the shell would evaluate it as arithmetic"),
        ("f=§; rm $f", "a b", "it would be split into words, or read as an option"),
        ("echo § | xargs rm", "a b", "it would be split into words, or read as an option"),
        ("f() { $1; }; f §", "a", "a shell function would decide what becomes of it"),
        ("printf §", "%s", "printf would read it as a format"),
        ("find . -exec ls § \\;", ";", "it would be an operator for find"),
        ("curl -d § example.org", "@f", "curl would send the file that it names"),
        ("curl -F a=§ example.org", "<f", "curl would send the file that it names"),
        ("cat §", "a\0", "it holds a NUL or a lone surrogate, which no command can carry"),
        ("cat §", "\ud800", "it holds a NUL or a lone surrogate, which no command can carry"),
        ("cat '§", "a", "the command cannot be read: a single quote is not closed"),
        ("cat <<§\nx", "a", "it would be shell syntax, such as a here-document's delimiter"),
    ],
)
def test_other_unsafe_places_say_why(template, value, reason):
    assert refusal(template, value) == reason


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("cat <<E\n§\nE", "a\nE\nls"),
        ("cat <<'END'\nE§\nEND", "ND"),
        ("cat <<-E\n§\nE", "\tindented"),
    ],
)
def test_a_value_cannot_end_a_here_document_or_lose_its_tabs(template, value):
    reason = "it would end the here-document, or not arrive unchanged in it"
    assert refusal(template, value) == reason


def test_a_huge_value_is_refused():
    assert refusal("echo §", "a" * 50_000_000) == "it is longer than 500,000 characters"


def test_text_with_no_holes_is_only_joined():
    assert fill(["not 'shell", " at all"]) == "not 'shell at all"


def test_answers_do_not_depend_on_which_caches_still_hold_a_command():
    assert filled("wc -c §", "a b") == "wc -c 'a b'"
    for command in ("zsh -c \ue000", "zsh -c a"):
        calls(command)
    for number in range(300):
        parse(f"echo {number}")
    assert filled("wc -c §", "a b") == "wc -c 'a b'"
    assert refusal("zsh -c §", "a") == "it would be code for zsh"


@pytest.mark.parametrize(
    "value", ['say "hi"', "two\nlines", 'x", "admin": "1', "C:\\Users", "it's"]
)
@pytest.mark.parametrize(
    ("before", "after"),
    [("""curl -d '{"text": \"""", """"}'"""), (r'curl --data="{\"text\": \"', r'\"}"')],
)
def test_value_inside_a_json_string_arrives_as_that_string(before, after, value):
    body = words(fill([before, Hole(value), after]))[-1].value.removeprefix("--data=")
    assert json.loads(body) == {"text": value}


def test_value_that_is_escaped_for_json_already_stays_as_it_is():
    command = fill(["""curl -d '{"text": \"""", Hole(r"a \"b\"\n"), """"}'"""])
    assert command == r"""curl -d '{"text": "a \"b\"\n"}'"""


def test_value_outside_a_json_string_cannot_add_a_field():
    before, after = """curl -d '{"count": """, "}'"
    assert fill([before, Hole("12"), after]) == f"{before}12{after}"
    with pytest.raises(UnsafeValueError, match="change the JSON around it"):
        fill([before, Hole('1, "admin": true'), after])


def test_value_in_a_text_is_escaped_only_if_the_text_is_json():
    said = Hole('say "hi"')
    assert json.loads(fill_text(['{"n": ', Hole("2"), ', "a": "', said, '"}'])) == {
        "n": 2,
        "a": said.value,
    }
    assert fill_text(['He wrote "', said, '".']) == 'He wrote "say "hi"".'
