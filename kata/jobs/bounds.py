"""Works out the bounds of values, and the relations between them, from the ticks that passed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise

from ..model.rule import COMPARISONS
from .judge import PASSES
from .passed import Bound, Form, Relation
from .reading import Reading
from .values import SLACK_S, TIMES, Value, ValueKind

_FEW = 5  # with no more distinct values than this, those between them may mean something else


def bound_of(name: str, passed: Sequence[Reading], may_change: bool) -> Bound:
    """Return the bound of one value. `may_change` says that its changes drew no remark."""
    values = [reading.values[name] for reading in passed]
    kinds = {value.kind for value in values}
    kind = kinds.pop() if len(kinds) == 1 else ValueKind.ID
    if kind is ValueKind.NUMBER:
        return _spread(values, _FEW)
    if kind in TIMES:
        return _time(values, passed, may_change)
    texts = [*dict.fromkeys(value.text for value in reversed(values))]
    if len(texts) == len(values) >= PASSES:
        return Bound(Form.FRESH, kind)
    return Bound(Form.ONE_OF, kind, tuple(texts[: _FEW if may_change else 1]))


def _spread(values: Sequence[Value], few: int) -> Bound:
    """Return the few distinct numbers, or else the range from the least to the greatest."""
    texts = {value.number: value.text for value in values}
    numbers, form = sorted(texts), Form.ONE_OF
    if len(numbers) > few:
        numbers, form = [numbers[0], numbers[-1]], Form.RANGE
    return Bound(form, values[0].kind, tuple(texts[n] for n in numbers), tuple(numbers))


def _time(values: Sequence[Value], passed: Sequence[Reading], may_change: bool) -> Bound:
    """Return the bound of a time that keeps up with the tick, stands still, or wanders."""
    kind = values[0].kind
    ages = {
        is_local: sorted(
            value.age(reading.moment, is_local=is_local)
            for value, reading in zip(values, passed, strict=True)
        )
        for is_local in (True, False)
    }
    # Summer time moves the ages on one clock by an hour, and leaves those on the other alone.
    is_local = min(ages, key=lambda on: (round(ages[on][-1] - ages[on][0]), abs(ages[on][0])))
    youngest, oldest = ages[is_local][0], ages[is_local][-1]
    moved = max(value.number for value in values) - min(value.number for value in values)
    is_now = max(-youngest, oldest) <= SLACK_S
    if is_now or (may_change and oldest - youngest < moved):
        return Bound(Form.AGE, kind, numbers=(youngest, oldest), is_local=is_local)
    changes = sum(before.text != after.text for before, after in pairwise(values))
    if may_change and changes > len(values) / 2:
        return _spread(values, 1)
    return Bound(Form.ONE_OF, kind, (values[-1].text,))


def relations_of(bounds: Mapping[str, Bound], passed: Sequence[Reading]) -> Iterator[Relation]:
    """Yield each comparison that always held between two numbers, unless the bounds imply it."""
    spans = {
        name: b.numbers for name, b in bounds.items() if b.kind is ValueKind.NUMBER and b.numbers
    }
    columns = {name: [reading.values[name].number for reading in passed] for name in spans}
    for left, right in combinations(spans, 2):
        are_apart = spans[left][-1] < spans[right][0] or spans[right][-1] < spans[left][0]
        if are_apart or len(spans[left]) == len(spans[right]) == 1:
            continue
        for comparison in ("=", "<", ">"):
            if all(map(COMPARISONS[comparison], columns[left], columns[right])):
                yield Relation(left, comparison, right)
