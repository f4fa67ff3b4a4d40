"""A value never picks a file that another program obeys, whatever folder the kata has."""

import os
import re
from collections.abc import Iterator
from posixpath import dirname

from ..effects import Targets
from ..effects.files import How, last_folder, normal, placed_command
from ..effects.paths import CODE, whole
from ..model.spec import Effect
from .case import Case, Concern, Finding
from .disk import Disk, is_in_git_folder, is_within
from .origins import MARK


def code_folder(case: Case) -> Iterator[Finding]:
    """A shell stays where a step leaves it, so a `cd` picks the files that later steps write."""
    later = case.spec.steps[case.action.step + 1 :]
    if case.action.flows and any(step.effect is not Effect.READ for step in later):
        placed = (placed_command(case.step.tool, a) for a in (case.known_args, case.template))
        ends = [Targets(written=((How.GIVEN, last_folder(*one)),)) for one in placed if one]
        if len(ends) == 2:
            yield from code_files(case, ends[0], ends[1], Disk(case.surroundings.folder()))


def code_files(case: Case, reached: Targets, template: Targets, disk: Disk) -> Iterator[Finding]:
    obeyed = _Obeyed(case, disk)
    constant = {disk.apparent(path) for _, path in template.written}
    # `cp a b` makes `b/a` only if `b` is a folder.
    edited = (path for how, path in reached.written if how is How.EDIT)
    files = {disk.apparent(path) for path in edited if not disk.is_folder(path)}
    # A script that was approved with `~/.hermes/logs/{name}` may be given any name there.
    fixed = (dirname(path.partition(MARK)[0]) for _, path in template.written if MARK in path)
    shown = [folder for folder in map(disk.apparent, fixed) if folder in obeyed]
    for how, path in reached.written:
        apparent = disk.apparent(path)
        if MARK in path or (how is How.MAYBE and dirname(apparent) in files):
            continue
        if how is How.GIVEN and any(is_within(apparent, folder) for folder in shown):
            continue
        behind = sorted(place for place in disk.real(path) if place in obeyed)
        if apparent in obeyed:
            if apparent not in constant:
                yield _finding(how, normal(path))
        elif behind and (how is not How.GIVEN or apparent not in constant):
            # Even for a constant that is written: the owner saw the path, but not where it leads.
            yield _finding(how, f"{behind[0]} (by way of {normal(path)})")


def _finding(how: How, what: str) -> Finding:
    verb = "would" if how.is_certain else "could"
    return Finding(Concern.CODE_FILE, f"a value {verb} change {what}, which other programs obey")


class _Obeyed:
    """The listed files, programs on the PATH, git's folders, the profile, hidden names at home."""

    def __init__(self, case: Case, disk: Disk) -> None:
        self._homes = {disk.apparent("~"), *disk.real("~")}
        # People keep their settings in a repository, and link to them from where they are read.
        links = [link for folder in ("~", "~/.config") for link in disk.links_in(folder)]
        roots = [case.surroundings.profile, "$HERMES_HOME", *filter(CODE.covers, links)]
        self._roots = {p.lower() for root in roots for p in (disk.apparent(root), *disk.real(root))}
        programs = filter(os.path.isabs, os.get_exec_path())
        self._programs = {place for folder in programs for place in disk.real(folder)}
        recorded = (place for folder in case.step.folders for place in disk.real(folder))
        self._familiar = {None, *map(self._hidden, recorded)}

    def __contains__(self, place: str) -> bool:
        return (
            CODE.covers(place)
            or CODE.covers(self._from_home(place))
            or any(is_within(place.lower(), root) for root in self._roots)
            or dirname(place) in self._programs
            or is_in_git_folder(place)
            or self._hidden(place) not in self._familiar
        )

    def _from_home(self, place: str) -> str:
        inside = (place[len(home) :] for home in self._homes if is_within(place, home))
        return next(("~/" + rest.lstrip("/") for rest in inside), whole(place))

    def _hidden(self, place: str) -> str | None:
        found = re.match(r"~/(\.[^/]+)", self._from_home(place))
        return found[1] if found else None
