"""From an outline to a template: align a sample of its matches, and infer each step once."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from ..events.moves import Move, within_reach
from ..model.spec import Rules, Step
from ..templating.inference.cases import Occurrence
from ..templating.inference.slots import InferenceContext
from ..templating.inference.sources import USUALLY
from ..templating.inference.steps import Blocks, templates
from ..templating.matching import run_of
from ..templating.rewrite import as_optional, input_names, list_input, picks, references
from .findings import Objection, Reason
from .history import History, TurnSymbols, is_general
from .objections import fixed_inputs, is_tied, shares_data
from .ranking import MoveSpan, span_of
from .search import Outline, SequenceMatch

READ = 16  # matches that are loaded and aligned; the rest are taken to be like them
SAMPLE = 7  # of those, the ones that a step's template is inferred from
_RUNS = 4  # of those, how many should have several moves, so that a loop can show
_FEWEST = 2  # occurrences that can suggest a template
_TAKERS = 5  # matches that are loaded for each optional step, however old they are
_MOST = 0.5  # of the occurrences; a lookup that fits no more is left out, and they all go on
_ENOUGH = 0.9  # of the moves; after a template that gives so many, no other is tried
Occurrences = Sequence[Occurrence]
# By the steps before a move, its turn and its position: its template, or why it is no step.
Learned = dict[tuple[int, str, int], Step | Reason]


@dataclass(frozen=True, slots=True)
class Routine:
    """A template, with the loaded matches that it gives."""

    outline: Outline  # the steps that the template has, and the matches that it may give
    fitted: Mapping[SequenceMatch, Occurrence]
    share: float  # of the loaded matches that looked like these, how many it gave
    leftovers: Outline  # the matches that it does not give
    study: InferenceContext
    is_own: bool = False  # no other match had a part in its template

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
        """Return what it would replace, less what is `saved` already."""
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


class Inference:
    """Infers outlines' templates. What it learns of a step serves every outline that shares it."""

    def __init__(self, history: History, rules: Rules, *, needs_ties: bool = True) -> None:
        self._history, self._rules, self._needs_ties = history, rules, needs_ties
        self._learned: Learned = {}

    def routine(self, outline: Outline) -> Routine | Objection:
        """Return the outline's template as far as it has one, or why it has no second move.

        A lookup that no template gives is left out, and an action that none gives ends it.
        """
        read = _to_read(outline)
        starts = {own[m.first]: m for m in read if (own := self._history.starts(m.line))}
        study = InferenceContext(
            self._rules.min_support, self._history.varied(m.line for m in read)
        )
        growth = _Growth([start.case() for start in starts], study, self._learned, self._needs_ties)
        kept: list[int] = []
        for index in range(outline.size):
            moves = (s.stretch[m.steps[index][0]] for s, m in starts.items() if m.steps[index])
            if (like := next(moves, None)) is None:
                continue
            growth.is_last = index == outline.size - 1
            is_optional = index >= outline.size - outline.options
            if growth.size < self._rules.max_steps and growth.add(like, is_optional):
                kept.append(index)
                while growth.size < self._rules.max_steps and growth.repeat(like):
                    pass
            elif kept and like.kind == growth.last_kind:
                kept.append(index)  # the step before has taken these moves too
            elif not kept or not like.is_detour:
                break
        if not (settled := _settled(growth.occurrences, study.need)):
            return growth.objection or Objection(Reason.VARIED)
        fitted = {starts[one.start]: one for one in settled}
        routine = _routine(outline, kept, set(read), fitted, study)
        return replace(routine, is_own=len(fitted) == len(read) and not growth.has_borrowed)

    def refined(self, routine: Routine) -> Routine:
        """Infer a small routine again from its own matches alone, since others may have bent it."""
        if routine.is_own or len(routine.outline.matches) > SAMPLE:
            return routine
        again = Inference(self._history, self._rules).routine(routine.outline)
        if isinstance(again, Objection) or _moves(again) < _moves(routine):
            return routine
        return replace(again, leftovers=routine.leftovers)


def _moves(routine: Routine) -> int:
    return sum(len(one.trace.done) for one in routine.occurrences)


def _routine(
    outline: Outline,
    kept: Sequence[int],
    read: Set[SequenceMatch],
    fitted: Mapping[SequenceMatch, Occurrence],
    study: InferenceContext,
) -> Routine:
    """Cut the outline to the steps that were kept, and part its matches by whether they fit.

    A match that was not loaded is taken to fit if it makes the calls that all fitted ones made.
    """
    required = [index for index in kept if index < outline.size - outline.options]
    calls = {index: {match.call(index) for match in fitted} for index in required}
    fixed = {index: own for index, own in calls.items() if len(own) == 1}
    alike = {m for m in outline.matches if all(m.call(i) in own for i, own in fixed.items())}
    cut = {
        match: SequenceMatch(match.line, tuple(match.steps[index] for index in kept))
        for match in outline.matches
        if match in fitted or (match in alike and match not in read)
    }
    own = replace(outline, matches=list(cut.values()), options=len(kept) - len(required))
    if outline.least_step - 1 not in kept:
        own = replace(own, least_share=1)
    leftovers = replace(outline, matches=[m for m in outline.matches if m not in cut])
    share = len(fitted) / len(alike & read)
    return Routine(own, {cut[m]: one for m, one in fitted.items()}, share, leftovers, study)


def _to_read(outline: Outline) -> list[SequenceMatch]:
    """Return the newest matches, one of each conversation first, and some of each option."""
    chosen = set(_spread(outline.matches)[:READ])
    for index in range(outline.size - outline.options, outline.size):
        chosen.update(_spread(m for m in outline.matches if m.steps[index])[:_TAKERS])
    return [match for match in outline.matches if match in chosen]


def _spread(matches: Iterable[SequenceMatch]) -> list[SequenceMatch]:
    seen: Counter[str] = Counter()
    ranks = {}
    for match in matches:
        ranks[match] = seen[match.line.conversation]
        seen[match.line.conversation] += 1
    return sorted(ranks, key=ranks.__getitem__)


class _Growth:
    """Occurrences that one template gives so far. `objection` says why a step was first refused."""

    def __init__(
        self, occurrences: Occurrences, study: InferenceContext, learned: Learned, needs_ties: bool
    ) -> None:
        self._learned = learned
        self.occurrences, self.study, self._needs_ties = occurrences, study, needs_ties
        self.size, self.last_kind = 0, ""
        self.is_last = False  # the outline has no step after the one that is being added
        self.has_borrowed = False  # a template that was inferred for another outline
        self.objection: Objection | None = None

    def add(self, like: Move, is_optional: bool) -> bool:
        """Add a step for the next moves of this kind, and return whether there is one."""
        blocks = _blocks(self.occurrences, like.kind)
        if conversations(blocks) < self.study.need:
            outcome: Occurrences | Reason = Reason.VARIED
        else:
            outcome = self._step(blocks, like, is_optional)
        if isinstance(outcome, Reason):
            self.objection = self.objection or Objection(outcome, self.size + 1)
            return False
        self.occurrences, self.last_kind = outcome, like.kind
        self.size += 1
        return True

    def repeat(self, like: Move) -> bool:
        """Add a step for the moves of this kind that the last step left, if most have one."""
        left = _blocks(self.occurrences, like.kind)
        return len(left) > _MOST * len(self.occurrences) and self.add(like, is_optional=False)

    def _step(self, blocks: Blocks, like: Move, is_optional: bool) -> Occurrences | Reason:
        """Take the blocks as a step, by what was learned of these moves or else by inference."""
        before = hash((repr(self.occurrences[0].steps), is_optional))
        keys = {one.start: (before, one.start.turn.id, own[0].at) for one, own in blocks.items()}
        sample = _sampled(blocks)
        learned = [self._learned.get(keys[one.start]) for one in sample]
        refusals = [one for one in learned if isinstance(one, Reason)]
        if len(refusals) >= USUALLY * len(sample):
            return refusals[0]
        known = next((one for one in learned if isinstance(one, Step)), None)
        after = _after(sample, known) if known else []
        if len(after) < USUALLY * len(sample) or not self._still_varies(after):
            after = self._best(sample, is_optional, is_part=len(sample) < len(blocks))
        else:
            self.has_borrowed = True
        if after:
            after += _after((one for one in blocks if one not in sample), after[0].steps[-1])
            order = list(keys)
            after.sort(key=lambda one: order.index(one.start))
        outcome = self._judged(after, like, is_optional)
        if isinstance(outcome, Reason):
            self._learned |= {keys[one.start]: outcome for one in sample}
        else:
            self._learned |= {keys[one.start]: one.steps[-1] for one in after}
        return outcome

    def _judged(self, after: Occurrences, like: Move, is_optional: bool) -> Occurrences | Reason:
        """Return the occurrences that go on, or why the step is refused."""
        if conversations(after) < self.study.need:
            return Reason.UNKNOWABLE
        if not self.size:
            return after
        if self._needs_ties and not is_tied(after):
            return Reason.UNTIED
        took = {one.start for one in after}
        others = [one for one in self.occurrences if one.start not in took]
        if not like.is_detour or conversations(others) < self.study.need:
            return after
        if self.size == 1 and self.is_last and after[0].steps[0].each is None:
            return after  # without this step, nothing would be left of the routine
        if with_option := self._as_option(after):
            return with_option
        is_usual = len(after) > _MOST * len(self.occurrences)
        return after if is_usual and not is_optional else Reason.VARIED

    def _still_varies(self, after: Occurrences) -> bool:
        """Return whether a template from others asks for no input that these keep fixed."""
        is_new = fixed_inputs(after) - self.occurrences[0].trace.inputs.keys()
        return _is_real(after[0].steps[-1], after) and not is_new

    def _best(self, sample: Blocks, is_optional: bool, *, is_part: bool) -> list[Occurrence]:
        """Infer the template that gives most moves with fewest inputs, and apply it."""
        rivals = []
        # An option may serve a minority, of which a part of the blocks holds only a few.
        study = replace(self.study, need=_FEWEST) if is_optional and is_part else self.study
        for step in templates(sample, study):
            if _is_unrolled(step, sample):
                continue
            if is_optional and not as_optional(step, self.occurrences[0].steps):
                continue
            if _is_real(step, after := _after(sample, step)):
                rivals.append(after)
                if _merit(after)[0] >= _ENOUGH * sum(map(len, sample.values())):
                    break
        return max(rivals, key=_merit, default=[])

    def _as_option(self, after: Occurrences) -> Occurrences:
        """Make the last step one that the caller may leave out, if it is about the same thing."""
        *steps, step = after[0].steps
        option, move = as_optional(step, steps), after[0].trace.moves[-1][0]
        is_one_of_many = move.event.command is None and any(map(self.study.varied.get, step.args))
        is_again = any(
            own and own[0].kind == move.kind and (earlier.when or step.each)
            for one in self.occurrences
            for earlier, own in zip(steps, one.trace.moves, strict=True)
        )
        if not option or is_again or (is_one_of_many and not shares_data(after)):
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
    chosen = list(dict.fromkeys([*runs, *spread]))[:SAMPLE]
    return {one: blocks[one] for one in spread if one in chosen}


def _after(occurrences: Iterable[Occurrence], step: Step) -> list[Occurrence]:
    moved = (one.after(step) for one in occurrences)
    return [one for one in moved if one and one.trace.moves[-1]]


def _merit(after: Occurrences) -> tuple[int, int]:
    moves = sum(len(one.trace.moves[-1]) for one in after)
    return moves, -min(len(one.trace.inputs) for one in after)


def _is_real(step: Step, after: Occurrences) -> bool:
    """Return whether the step gives any move. A loop must repeat, and a caller's list must vary."""
    if step.each is None:
        return bool(after)
    if picks(step):
        return bool(after)
    if all(len(one.trace.moves[-1]) == 1 for one in after):
        return False
    kind = after[0].trace.moves[-1][0].kind
    lists = {frozenset(m.identity for m in one.start.stretch if m.kind == kind) for one in after}
    return len(lists) > 1 or len(after) == 1 or not list_input(step)


def _is_unrolled(step: Step, blocks: Blocks) -> bool:
    """Return whether a repeat of the step before is only that step again, for another item."""
    repeats = (o for o, own in blocks.items() if o.steps and _last_kind(o) == own[0].kind)
    if (one := next(repeats, None)) is None:
        return False
    if any(name not in one.trace.inputs for name in input_names(step)):
        return True
    older = (source for source in references(step) if source.step < len(one.steps) - 1)
    return any(isinstance(part, int) for source in older for part in source.path)


def _last_kind(one: Occurrence) -> str | None:
    return one.trace.moves[-1][-1].kind if one.trace.moves[-1] else None


def _settled(occurrences: Occurrences, need: int) -> Occurrences:
    """Keep those that did several things. An option needs enough of them with it, and without."""
    kept = [one for one in occurrences if len(one.trace.done) > 1]
    steps = range(len(kept[0].steps) if kept else 0)
    for index in steps:
        if conversations(one for one in kept if not one.trace.moves[index]) < need:
            kept = [one for one in kept if one.trace.moves[index]]
    takers = ([one for one in kept if one.trace.moves[index]] for index in steps)
    return kept if all(conversations(own) >= need for own in takers) else []
