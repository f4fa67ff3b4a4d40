import pytest

from kata.shell import Hole, canonical, fill, heads, words


def cut(command, value, text):
    """The command with `text`, at the end of the word that has `value`, replaced by a hole."""
    word = next(word for word in words(command) if word.value == value)
    span = word.span_from(len(value) - len(text))
    return span and fill([command[: span[0]], Hole("x y"), command[span[1] :]])


def test_words_are_all_tokens_in_source_order():
    command = "A=1 cat 'a b' *.md 2>f <<E && ls\nhi\nE"
    assert [(w.value, command[w.start : w.end], w.literal, w.fillable) for w in words(command)] == [
        ("A=1", "A=1", True, True),
        ("cat", "cat", True, False),
        ("a b", "'a b'", True, True),
        ("*.md", "*.md", False, True),
        ("2>", "2>", True, False),
        ("f", "f", True, True),
        ("<<", "<<", True, False),
        ("E", "E", True, False),
        ("&&", "&&", True, False),
        ("ls", "ls", True, False),
        ("\n", "\n", True, False),
        ("hi\n", "hi\n", True, True),
        ("E", "E", True, False),
    ]


def test_a_substitution_gives_its_own_words():
    found = [word.value for word in words('echo "a $(cat f) b"')]
    assert found == ["echo", "a ", "$(", "cat", "f", ")", " b"]


def test_a_command_that_cannot_be_read_has_no_words():
    assert words("echo 'a") == ()


def test_offsets_in_the_value_map_to_the_source():
    word = words('x a"b\\"c"')[1]
    assert [word.span_from(index) for index in range(4)] == [(2, 9), (4, 8), (5, 8), (7, 8)]


@pytest.mark.parametrize(
    ("command", "value", "text", "expected"),
    [
        ("echo 'fix bug 7'", "fix bug 7", "bug 7", "echo 'fix x y'"),
        ("echo 'it'\\''s'", "it's", "it's", "echo 'x y'"),
        ('echo a"b c"', "ab c", "ab c", "echo 'x y'"),
        ("echo a\\ b.md", "a b.md", "a b.md", "echo 'x y'"),
        ("echo ''", "", "", "echo 'x y'"),
        ("ls */src", "*/src", "src", "ls */'x y'"),
        ("ls --sort=size", "--sort=size", "size", "ls --sort='x y'"),
        ("ls --sort=size", "--sort=size", "sort=size", None),
        ("ls src/*.py", "src/*.py", "*.py", None),
        ('echo "a b"c', "a bc", "bc", None),
        ("sed -n 1,5p", "1,5p", "p", None),
    ],
)
def test_a_hole_is_cut_with_quotes_balanced_or_not_at_all(command, value, text, expected):
    assert cut(command, value, text) == expected


def test_only_the_numbers_of_a_sed_program_can_be_cut():
    assert words("sed -n '/a/,+20' f")[2].span_from(5) == (13, 15)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd app && git add -A && git -C . commit -m x", ("git add", "git commit")),
        ("CI=1 timeout 60 uv run pytest -q", ("pytest",)),
        ("gh pr list --limit 5 | head", ("gh pr list", "head")),
        ("python -m pytest tests", ("python -m pytest",)),
        ("./deploy.sh $(date)", ("./deploy.sh",)),
        ("find . -exec wc {} + | xargs echo", ("find", "echo")),
        ("docker exec web ls", ("docker exec",)),
        ("cd app", ("cd",)),
        ("echo 'a", ("echo",)),
        ("", ()),
    ],
)
def test_heads_name_what_runs(command, expected):
    assert heads(command) == expected


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("cat 'a b'  |wc", 'cat a\\ b | "wc"', True),
        ("a\nb\n", "a; b", True),
        ('echo "$x" $(ls  "a")', 'echo "${x}" $(ls a)', True),
        ("cat <<A\nx\nA", "cat <<'A'\nx\nA", True),
        ("ls '*'", "ls *", False),
        ("ls $x", 'ls "$x"', False),
        ("echo '$x'", 'echo "$x"', False),
        ("a ';' b", "a ; b", False),
        ("cat 'a b'", "cat a b", False),
    ],
)
def test_canonical_forms_ignore_only_style(one, other, same):
    assert (len({canonical(one), canonical(other)}) == 1) is same
