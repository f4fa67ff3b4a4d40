"""What history says about a routine's limits: its caps, expectations, normal ends and reach."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from .. import effects
from ..events.faults import idle_words, is_fault, is_outage
from ..events.paged import Paged
from ..events.results import Lack, form_of, read_result
from ..model.history import Call, Example
from ..model.run import Status, StopError
from ..model.spec import (
    Each,
    Effect,
    EmptyEnd,
    Expectation,
    FailureEnd,
    Path,
    Reference,
    Select,
    Shape,
    Spec,
    Step,
    View,
)
from ..templating.codec import MAX_TIMEOUT_S
from ..templating.inference.occurrences import MAX_LOOP
from ..templating.inputs import type_of
from ..templating.kinds import Scope
from ..templating.rewrite import references

_MIN_CAP = 25
_SLOW_S = 1.0  # no setting gives a step less
_ROOM = 3  # times what the slowest example took
_CAP_ROOM = 2  # times the longest list that an example had
_OWN_EXIT_CODES = range(1, 126)  # higher ones are the shell's, or a signal's
_TAIL_CHARS, _LINE_CHARS = 2000, 120  # of a failure: how much is read, and may be a normal end
_ABSENCE = re.compile(r"\b(?:no|none|empty|already|not found|not exist)\b|^$", re.IGNORECASE)
_End = tuple[int, EmptyEnd | FailureEnd]  # with the step that it ends


class ExampleRun(Protocol):
    """The results of one example, and its calls for each step."""

    @property
    def scope(self) -> Scope: ...

    @property
    def steps(self) -> Sequence[Sequence[Call]]: ...


class Try(ExampleRun, Protocol):
    """An occurrence that may have ended early."""

    @property
    def status(self) -> Status: ...

    @property
    def calls(self) -> Sequence[Call]: ...


class _Replayed(NamedTuple):
    scope: Scope
    steps: Sequence[Sequence[Call]]


def capped(step: Step, longest: int) -> Step:
    """Return a loop with a cap that leaves room above the longest list that was seen."""
    if step.each is None:
        return step
    return replace(step, cap=min(MAX_LOOP, max(_MIN_CAP, _CAP_ROOM * longest)))


def guarded(spec: Spec, traces: Sequence[ExampleRun]) -> Spec:
    """Return the spec with what was always so in these occurrences."""
    steps = []
    checked: set[Expectation] = set()
    for index, step in enumerate(spec.steps):
        reach = [effects.targets(c.tool, c.args) for trace in traces for c in trace.steps[index]]
        issued = [trace for trace in traces if trace.steps[index]]
        expects = [] if step.effect is Effect.READ else list(_expectations(spec, index, issued))
        steps.append(
            replace(
                step,
                hosts=tuple(sorted({host for one in reach for host in one.hosts})),
                folders=tuple(sorted({folder for one in reach for folder in one.folders})),
                expects=tuple(e for e in dict.fromkeys(expects) if e not in checked),
            )
        )
        if not step.when:
            checked.update(expects)
    return _measured(replace(spec, steps=tuple(steps)), traces)


def measured(spec: Spec, examples: Sequence[Example]) -> Spec:
    """Return a spec that has no shapes or times with those that its examples show."""
    traces = []
    for example in (one for one in examples if len(one.steps) == len(spec.steps)):
        traces.append(_Replayed(Scope(spec, example.inputs), example.steps))
        for index, calls in enumerate(example.steps):
            for call in calls:
                traces[-1].scope.add(index, call.result)
    return _measured(spec, traces) if traces else spec


def _measured(spec: Spec, traces: Sequence[ExampleRun]) -> Spec:
    """Return the spec with each step's shapes, paging and time, as the runs had them."""
    steps = []
    for index, step in enumerate(spec.steps):
        calls = [call for trace in traces for call in trace.steps[index]]
        paging = next((call.paging for call in calls if isinstance(call, Paged)), step.paging)
        is_used = any(source.step == index for later in spec.steps for source in references(later))
        gaps = (gap for c in calls for gap in read_result(c.tool, c.args, c.result).gaps)
        is_page = any(gap.lack is Lack.PAGE for gap in gaps)
        issued = [trace for trace in traces if trace.steps[index]]
        steps.append(
            replace(
                step,
                shapes=() if step.effect is Effect.READ else tuple(_shapes(step, issued)),
                paging=paging,
                first_page=step.first_page or (is_used and not paging and is_page),
                timeout_s=_timeout_s(calls),
            )
        )
    return replace(spec, steps=tuple(steps))


def _timeout_s(calls: Sequence[Call]) -> int:
    """Return the time that a step like these calls needs, or 0 if any setting will do."""
    slowest = max((call.duration_ms for call in calls), default=0) / 1000
    return min(MAX_TIMEOUT_S, math.ceil(_ROOM * slowest)) if slowest > _SLOW_S else 0


def _shapes(step: Step, traces: Sequence[ExampleRun]) -> Iterator[Shape]:
    """Yield the shape of each value that the step takes, and of each text that holds one."""
    for source in dict.fromkeys(references(step)):
        for of in _shaped_parts(step, source):
            try:
                found = [form_of(trace.scope.resolve(of)) for trace in traces]
            except StopError:
                continue
            forms = {form for form, _ in found}
            form = forms.pop() if len(forms) == 1 else None
            keys = set.intersection(*(set(v) for _, v in found)) if form == "object" else set()
            filled = bool(found) and of == source and all(value for _, value in found)
            if form or filled:
                yield Shape(of, form, tuple(sorted(keys)), filled)


def _shaped_parts(step: Step, source: Reference) -> Iterator[Reference]:
    """Yield the value itself, and the text in which its path searches for it."""
    if source != step.each and _is_direct(source.path):
        yield source
    at = next((at for at, part in enumerate(source.path) if isinstance(part, View)), None)
    if at is not None and source.path[at] != View("json") and _is_direct(source.path[:at]):
        yield replace(source, path=source.path[:at])


def _expectations(spec: Spec, index: int, traces: Sequence[ExampleRun]) -> Iterator[Expectation]:
    """Yield what always held: the length of a list picked from, a passed value's type."""
    surely = [*(step for step in spec.steps[:index] if not step.when), spec.steps[index]]
    for source in (one for step in surely for one in _picked_from(step)):
        counts = {len(trace.scope.resolve(source)) for trace in traces}
        is_text = any(isinstance(part, View) and part.name != "json" for part in source.path)
        is_loop = not source.path and spec.steps[source.step].each is not None
        if not is_loop and (counts == {1} or (len(counts) == 1 and not is_text)):
            yield Expectation(source, "array", counts.pop())
    for value in (argument.reference for argument in spec.steps[index].args.values()):
        if value and _is_direct(value.path) and value.path[-1:] != ():
            kinds = {type_of(trace.scope.resolve(value)) for trace in traces}
            kinds = {"number" if kind == "integer" else kind for kind in kinds}
            if len(kinds) == 1 and isinstance(value.path[-1], str):
                yield Expectation(value, kinds.pop())


def _picked_from(step: Step) -> Iterator[Reference]:
    """Yield each list from which the step takes an item by its position."""
    for reference in references(step):
        for at, part in enumerate(reference.path):
            if isinstance(part, int) and _is_direct(reference.path[:at]):
                yield replace(reference, path=reference.path[:at])


def _is_direct(path: Path) -> bool:
    """Return whether the path leads to one value, with no mapping and no selection."""
    return not any(isinstance(part, Each | Select) for part in path)


def with_ends(spec: Spec, tried: Iterable[tuple[str, Try, bool]], min_support: int) -> Spec:
    """Return the spec with the empty lists and failures after which the agent simply stopped.

    Each try is its conversation, its trace, and whether the agent stopped there.
    """
    stopped: dict[_End, set[str]] = defaultdict(set)
    went_on: dict[_End, set[str]] = defaultdict(set)
    for conversation, trace, has_stopped in tried:
        for found in _possible_ends(spec, trace):
            (stopped if has_stopped else went_on)[found].add(conversation)
    steps = list(spec.steps)
    for (index, end), conversations in stopped.items():
        is_plain = isinstance(end, EmptyEnd) or idle_words(end.says) == end.says
        if len(conversations) >= max(1 if is_plain else min_support, len(went_on[index, end])):
            steps[index] = replace(steps[index], ends=(*steps[index].ends, end))
    return replace(spec, steps=tuple(steps))


def _possible_ends(spec: Spec, trace: Try) -> Iterator[_End]:
    """Yield the step at which the try ended, with the failure or empty list there."""
    if trace.status is Status.FAILED:
        index = len(trace.steps) - 1
        if spec.steps[index].each is None and (end := failure_end(trace.calls[-1])):
            yield index, end
        return
    done = next((i for i, calls in enumerate(trace.steps) if not calls), len(trace.steps))
    if not 0 < done < len(spec.steps) or spec.steps[done - 1].each is not None:
        return
    for reference in references(spec.steps[done]):
        if reference.step == done - 1:
            path = _list_in(reference.path)
            try:
                if trace.scope.resolve(replace(reference, path=path)) == []:
                    yield done - 1, EmptyEnd(path)
            except StopError:
                continue


def _list_in(path: Path) -> Path:
    ends = (at for at, part in enumerate(path) if isinstance(part, int | Each | Select))
    return path[: next(ends, len(path))]


def failure_end(call: Call) -> FailureEnd | None:
    """Return the normal end that the call may be, if it only failed for want of work."""
    result = read_result(call.tool, call.args, call.result)
    if not result.failure or is_outage(result.failure):
        return None
    code = result.exit_code if result.exit_code in _OWN_EXIT_CODES else None
    text = result.said.strip()[-_TAIL_CHARS:]
    if is_fault(text):
        return None
    if nothing := idle_words(text):
        return FailureEnd(nothing, code)
    last = text.rpartition("\n")[2].strip()
    is_absence = len(last) <= _LINE_CHARS and _ABSENCE.search(last)
    return FailureEnd(last, code) if is_absence and (last or code) else None
