"""What history says about a routine's limits: its caps, expectations, normal ends and reach."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from .. import effects
from ..events.results import failure
from ..model.history import Call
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
    Spec,
    Step,
    View,
)
from ..templating.following import leaves
from ..templating.inference.steps import MAX_CAP
from ..templating.inputs import type_of
from ..templating.matching import Trace
from ..templating.rewrite import expressions
from ..templating.views import readable
from .findings import Rules
from .segments import Start

MIN_CAP = 25
_NOTHING = re.compile(
    r"\b(?:nothing (?:\w+ ){0,2}to \w+|no (?:new |local )?(?:changes|updates|matches)"
    r"|(?:already|everything) up.to.date)",
    re.IGNORECASE,
)
_ABSENCE = re.compile(r"\b(?:no|none|empty|already|not found|not exist)\b|^$", re.IGNORECASE)
_FAULT = re.compile(
    r"denied|refused|fatal|traceback|command not found|no such|no space|no route|in use",
    re.IGNORECASE,
)


def capped(step: Step, longest: int) -> Step:
    return replace(step, cap=min(MAX_CAP, max(MIN_CAP, 2 * longest))) if step.each else step


def guarded(spec: Spec, traces: Sequence[Trace]) -> Spec:
    """The spec with what was always so in these occurrences."""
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
        checked.update(() if step.when else expects)
    return replace(spec, steps=tuple(steps))


def _expectations(spec: Spec, index: int, traces: Sequence[Trace]) -> Iterator[Expectation]:
    """A list picked from by position keeps its length, and a value passed on keeps its type."""
    surely = [*(step for step in spec.steps[:index] if not step.when), spec.steps[index]]
    for source in (one for step in surely for one in _picked_from(step)):
        counts = {len(trace.scope.resolve(source)) for trace in traces}
        is_text = any(isinstance(part, View) and part.name != "json" for part in source.path)
        is_loop = not source.path and spec.steps[source.step].each is not None
        if not is_loop and (counts == {1} or (len(counts) == 1 and not is_text)):
            yield Expectation(source, "array", counts.pop())
    for value in spec.steps[index].args.values():
        if isinstance(value, Reference) and _is_direct(value.path) and value.path[-1:] != ():
            kinds = {type_of(trace.scope.resolve(value)) for trace in traces}
            kinds = {"number" if kind == "integer" else kind for kind in kinds}
            if len(kinds) == 1 and isinstance(value.path[-1], str):
                yield Expectation(value, kinds.pop())


def _picked_from(step: Step) -> Iterator[Reference]:
    for reference in (e for e in expressions(step) if isinstance(e, Reference)):
        for at, part in enumerate(reference.path):
            if isinstance(part, int) and _is_direct(reference.path[:at]):
                yield replace(reference, path=reference.path[:at])


def _is_direct(path: Path) -> bool:
    return not any(isinstance(part, Each | Select) for part in path)


def with_ends(spec: Spec, traces: Mapping[Start, Trace], rules: Rules) -> Spec:
    """The spec with the empty lists and failures after which the agent simply stopped."""
    seen: dict[tuple[int, EmptyEnd | FailureEnd], dict[bool, set[str]]] = defaultdict(
        lambda: {True: set(), False: set()}
    )
    for start, trace in traces.items():
        rest = start.turn.calls[start.at + len(trace.calls) :]
        for found in _possible_ends(spec, trace):
            seen[found][_only_looks(rest, trace.calls[-1], rules)].add(start.turn.conversation)
    steps = list(spec.steps)
    for (index, end), stopped in seen.items():
        is_plain = isinstance(end, EmptyEnd) or _NOTHING.match(end.says)
        if len(stopped[True]) >= max(1 if is_plain else rules.min_support, len(stopped[False])):
            steps[index] = replace(steps[index], ends=(*steps[index].ends, end))
    return replace(spec, steps=tuple(steps))


def _only_looks(rest: Sequence[Call], last: Call, rules: Rules) -> bool:
    """Whether the rest of the turn changed nothing and did not try again."""
    return len(rest) <= 2 and all(
        effects.classify(call.tool, call.args, rules.tool_effects) is Effect.READ
        and (call.tool != last.tool or effects.shell_argument(call.tool))
        for call in rest
    )


def _possible_ends(spec: Spec, trace: Trace) -> Iterator[tuple[int, EmptyEnd | FailureEnd]]:
    if trace.status is Status.FAILED:
        index = len(trace.steps) - 1
        if spec.steps[index].each is None and (end := _failure_end(trace.calls[-1])):
            yield index, end
        return
    done = next((i for i, calls in enumerate(trace.steps) if not calls), len(trace.steps))
    if not 0 < done < len(spec.steps) or spec.steps[done - 1].each is not None:
        return
    for reference in expressions(spec.steps[done]):
        if isinstance(reference, Reference) and reference.step == done - 1:
            path = _list_in(reference.path)
            try:
                if trace.scope.resolve(replace(reference, path=path)) == []:
                    yield done - 1, EmptyEnd(path)
            except StopError:
                continue


def _list_in(path: Path) -> Path:
    ends = (at for at, part in enumerate(path) if isinstance(part, int | Each | Select))
    return path[: next(ends, len(path))]


def _failure_end(call: Call) -> FailureEnd | None:
    if not failure(call.result):
        return None
    value = readable(call.result)
    code = value.get("exit_code") if isinstance(value, dict) else None
    code = code if isinstance(code, int) and 0 < code < 126 else None
    text = "\n".join(leaf for leaf in leaves(value) if isinstance(leaf, str)).strip()[-2000:]
    if nothing := _NOTHING.search(text):
        return FailureEnd(nothing[0], code)
    last = text.rpartition("\n")[2].strip()
    is_absence = len(last) <= 120 and _ABSENCE.search(last) and not _FAULT.search(text)
    return FailureEnd(last, code) if is_absence and (last or code) else None
