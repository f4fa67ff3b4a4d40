"""Seeded soups of shell syntax. They are read, never run."""

import random
from itertools import pairwise

import pytest

from kata import effects
from kata.model.spec import Effect
from kata.shell import Hole, UnsafeValueError, canonical, fill, heads, words
from kata.shell.parser import parse

SIGNS = "' \" ` \\ $ $( ${ $(( (( ( ) { } [ ] | || & && ; ;; < > >> << <<- <<< <( >& # ~ * = , $'"
NAMES = """if then fi for in do done case esac [[ ]] E a x=1 $x {} - -- -c -e -m -i -I -exec / .. ls
    cd rm sh ssh env xargs find git push sed awk tar curl psql sqlite3 python chmod mv docker run
    eval printf rsync kill \ud800 é"""
ATOMS = [*SIGNS.split(), *(f" {name} " for name in NAMES.split() * 3), "\n", "\nE\n", "\t"]


@pytest.mark.parametrize("seed", range(4))
def test_any_text_is_answered_consistently(seed):
    rng = random.Random(seed)
    readable = 0
    for _ in range(1000):
        command = "".join(rng.choices(ATOMS, k=rng.randint(1, 10)))
        args = {"command": command}
        hash((canonical(command), heads(command), effects.scripts_run(command)))
        hash((effects.dangers("terminal", args), effects.targets("terminal", args)))
        effect = effects.classify("terminal", args)
        assert effect is Effect.UNKNOWN or not parse(command).error, command
        assert all(a.end <= b.start for a, b in pairwise(words(command))), command
        readable += not parse(command).error
    assert readable > 200


@pytest.mark.parametrize("seed", range(4))
def test_cutting_a_word_out_and_filling_it_back_keeps_the_command(seed):
    rng = random.Random(seed)
    refilled = 0
    for _ in range(500):
        command = "echo " + "".join(rng.choices(ATOMS, k=rng.randint(1, 8)))
        for word in words(command):
            if span := word.span_from(0):
                try:
                    again = fill([command[: span[0]], Hole(word.value), command[span[1] :]])
                except UnsafeValueError:
                    continue
                assert canonical(again) == canonical(command), command
                refilled += 1
    assert refilled > 200
