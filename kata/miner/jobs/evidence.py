"""Whether a kata may answer a tick: only where the model did nothing more with such results."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from ...events.prompts import SILENT, is_silent
from ...events.results import has_cut, read_result
from ...model.duty import Duty
from ...model.run import Run, StepRun
from ...model.spec import Effect, Spec
from ...redaction.capture import CUT, TEXT_CHARS, digest, kept_text
from . import moments, replies
from .patterns import Pattern, lines_of, numbers_in, pattern_of
from .ranges import Ranges
from .replies import MIN_SIGHTS

OFTEN = 1 / 3  # a model that is told to keep silent still says "nothing new" in many ticks
SCRIPT_FAILED = "## Script Error"
_RECENT = 300  # ticks whose numbers make a range


class Why(StrEnum):
    """Why the model gets a tick."""

    ALWAYS_ASKS = "always_asks"
    FAILED = "failed"
    IN_PART = "in_part"
    WAKE_TEXT = "wake_text"
    DOUBTED = "doubted"
    UNCOVERED = "uncovered"
    NEW = "new"
    ACTED = "acted"
    LOOKED = "looked"
    NEWS = "news"
    WRITTEN = "written"
    RARE_REPLY = "rare_reply"
    CLOCK = "clock"
    SPOT_CHECK = "spot_check"
    UNRECORDED = "unrecorded"
    CHANGED = "changed"


class Sight(NamedTuple):
    """Results that the model met, and what it made of them."""

    moment: datetime
    pattern: Pattern
    reply: str
    acted: bool
    looked: bool  # further, at something that the plan does not


@dataclass(frozen=True, slots=True)
class Answer:
    """What is to be done with results of some kind: `reply`, or else wake the model."""

    why: Why | None = None
    reply: str | None = None
    sights: int = 0  # of the kind
    is_always_silent: bool = False
    ranges: Ranges | None = None
    key: str = ""  # what a doubt about these results would cover


def results_of(steps: Iterable[StepRun]) -> list[list[str]]:
    """Each step's, as they would be recorded: a mask in one place must be one in the other."""
    by_step: dict[int, list[str]] = defaultdict(list)
    for line in steps:
        by_step[line.step] += [kept_text(line.reply.text)] if line.attempts else []
    return list(by_step.values())


def fault_in(run: Run, given: str) -> Why | None:
    """Why these results are never of a quiet kind."""
    if not run.succeeded or SCRIPT_FAILED in given:
        return Why.FAILED
    issued = [line for line in run.steps if line.attempts]
    read = (read_result(line.tool, line.args or {}, line.reply.text) for line in issued)
    texts = [given, *(line.reply.text for line in issued)]
    is_cut = has_cut(given) or any(len(text) > TEXT_CHARS or text.endswith(CUT) for text in texts)
    is_whole = not is_cut and all(result.is_whole for result in read)
    return None if is_whole and not any(line.reply.flags for line in issued) else Why.IN_PART


def _holds(run: Run, given: str, wanted: Iterable[str]) -> bool:
    """Whether a result has one of these texts, in any case, spacing or quoting."""

    def plain(text: str) -> str:
        return re.sub("(?<=[:,]) ", "", " ".join(text.casefold().replace('"', "").split()))

    said = [given]
    for line in (line for line in run.steps if line.attempts):
        said += [read_result(line.tool, {}, line.reply.text).said, *lines_of(line.reply.text)]
    whole = plain("\n".join(said))
    return any(plain(text) in whole for text in wanted)


class Evidence:
    """All that the model made of one plan's results. Kata's own answers add nothing to it."""

    def __init__(
        self, words: str, duty: Duty, sights: Iterable[Sight], doubts: Iterable[str] = ()
    ) -> None:
        self.duty, self.doubts = duty, set(doubts)
        self.named, self._limits = moments.named_in(words), numbers_in(words)
        self.moments: list[datetime] = []
        self.kinds: dict[str, list[Sight]] = defaultdict(list)
        self._parts: dict[int, Counter[str]] = defaultdict(Counter)
        self.any = digest(duty.wake_on)  # stands for all results, where the owner's texts decide
        self._silent = 0
        self._answers: dict[str, tuple[int, Answer]] = {}
        for sight in sights:
            self.add(sight)

    def add(self, sight: Sight) -> None:
        self.moments.append(sight.moment)
        self.kinds[sight.pattern.lines].append(sight)
        self._silent += is_silent(sight.reply)
        for index, part in enumerate(sight.pattern.parts):
            self._parts[index][part] += 1

    def judge(self, run: Run, given: str, now: datetime) -> Answer:
        """The answer to a tick whose steps ended so."""
        if why := fault_in(run, given) or (Why.ALWAYS_ASKS if self.duty.always_ask else None):
            return Answer(why)
        if self.duty.wake_on:
            if _holds(run, given, self.duty.wake_on):
                return Answer(Why.WAKE_TEXT)
            return Answer(Why.DOUBTED) if self.any in self.doubts else self.blanket()
        pattern = pattern_of(given, results_of(run.steps), now)
        if pattern.lines in self.doubts:
            return Answer(Why.DOUBTED)
        found = self.of_kind(pattern.lines)
        if found.ranges and not found.ranges.hold(pattern.slots):
            return Answer(Why.NEW)
        if not found.why and moments.uncovered(self.named, self.moments, now):
            return Answer(Why.UNCOVERED)
        return found

    @staticmethod
    def is_spot_check(answerable: int, every: int) -> bool:
        """`answerable` counts the ticks that a kata could answer, this one included."""
        return every > 0 and answerable % every == 0

    def halts(
        self, spec: Spec, done: Sequence[StepRun], step: int, given: str, now: datetime
    ) -> bool:
        """Whether an action is next, after a result that seldom changes and is now new."""
        if spec.steps[step].effect is Effect.READ or not (step or given):
            return False
        if not self.moments or SCRIPT_FAILED in given:
            return True
        so_far = pattern_of(given, results_of(line for line in done if line.step < step), now)
        for at, part in enumerate(so_far.parts):
            unique = sum(times == 1 for times in self._parts[at].values())
            if part not in self._parts[at] and unique <= OFTEN * len(self.moments):
                return True
        alike = (own for lines, own in self.kinds.items() if lines.startswith(so_far.lines))
        seen = [s.pattern.slots[: len(so_far.slots)] for own in alike for s in own[-_RECENT:]]
        return bool(seen) and not self.duty.wake_on and not Ranges(seen).hold(so_far.slots)

    def blanket(self) -> Answer:
        """The answer where the owner has said when to wake the model."""
        said = [s.reply for sights in self.kinds.values() for s in sights if not s.acted]
        usual = None if self._silent >= OFTEN * len(said) else replies.stock(said[-_RECENT:])
        return Answer(None, self.duty.reply or usual or SILENT, len(said), key=self.any)

    def of_kind(self, lines: str) -> Answer:
        sights = self.kinds.get(lines, [])
        count, known = self._answers.get(lines, (-1, Answer()))
        # Waking the model is always safe, so a long-standing refusal is seldom weighed again.
        if count != len(sights) and not (known.why and 1.02 * count > len(sights)):
            self._answers[lines] = len(sights), (known := self._weighed(sights))
        return known

    def _weighed(self, sights: Sequence[Sight]) -> Answer:
        calm = [sight for sight in sights if not sight.acted]
        for reply, usual in self._candidates(calm):
            ranges = Ranges([sight.pattern.slots for sight in usual[-_RECENT:]])
            own = set(map(id, usual))
            alike = [s for s in sights if id(s) in own or ranges.hold(s.pattern.slots)]
            if reply == SILENT and len(usual) < OFTEN * len(alike):
                continue
            others = [sight.pattern.slots for sight in sights if id(sight) not in own]
            ranges = Ranges([s.pattern.slots for s in usual[-_RECENT:]], others, self._limits)
            why = self._objection(alike, reply)
            is_always_silent = reply == SILENT and len(usual) == len(alike)
            answer = None if why else self.duty.reply or reply
            return Answer(why, answer, len(alike), is_always_silent, ranges, usual[0].pattern.lines)
        why = Why.WRITTEN if len(calm) >= MIN_SIGHTS else Why.NEW
        return Answer(
            Why.ACTED if len(sights) - len(calm) >= MIN_SIGHTS else why, None, len(sights)
        )

    def _candidates(self, calm: Sequence[Sight]) -> Iterator[tuple[str | None, Sequence[Sight]]]:
        """Replies that might answer, each with the ticks that got it. The owner's comes last."""
        if len(silent := [sight for sight in calm if is_silent(sight.reply)]) >= MIN_SIGHTS:
            yield SILENT, silent
        if reply := replies.stock([sight.reply for sight in calm]):
            yield reply, [sight for sight in calm if sight.reply == reply]
        if self.duty.reply and (usual := replies.usual([sight.reply for sight in calm])):
            yield None, [sight for sight in calm if sight.reply in usual]

    def _objection(self, alike: Sequence[Sight], reply: str | None) -> Why | None:
        said = [(sight.moment, sight.reply) for sight in alike]
        if any(sight.acted for sight in alike):
            return Why.ACTED
        if len(alike) < MIN_SIGHTS:
            return Why.NEW
        if sum(not sight.looked for sight in alike) < max(MIN_SIGHTS, OFTEN * len(alike)):
            return Why.LOOKED
        if reply != SILENT and self._is_news(alike, reply):
            return Why.NEWS
        if reply and replies.follow_the_clock(said, self.named):
            return Why.CLOCK
        return Why.RARE_REPLY if reply and replies.has_rare(said, self.named) else None

    def _is_news(self, alike: Sequence[Sight], reply: str | None) -> bool:
        """Whether the model always spoke here, and is silent or says otherwise in a usual tick."""
        if any(is_silent(sight.reply) for sight in alike):
            return False
        commonest = max(self.kinds.values(), key=len)
        is_usual = commonest[0].pattern.lines == alike[0].pattern.lines or any(
            sight.reply == reply for sight in commonest
        )
        return self._silent > 0 or not is_usual

    def learn(self, sight: Sight, answer: Answer) -> None:
        """Add a tick that the model handled, where the kata would have given `answer`."""
        if self.is_wrong(answer, sight):
            self.doubts.add(answer.key)
        self.add(sight)

    def is_wrong(self, answer: Answer, sight: Sight) -> bool:
        """Whether the model acted, or spoke where it had always been silent."""
        if answer.reply is None or sight.acted or is_silent(sight.reply):
            return answer.reply is not None and sight.acted
        return self._is_mute() if self.duty.wake_on else answer.is_always_silent

    def _is_mute(self) -> bool:
        """Whether the job is mostly silent, and the model never chatted where it could be."""
        said = ({is_silent(sight.reply) for sight in sights} for sights in self.kinds.values())
        return 2 * self._silent >= len(self.moments) and all(len(ways) == 1 for ways in said)
