"""Drafts a skill for each routine that needs judgement, and that a request's words can name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from .. import effects, shell
from ..events.reading import events_of
from ..miner.by_hand import manual_runs
from ..miner.findings import ManualRun
from ..model.history import Call, Turn
from ..model.spec import Rules, Spec
from ..redaction.capture import digest
from . import skill_text
from .drafts import LessonDraft, one_per_conversation
from .recall import COMMON, stem, topics, words
from .routines import USUAL, SkillRoutine, SkillStep, routines
from .skill_text import Instruction
from .uses import unfolded

_MESSAGE_CHARS = 1000
_LEAST_WRITTEN_WORDS = 4  # a shorter text is a name or a query
_SEEN_CHARS = 100_000
_TRIGGER_LENGTHS = range(3, 19)  # of a word
# A word that is capitalised inside a sentence is a name, unless it is all capitals.
_NAME = re.compile(r"(?<=[^.!?\n] )[A-Z][a-z]+")
_ADDRESS = re.compile(r"(?<!\S)[^\s@]{0,200}@\S+")


def skills(
    turns: Sequence[Turn], rules: Rules, active: Sequence[Spec], others: Sequence[Spec]
) -> list[LessonDraft]:
    """Draft skills from turns, newest first. `others` are the katas that are not active."""
    turns = [unfolded(turn) for turn in turns if not turn.tick]  # a job's words are its skill
    active = [spec for spec in active if not spec.job_rule]
    known = [*active, *(spec for spec in others if not spec.job_rule)]
    about = {turn.id: topics(turn.message[:_MESSAGE_CHARS]) for turn in turns}
    found: dict[str, LessonDraft] = {}
    for routine in routines(turns, rules.min_support):
        written = [_written(step, routine.examples) for step in routine.steps]
        if not any(written) and not any(_is_decision(s, rules) for s in routine.steps):
            continue
        by_hand = [turn for turn in routine.examples if not _is_a_kata(turn, routine, known)]
        if len(by_hand) < max(rules.min_support, len(routine.examples) / 2):
            continue
        if triggers := _triggers(routine, turns, about):
            draft = _draft(routine, triggers, _instructions(routine, written, active))
            # One request that is answered in two ways: the newer way is the routine now.
            rivals = (draft, found.get(draft.name, draft))
            found[draft.name] = max(rivals, key=lambda one: one.turns[0])
    return list(found.values())


def _draft(
    routine: SkillRoutine, triggers: Sequence[str], instructions: Sequence[Instruction]
) -> LessonDraft:
    name, summary = skill_text.name(triggers), skill_text.description(triggers)
    # Stored rejections know a skill by these, in which `make a`, `make b` is one step.
    heads = [head for head, _ in groupby(step.head for step in routine.steps)]
    return LessonDraft(
        "skill",
        name,
        summary,
        text=skill_text.with_front(skill_text.body(instructions), name, summary),
        content_digest=digest(skill_text.procedure(instructions)),
        step_digests=tuple(map(digest, heads)),
        support=len(one_per_conversation(routine.turns)),
        turns=tuple(int(turn.id) for turn in routine.examples),
    )


def _is_decision(step: SkillStep, rules: Rules) -> bool:
    """Say whether the step acts and was taken only sometimes, which shows a judgement."""
    events = events_of(step.taken[0][0], rules.tool_effects)
    return step.is_optional and not all(event.is_lookup for event in events)


def _written(step: SkillStep, examples: Sequence[Turn]) -> tuple[str, ...]:
    """Return the arguments that the model composed anew each time, after reading a result."""
    taken = [(turn, calls[-1]) for turn, calls in zip(examples, step.calls, strict=True) if calls]
    found = []
    for argument in taken[0][1].args:
        texts = {t for turn, call in taken if (t := _composed(turn, call, argument))}
        if len(texts) >= USUAL * len(taken):
            found.append(argument)
    return tuple(found)


def _composed(turn: Turn, call: Call, argument: str) -> str | None:
    """Return an argument's text if the model worded it, and copied it from nowhere."""
    value = call.args.get(argument)
    earlier = turn.calls[: turn.calls.index(call)]
    results = [one.result for one in earlier if one.request != call.request]
    if not isinstance(value, str) or not results:
        return None
    if argument == effects.shell_argument(call.tool):
        value = max((word.value for word in shell.words(value)), key=len, default="")
    if len(value.split()) < _LEAST_WRITTEN_WORDS:
        return None
    text = _wording(value)
    return None if any(text in _wording(seen) for seen in (turn.message, *results)) else text


@lru_cache(maxsize=1024)
def _wording(text: str) -> str:
    """Return words that are the same for a text and for its copy inside a JSON result."""
    return " ".join(words(text[:_SEEN_CHARS].replace("\\n", " ")))


def _manual_runs(spec: Spec, turn: Turn) -> list[ManualRun]:
    """Return each time that the turn took the kata's steps by hand."""
    has_its_tools = set(spec.tools) <= {call.tool for call in turn.calls}
    return list(manual_runs(spec, turn)) if has_its_tools else []


def _is_a_kata(turn: Turn, routine: SkillRoutine, katas: Sequence[Spec]) -> bool:
    """Say whether one kata has all the steps that this example took."""
    index = routine.examples.index(turn)
    own = {call.id for step in routine.steps for call in step.calls[index] if call.ok}
    seen = (one for spec in katas for one in _manual_runs(spec, turn))
    return any(own <= {call.id for call in one.calls} for one in seen)


def _instructions(
    routine: SkillRoutine, written: Sequence[tuple[str, ...]], active: Sequence[Spec]
) -> list[Instruction]:
    """Return the steps, with an active kata in place of each stretch that it usually fits."""
    spans: list[tuple[range, Spec]] = []
    for spec in active:
        for span, fits in Counter(_spans(routine, spec)).items():
            steps = routine.steps[span.start : span.stop]
            # Only its first step may take a text that the model writes, as an input.
            has_later_text = any(written[span.start + 1 : span.stop])
            is_taken_as_one = len({step.is_optional for step in steps}) == 1
            usually_fits = fits >= USUAL * max(len(step.taken) for step in steps)
            if is_taken_as_one and usually_fits and not has_later_text:
                spans.append((span, spec))
    instructions, at = [], 0
    while at < len(routine.steps):
        here = [(span, spec) for span, spec in spans if span.start == at]
        span, kata = max(here, key=lambda pair: len(pair[0]), default=(range(at, at + 1), None))
        instructions.append(Instruction(routine.steps[at : span.stop], written[at], kata))
        at = span.stop
    return instructions


def _spans(routine: SkillRoutine, spec: Spec) -> Iterator[range]:
    """Yield, for each example that the kata fits, the unbroken stretch of steps that it does."""
    for index, turn in enumerate(routine.examples):
        by_step = [{call.id for call in step.calls[index]} for step in routine.steps]
        for seen in _manual_runs(spec, turn):
            done = {call.id for call in seen.calls}
            inside = [at for at, calls in enumerate(by_step) if calls and calls <= done]
            is_whole_steps = inside and done == set().union(*(by_step[at] for at in inside))
            if seen.inputs is not None and is_whole_steps:
                span = range(inside[0], inside[-1] + 1)
                if len(span) == len(inside):
                    yield span


def _triggers(
    routine: SkillRoutine, turns: Sequence[Turn], about: dict[str, frozenset[str]]
) -> list[str]:
    """Return words that most of its requests use, and that mostly mean this routine."""
    examples, own = routine.examples, {turn.conversation for turn in routine.turns}

    def used_elsewhere(*chosen: str) -> int:
        wanted = set(map(stem, chosen))
        return len({turn.conversation for turn in turns if wanted <= about[turn.id]} - own)

    shared = _shared_words(examples, about)
    in_steps = topics(" ".join(skill_text.call_text(step) for step in routine.steps))
    best = sorted(shared, key=lambda word: (stem(word) not in in_steps, used_elsewhere(word)))
    chosen = sorted(skill_text.fitting(best), key=shared.index)
    return chosen if used_elsewhere(*chosen) <= len(own) else []


def _shared_words(examples: Sequence[Turn], about: dict[str, frozenset[str]]) -> list[str]:
    """Return the words that most requests use, but no names, in the newest one's order."""
    shares = Counter(word for turn in examples for word in about[turn.id])
    left_out = COMMON.union(*map(_names_in, examples))
    found: dict[str, str] = {}
    for word in (word for turn in examples for word in words(turn.message[:_MESSAGE_CHARS])):
        is_word = len(word) in _TRIGGER_LENGTHS and word.isalpha() and word not in left_out
        if is_word and shares[stem(word)] >= USUAL * len(examples):
            found.setdefault(stem(word), word)
    return list(found.values())


def _names_in(turn: Turn) -> set[str]:
    message = turn.message[:_MESSAGE_CHARS]
    return set(words(" ".join(_NAME.findall(message) + _ADDRESS.findall(message))))
