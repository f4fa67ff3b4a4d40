"""Which routines deserve a skill: those that no kata can finish, and that a request can name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from .. import effects
from ..events.reading import events_of
from ..miner.by_hand import sightings
from ..model.history import Call, Turn
from ..model.spec import Rules, Spec
from ..redaction.capture import digest
from . import skill_text
from .drafts import LessonDraft, one_each
from .recall import COMMON, stem, topics, words
from .routines import USUAL, SkillRoutine, SkillStep, routines
from .skill_text import Part
from .uses import unfolded

MESSAGE_CHARS = 1000
ELSEWHERE = 0.5  # the largest share of the conversations with its triggers that do something else
WRITTEN_WORDS = 4  # a shorter text is a name or a query
_SEEN_CHARS = 100_000
_WORD_CHARS = 18
_TEXT_IN_COMMAND = re.compile(r""""[^"]*"|'[^']*'|\n.*""", re.DOTALL)  # quoted, or a here-document
# A word that is capitalised inside a sentence is a name, unless it is all capitals.
_NAME = re.compile(r"(?<=[^.!?\n] )[A-Z][a-z]+")
_ADDRESS = re.compile(r"(?<!\S)[^\s@]{0,200}@\S+")


def skills(
    turns: Sequence[Turn], rules: Rules, active: Sequence[Spec], others: Sequence[Spec]
) -> list[LessonDraft]:
    """Draft skills from turns, newest first. `others` are the katas that are not active."""
    turns = [unfolded(turn) for turn in turns if not turn.tick]  # a job's words are its skill
    active, others = ([spec for spec in some if not spec.job_rule] for some in (active, others))
    about = {turn.id: topics(turn.message[:MESSAGE_CHARS]) for turn in turns}
    found: dict[str, LessonDraft] = {}
    for routine in routines(turns, rules.min_support):
        written = [_written(stage, routine.examples) for stage in routine.stages]
        if not any(written) and not any(_is_decision(s, rules) for s in routine.stages):
            continue
        by_hand = [t for t in routine.examples if not _is_a_kata(t, routine, [*active, *others])]
        if len(by_hand) < max(rules.min_support, len(routine.examples) / 2):
            continue
        if triggers := _triggers(routine, turns, about):
            draft = _draft(routine, triggers, _parts(routine, written, active))
            # One request that is answered in two ways: the newer way is the routine now.
            rivals = (draft, found.get(draft.name, draft))
            found[draft.name] = max(rivals, key=lambda one: one.turns[0])
    return list(found.values())


def _draft(routine: SkillRoutine, triggers: Sequence[str], parts: Sequence[Part]) -> LessonDraft:
    name, summary = skill_text.name(triggers), skill_text.description(triggers)
    return LessonDraft(
        "skill",
        name,
        summary,
        skill_text.front(name, summary) + skill_text.body(parts),
        digest(skill_text.procedure(parts)),
        tuple(digest(stage.head) for stage in routine.stages),
        len(one_each(routine.turns)),
        tuple(int(turn.id) for turn in routine.examples),
    )


def _is_decision(stage: SkillStep, rules: Rules) -> bool:
    """Say whether the step acts and was taken only sometimes, which shows a judgement."""
    events = events_of(stage.taken[0][0], rules.tool_effects)
    return stage.is_optional and not all(event.is_lookup for event in events)


def _written(stage: SkillStep, examples: Sequence[Turn]) -> tuple[str, ...]:
    """Return the arguments that the model composed anew each time, after reading a result."""
    taken = [(turn, calls[-1]) for turn, calls in zip(examples, stage.calls, strict=True) if calls]
    found = []
    for argument in taken[0][1].args:
        texts = {t for turn, call in taken if (t := _composed(turn, call, argument))}
        if len(texts) >= USUAL * len(taken):
            found.append(argument)
    return tuple(found)


def _composed(turn: Turn, call: Call, argument: str) -> str | None:
    value = call.args.get(argument)
    earlier = turn.calls[: turn.calls.index(call)]
    results = [one.result for one in earlier if one.request != call.request]
    if not isinstance(value, str) or not results:
        return None
    if argument == effects.shell_argument(call.tool):
        value = max(_TEXT_IN_COMMAND.findall(value), key=len, default="")
    if len(value.split()) < WRITTEN_WORDS:
        return None
    text = _wording(value)
    return None if any(text in _wording(seen) for seen in (turn.message, *results)) else text


@lru_cache(maxsize=1024)
def _wording(text: str) -> str:
    """Return words that are the same for a text and for its copy inside a JSON result."""
    return " ".join(words(text[:_SEEN_CHARS].replace("\\n", " ")))


def _covered(spec: Spec, turn: Turn, *, fitting: bool) -> Iterator[set[str]]:
    if set(spec.tools) <= {call.tool for call in turn.calls}:
        for seen in sightings(spec, turn):
            if seen.inputs is not None or not fitting:
                yield {call.id for call in seen.calls}


def _is_a_kata(turn: Turn, routine: SkillRoutine, katas: Sequence[Spec]) -> bool:
    """Say whether one kata has all the steps that this example took."""
    index = routine.examples.index(turn)
    own = {call.id for stage in routine.stages for call in stage.calls[index] if call.ok}
    return any(own <= ids for spec in katas for ids in _covered(spec, turn, fitting=False))


def _parts(
    routine: SkillRoutine, written: Sequence[tuple[str, ...]], active: Sequence[Spec]
) -> list[Part]:
    """Return the stages, with an active kata in place of each stretch that it usually fits."""
    spans: list[tuple[range, Spec]] = []
    for spec in active:
        votes = Counter(_spans(routine, spec))
        for span, fits in votes.items():
            stages = routine.stages[span.start : span.stop]
            is_fixed = not any(written[span.start + 1 : span.stop])
            is_fixed &= len({stage.is_optional for stage in stages}) == 1
            if is_fixed and fits >= USUAL * max(len(stage.taken) for stage in stages):
                spans.append((span, spec))
    parts, at = [], 0
    while at < len(routine.stages):
        here = [(span, spec) for span, spec in spans if span.start == at]
        span, kata = max(here, key=lambda pair: len(pair[0]), default=(range(at, at + 1), None))
        parts.append(Part(routine.stages[at : span.stop], written[at], kata))
        at = span.stop
    return parts


def _spans(routine: SkillRoutine, spec: Spec) -> Iterator[range]:
    for index, turn in enumerate(routine.examples):
        for ids in _covered(spec, turn, fitting=True):
            own = [{call.id for call in stage.calls[index]} for stage in routine.stages]
            inside = [at for at, calls in enumerate(own) if calls and calls <= ids]
            if inside and ids == set().union(*(own[at] for at in inside)):
                span = range(inside[0], inside[-1] + 1)
                yield from [span] if len(span) == len(inside) else []


def _triggers(
    routine: SkillRoutine, turns: Sequence[Turn], about: dict[str, frozenset[str]]
) -> list[str]:
    """Return words that most of its requests use, and that few other requests have all of."""
    examples, own = routine.examples, {turn.conversation for turn in routine.turns}

    def strangers(*chosen: str) -> int:
        wanted = set(map(stem, chosen))
        return len({turn.conversation for turn in turns if wanted <= about[turn.id]} - own)

    shared = _shared_words(examples, about)
    in_steps = topics(" ".join(skill_text.call_text(stage) for stage in routine.stages))
    best = sorted(shared, key=lambda word: (stem(word) not in in_steps, strangers(word)))
    chosen = sorted(skill_text.fitting(best), key=shared.index)
    return chosen if chosen and (n := strangers(*chosen)) <= ELSEWHERE * (n + len(own)) else []


def _shared_words(examples: Sequence[Turn], about: dict[str, frozenset[str]]) -> list[str]:
    """Return the words that most requests use, but no names, in the newest one's order."""
    shares = Counter(word for turn in examples for word in about[turn.id])
    left_out = COMMON.union(*map(_private, examples))
    found: dict[str, str] = {}
    for word in (word for turn in examples for word in words(turn.message[:MESSAGE_CHARS])):
        is_word = 2 < len(word) <= _WORD_CHARS and word.isalpha() and word not in left_out
        if is_word and shares[stem(word)] >= USUAL * len(examples):
            found.setdefault(stem(word), word)
    return list(found.values())


def _private(turn: Turn) -> set[str]:
    message = turn.message[:MESSAGE_CHARS]
    return set(words(" ".join(_NAME.findall(message) + _ADDRESS.findall(message))))
