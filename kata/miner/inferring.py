"""From an outline to a template: align a sample of its matches, and infer each step once."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from ..events.moves import Move, within_reach
from ..model.spec import Rules, Step
from ..templating.inference.occurrences import Occurrence
from ..templating.inference.slots import InferenceContext
from ..templating.inference.sources import USUALLY
from ..templating.inference.steps import Blocks, templates
from ..templating.matching import run_of
from ..templating.rewrite import as_optional, input_names, list_input, picks, references
from .findings import Objection, Reason
from .history import History, TurnSymbols, is_general
from .objections import is_tied
from .ranking import MoveSpan, span_of
from .search import Outline, SequenceMatch

_LOADED = 32  # matches that are loaded and aligned; the rest are taken to be like them
_SAMPLE = 12  # of those, the ones that a step's template is inferred from
_RUNS = 4  # of those, how many should have several moves, so that a loop can show
_FEWEST = 2  # occurrences that can suggest a template
_MOST = 0.5  # of the occurrences; a lookup that fits no more is left out, and they all go on
_ENOUGH = 0.9  # of the moves; after a template that gives so many, no other is tried
Occurrences = Sequence[Occurrence]


@dataclass(frozen=True, slots=True)
class Routine:
    """A template, with the loaded matches that it gives."""

    outline: Outline  # the steps that the template has, and the matches that it may give
    fitted: Mapping[SequenceMatch, Occurrence]
    share: float  # of the loaded matches that looked like these, how many it gave
    leftovers: Outline  # the matches that it does not give

    @property
    def occurrences(self) -> Occurrences:
        return list(self.fitted.values())

    @property
    def support(self) -> int:
        """Count its conversations. Those that were not loaded count by the share that fitted."""
        loaded = conversations(self.occurrences)
        return loaded + round(self.share * (self.outline.support - loaded))

    def positions(self, match: SequenceMatch) -> list[int]:
        return [move.at for move in self.fitted[match].trace.taken]

    def spans(
        self, saved: Callable[[TurnSymbols, Sequence[int]], float] | None = None
    ) -> list[MoveSpan]:
        """Return what it would replace in each match, less what is `saved` there already."""
        spans, promised = [], 0.0
        for match in self.fitted:
            span = span_of(match.line, positions := self.positions(match))
            already = saved(match.line, positions) if saved else 0
            spans.append(span._replace(saves=max(0, span.saves - already)))
            promised += span_of(match.line, match.positions).saves
        kept = min(1, sum(span.saves for span in spans) / max(1, promised))
        unread = (m for m in self.outline.matches if m not in self.fitted and len(m.positions) > 1)
        for number, match in enumerate(unread):
            # The share that fitted is spread evenly over those that were not loaded.
            fits = int((number + 1) * self.share) > int(number * self.share)
            span = span_of(match.line, match.positions)
            spans.append(span._replace(saves=span.saves * kept if fits else 0))
        return spans


def conversations(occurrences: Iterable[Occurrence]) -> int:
    return len({one.start.turn.conversation for one in occurrences})


def inferred(
    outline: Outline, history: History, rules: Rules, *, needs_ties: bool = True
) -> Routine | Objection:
    """Return the outline's template as far as it has one, or why it has no second move.

    A lookup that no template gives is left out, and an action that none gives ends it.
    """
    loaded = _to_load(outline)
    starts = {own[match.first]: match for match in loaded if (own := history.starts(match.line))}
    if not starts:  # their turns have expired since the search
        return Objection(Reason.VARIED)
    template = _Template([start.occurrence() for start in starts], rules, needs_ties)
    kept: list[int] = []  # the outline's steps that the template has
    for index in range(outline.size):
        moves = (s.turn_moves[m.steps[index][0]] for s, m in starts.items() if m.steps[index])
        if (like := next(moves, None)) is None:
            continue
        is_optional, is_last = index >= outline.required, index == outline.size - 1
        if template.add(like, is_optional=is_optional, is_last=is_last):
            kept.append(index)
            template.add_repeats(like, is_last=is_last)
        elif kept and like.kind == template.last_kind:
            kept.append(index)  # the step before has taken these moves too
        elif not kept or not like.is_detour:
            break
    if not (settled := _settled(template.occurrences, rules.min_support)):
        return template.objection or Objection(Reason.VARIED)
    return _routine(outline, kept, set(loaded), {starts[one.start]: one for one in settled})


def _routine(
    outline: Outline,
    kept: Sequence[int],
    loaded: Set[SequenceMatch],
    fitted: Mapping[SequenceMatch, Occurrence],
) -> Routine:
    """Cut the outline to the steps that were kept, and part its matches by whether they fit.

    A match that was not loaded is taken to fit if it makes the calls that all fitted ones made.
    """
    required = [index for index in kept if index < outline.required]
    calls = {index: {match.call(index) for match in fitted} for index in required}
    fixed = {index: own for index, own in calls.items() if len(own) == 1}
    alike = {m for m in outline.matches if all(m.call(i) in own for i, own in fixed.items())}
    cut = {
        match: SequenceMatch(match.line, tuple(match.steps[index] for index in kept))
        for match in outline.matches
        if match in fitted or (match in alike and match not in loaded)
    }
    own = replace(outline, matches=list(cut.values()), options=len(kept) - len(required))
    if outline.least_step - 1 not in kept:
        own = replace(own, least_share=1)
    leftovers = replace(outline, matches=[m for m in outline.matches if m not in cut])
    share = len(fitted) / len(alike & loaded)
    return Routine(own, {cut[m]: one for m, one in fitted.items()}, share, leftovers)


def _to_load(outline: Outline) -> list[SequenceMatch]:
    """Return the newest matches, and for each optional step the newest that took it."""
    chosen = set(_spread(outline.matches)[:_LOADED])
    for index in range(outline.required, outline.size):
        chosen.update(_spread(m for m in outline.matches if m.steps[index])[:_SAMPLE])
    return [match for match in outline.matches if match in chosen]


def _spread(matches: Iterable[SequenceMatch]) -> list[SequenceMatch]:
    """Order the matches so that each conversation gives one before any gives a second."""
    seen: Counter[str] = Counter()
    ranks = {}
    for match in matches:
        ranks[match] = seen[match.line.conversation]
        seen[match.line.conversation] += 1
    return sorted(ranks, key=ranks.__getitem__)


class _Template:
    """A template that grows a step at a time, with the occurrences that it gives so far."""

    def __init__(self, occurrences: Occurrences, rules: Rules, needs_ties: bool) -> None:
        self.occurrences, self._rules, self._needs_ties = occurrences, rules, needs_ties
        self.last_kind = ""
        self.objection: Objection | None = None  # to the first step that was refused

    @property
    def _steps(self) -> Sequence[Step]:
        return self.occurrences[0].steps

    def add(self, like: Move, *, is_optional: bool, is_last: bool) -> bool:
        """Add a step for the next moves of this kind, and return whether there is one."""
        if len(self._steps) >= self._rules.max_steps:
            return False
        blocks = _blocks(self.occurrences, like.kind)
        outcome: Occurrences | Reason = Reason.VARIED
        if self._is_supported(blocks):
            outcome = self._judged(self._given(blocks, is_optional), like, is_optional, is_last)
        if isinstance(outcome, Reason):
            self.objection = self.objection or Objection(outcome, len(self._steps) + 1)
            return False
        self.occurrences, self.last_kind = outcome, like.kind
        return True

    def add_repeats(self, like: Move, *, is_last: bool) -> None:
        """Add a step for each further move of this kind that most occurrences have."""
        while len(_blocks(self.occurrences, like.kind)) > _MOST * len(self.occurrences):
            if not self.add(like, is_optional=False, is_last=is_last):
                return

    def _is_supported(self, occurrences: Iterable[Occurrence]) -> bool:
        return conversations(occurrences) >= self._rules.min_support

    def _given(self, blocks: Blocks, is_optional: bool) -> Occurrences:
        """Infer a step from a sample of the blocks, and return all occurrences that it gives."""
        sample = _sampled(blocks)
        # An option may serve a minority, of which the sample holds only a few.
        need = _FEWEST if is_optional and len(sample) < len(blocks) else self._rules.min_support
        if not (after := self._best(sample, InferenceContext(need), is_optional)):
            return []
        after += _after((one for one in blocks if one not in sample), after[0].steps[-1])
        order = [one.start for one in blocks]
        return sorted(after, key=lambda one: order.index(one.start))

    def _best(
        self, sample: Blocks, inference: InferenceContext, is_optional: bool
    ) -> list[Occurrence]:
        """Return the sample after the step that gives most moves with fewest inputs."""
        rivals = []
        for step in templates(sample, inference):
            if _is_unrolled(step, sample) or (is_optional and not as_optional(step, self._steps)):
                continue
            if _is_real(step, after := _after(sample, step)):
                rivals.append(after)
                if _merit(after)[0] >= _ENOUGH * sum(map(len, sample.values())):
                    break
        return max(rivals, key=_merit, default=[])

    def _judged(
        self, after: Occurrences, like: Move, is_optional: bool, is_last: bool
    ) -> Occurrences | Reason:
        """Return the occurrences that go on, or why the step is refused."""
        if not self._is_supported(after):
            return Reason.UNKNOWABLE
        if not self._steps:
            return after
        if self._needs_ties and not is_tied(after):
            return Reason.UNTIED
        took = {one.start for one in after}
        others = [one for one in self.occurrences if one.start not in took]
        if not like.is_detour or not self._is_supported(others):
            return after
        if len(self._steps) == 1 and is_last and self._steps[0].each is None:
            return after  # without this step, nothing would be left of the routine
        if with_option := self._as_option(after):
            return with_option
        is_usual = len(after) > _MOST * len(self.occurrences)
        return after if is_usual and not is_optional else Reason.VARIED

    def _as_option(self, after: Occurrences) -> Occurrences:
        """Make the last step one that the caller may leave out. Return nothing if it cannot be."""
        *steps, step = after[0].steps
        kind = after[0].trace.moves[-1][0].kind
        is_again = any(
            own and own[0].kind == kind and (earlier.when or step.each)
            for one in self.occurrences
            for earlier, own in zip(steps, one.trace.moves, strict=True)
        )
        if is_again or not (option := as_optional(step, steps)):
            return []
        took = {one.start for one in after}
        taken = {one: one.after(option) for one in self.occurrences if one.start in took}
        return [taken.get(one) or one.without(option) for one in self.occurrences]


def _blocks(occurrences: Occurrences, kind: str) -> Blocks:
    """Return each occurrence's next moves of a kind.

    They begin with the nearest, or with a lookup that nearly all made, wherever that stood.
    """
    near: dict[Occurrence, list[Move]] = {}
    for one in occurrences:
        reach = within_reach(one.trace.left, one.last) if one.steps else [one.start.first]
        if moves := [move for move in reach if move.kind == kind and move.may_be_step]:
            near[one] = moves
    calls = Counter(
        call for own in near.values() for call in dict.fromkeys(m.identity for m in own)
    )
    usual = next((call for call, times in calls.most_common(1) if times >= USUALLY * len(near)), ())
    blocks = {}
    for one, moves in near.items():
        same = (m for m in moves if m.identity == usual and m.is_detour and is_general(m))
        blocks[one] = run_of(next(same, moves[0]), one.trace)
    return blocks


def _sampled(blocks: Blocks) -> Blocks:
    """Choose a few blocks that could be loops, and then one of each conversation."""
    firsts = {one.start.turn.conversation: one for one in reversed(list(blocks))}
    spread = sorted(blocks, key=lambda one: firsts[one.start.turn.conversation] is not one)
    runs = [one for one in spread if len(blocks[one]) > 1][:_RUNS]
    chosen = list(dict.fromkeys([*runs, *spread]))[:_SAMPLE]
    return {one: blocks[one] for one in spread if one in chosen}


def _after(occurrences: Iterable[Occurrence], step: Step) -> list[Occurrence]:
    """Return the occurrences whose next moves the step gives, each after that step."""
    moved = (one.after(step) for one in occurrences)
    return [one for one in moved if one and one.trace.moves[-1]]


def _merit(after: Occurrences) -> tuple[int, int]:
    """Rank a step: by the moves that it gives, and then by how few inputs it needs."""
    moves = sum(len(one.trace.moves[-1]) for one in after)
    return moves, -min(len(one.trace.inputs) for one in after)


def _is_real(step: Step, after: Occurrences) -> bool:
    """Return whether the step gives any move. A loop must repeat, and a caller's list must vary."""
    if step.each is None or picks(step):
        return bool(after)
    if all(len(one.trace.moves[-1]) == 1 for one in after):
        return False
    kind = after[0].trace.moves[-1][0].kind
    lists = {frozenset(m.identity for m in one.start.turn_moves if m.kind == kind) for one in after}
    return len(lists) > 1 or len(after) == 1 or not list_input(step)


def _is_unrolled(step: Step, blocks: Blocks) -> bool:
    """Return whether it only repeats the step before for another item, which is a loop's work."""
    for one, own in blocks.items():
        before = one.trace.moves[-1] if one.steps else ()
        if before and before[-1].kind == own[0].kind:
            older = (source for source in references(step) if source.step < len(one.steps) - 1)
            is_by_position = any(isinstance(part, int) for source in older for part in source.path)
            return is_by_position or not set(input_names(step)) <= one.trace.inputs.keys()
    return False


def _settled(occurrences: Occurrences, need: int) -> Occurrences:
    """Return the occurrences that made several moves, or nothing if a step has too few.

    An optional step needs enough conversations with it. Where too few went without it, those few
    are dropped.
    """
    kept = [one for one in occurrences if len(one.trace.done) > 1]
    steps = range(len(kept[0].steps) if kept else 0)
    for index in steps:
        if conversations(one for one in kept if not one.trace.moves[index]) < need:
            kept = [one for one in kept if one.trace.moves[index]]
    takers = ([one for one in kept if one.trace.moves[index]] for index in steps)
    return kept if all(conversations(own) >= need for own in takers) else []
