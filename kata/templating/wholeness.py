"""Checks that the values which a step takes from results are whole, and like the examples'."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from ..events.results import FORMS, Gap, Lack, form_of, has_cut, has_mask, texts
from ..model.run import Action, Status, StopError
from ..model.spec import Each, Effect, Path, Reference, Select, Shape, View
from .describe import describe
from .following import UnresolvedError, reached
from .kinds import Scope, plain
from .rewrite import input_names, references

_LISTS_NAMES = re.compile(r"\bgit\b.*(?:--name-|--numstat|\bstatus\b|\bls-(?:files|tree)|\bgrep\b)")
_SHOWN_CHARS, _SHOWN_KEYS = 200, 5
_DECODING = ("terminal", "read_file", "search_files")
_QUOTED = re.compile(r'\A"|"\Z|\\[0-3][0-7]{2}')


def check_sources(index: int, scope: Scope, gaps: Mapping[int, Sequence[Gap]]) -> list[Gap]:
    """Raise StopError unless the step may be issued. Return what its own result will lack."""
    step, lacking = scope.spec.steps[index], []
    for source in references(step):
        for gap in (one for one in gaps.get(source.step, ()) if _needs(source, one, scope)):
            if gap.lack is Lack.PAGE and scope.spec.steps[source.step].first_page:
                continue
            if gap.lack is not Lack.PAGE or step.effect is not Effect.READ:
                raise _stop(f"{describe(source)} {gap.lack.value}, and step {index + 1} needs all")
            lacking = [Gap(Lack.PAGE)]
    for shape in step.shapes:
        if problem := _misfit(shape, scope):
            raise _stop(f"{describe(shape.of)} {problem}")
    return lacking


def check_values(actions: Iterable[Action], scope: Scope) -> None:
    """Raise StopError if a value from a result is masked, cut or otherwise not the real one."""
    flows = ((f.step, f.value) for action in actions for f in action.flows if f.step is not None)
    for source, value in flows:
        command = scope.spec.steps[source].args.get("command")
        for _, text in texts(value):
            if has_mask(text):
                raise _stop(f"a value from step {source + 1} holds Hermes's mask for a secret")
            if has_cut(text):
                raise _stop(f"a value from step {source + 1} was cut by Hermes")
            if "\ufffd" in text and scope.spec.steps[source].tool in _DECODING:
                raise _stop(f"a value from step {source + 1} is not UTF-8, so Hermes changed it")
            is_quoted = "\n" not in text and _QUOTED.search(text)
            if is_quoted and command and _LISTS_NAMES.search(plain(command)):
                raise _stop(
                    f"step {source + 1} gave a file's name in Git's quoting: {text[:_SHOWN_CHARS]}"
                )


def finds_nothing(index: int, scope: Scope) -> bool:
    """Say whether the step picks from a list in which the caller's input found nothing."""
    for source in references(scope.spec.steps[index]):
        picks = (at for at, part in enumerate(source.path) if isinstance(part, int | Select))
        if (at := next(picks, None)) is None:
            continue
        is_select, earlier = isinstance(source.path[at], Select), scope.spec.steps[source.step]
        if is_select or input_names(earlier):
            with suppress(UnresolvedError):
                path = (*source.path[:at], source.path[at] if is_select else Each())
                if not reached(scope.result(source.step), path, scope.inputs):
                    return True
    return False


def _stop(reason: str) -> StopError:
    return StopError(Status.UNEXPECTED, reason)


def _needs(source: Reference, gap: Gap, scope: Scope) -> bool:
    """Say whether what is missing could change the value. A list's first item is safe."""
    path = _picks(source.path)
    for key, part in zip(gap.at, path, strict=False):
        if isinstance(part, str | int) and part != key and not _is_from_end(part):
            return False
    if not (rest := path[len(gap.at) :]):
        return True
    pick = next((part for part in rest if not isinstance(part, str)), None)
    if pick is None:
        return gap.lack is not Lack.PAGE or _holds_list(source, scope)
    if isinstance(pick, int) and gap.lack is Lack.MIDDLE:
        return pick not in (0, -1)
    return isinstance(pick, Each) or _is_from_end(pick)


def _picks(path: Path) -> Path:
    """Return the path without the views that only read a text in another way."""
    return tuple(p for p in path if not isinstance(p, View) or p.name in ("first", "after"))


def _is_from_end(part: str | int | View | Each | Select) -> bool:
    return isinstance(part, int) and part < 0


def _holds_list(source: Reference, scope: Scope) -> bool:
    try:
        found = reached(scope.result(source.step), source.path, scope.inputs)
    except UnresolvedError:
        return False  # rendering will say so
    return any(form_of(value)[0] in ("array", "object") for value in found)


def _misfit(shape: Shape, scope: Scope) -> str | None:
    form, value = form_of(scope.resolve(shape.of))
    if not value and shape.filled:
        return "is empty, which it was in no example"
    if shape.form and form != shape.form:
        return f"is {FORMS[form]}, but was {FORMS[shape.form]} in every example"
    if lost := [key for key in shape.keys if form != "object" or key not in value]:
        return f"lacks {', '.join(lost[:_SHOWN_KEYS])}, which every example had"
    return None
