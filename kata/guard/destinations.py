"""Finds where a value steers a step: to a new host, to a new folder, or to a file that is code."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from posixpath import dirname

from ..effects import Targets, targets
from ..effects.files import CODE, How, last_folder, normal, placed_command, portable, whole
from ..effects.reach import folder_of
from ..model.spec import Effect
from .origins import MARK
from .pending import GuardFinding, PendingStep


class Disk:
    """Resolves paths from one folder, and returns them absolute, in the `portable` spelling."""

    def __init__(self, folder: str) -> None:
        self._folder = os.path.realpath(_native(folder))

    def apparent(self, path: str) -> str:
        """Return where the path seems to lead, with no link followed."""
        return portable(normal(_native(path), self._folder))

    def real(self, path: str) -> set[str]:
        """Return where it leads with links followed, both before and after `..` is resolved."""
        if path.startswith(("$", "`")):
            return {normal(path)}
        readings = (os.path.join(self._folder, _native(path)), normal(_native(path), self._folder))
        found = (os.path.realpath(one) if os.path.isabs(one) else one for one in readings)
        return {portable(one.replace(os.sep, "/")) for one in found}

    def exists(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self._folder, _native(path)))

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(os.path.join(self._folder, _native(path)))

    def links_in(self, folder: str) -> list[str]:
        with suppress(OSError), os.scandir(_native(folder)) as entries:
            return [f"{folder}/{entry.name}" for entry in entries if entry.is_symlink()]
        return []

    def has_branch(self, folder: str, name: str) -> bool:
        """Say whether the repository round the folder plainly has this local branch."""
        start = Path(self._folder, _native(folder)).resolve()
        with suppress(OSError, StopIteration):
            git = next(up / ".git" for up in (start, *start.parents) if (up / ".git").exists())
            if ".." not in name and os.path.isfile(f"{git}/refs/heads/{name}"):
                return True
            return os.fsencode(f" refs/heads/{name}\n") in (git / "packed-refs").read_bytes()
        return False


def is_in_git_folder(path: str) -> bool:
    """Say whether a path lies in git's own files, whose folder may have any name."""
    folders = Path(path).parents if os.path.isabs(path) else ()
    return any(os.path.isfile(up / "HEAD") and os.path.isdir(up / "objects") for up in folders)


def is_within(path: str, folder: str) -> bool:
    rest = f"{path}/".removeprefix(folder.rstrip("/") + "/")
    return rest != f"{path}/" and not rest.startswith("../")


def _native(path: str) -> str:
    return os.path.expanduser(portable(path) if os.name == "nt" else path)


def new_destinations(pending: PendingStep) -> Iterator[GuardFinding]:
    """Find the hosts, folders and files that a value leads to, and that the owner has not seen."""
    if not pending.action.flows:
        return
    reached = pending.targets if pending.exact else targets(pending.action.tool, pending.known_args)
    # What the step's constants spell out was approved with the step.
    template = targets(pending.step.tool, pending.template)
    # A read sends no mail: an address there is only looked up.
    looked_up = reached.mail_domains if pending.effect is Effect.READ else ()
    for host in reached.hosts:
        if MARK not in host and host not in (*pending.step.hosts, *template.hosts, *looked_up):
            yield GuardFinding("new_host", f"no recorded example of this step contacted {host}")
    if reached.written:
        disk = Disk(pending.surroundings.folder())
        yield from _new_folders(pending, reached, template, disk)
        if pending.effect is not Effect.READ:
            yield from _code_files(pending, reached, template, disk)


def _new_folders(
    pending: PendingStep, reached: Targets, template: Targets, disk: Disk
) -> Iterator[GuardFinding]:
    recorded = (*pending.step.folders, *_parents(template, pending.step.folders))
    allowed = {place for folder in recorded for place in disk.real(folder)}
    constant = {disk.apparent(path) for _, path in template.written}
    fixed = {place for folder in template.folders for place in disk.real(folder)}
    for how, path in reached.written:
        if not how.is_certain or MARK in path or disk.apparent(path) in constant:
            continue
        named = folder_of(how, normal(path))
        for place in sorted(disk.real(path)):
            folder = place if named == normal(path) else dirname(place)
            if folder not in fixed and not any(is_within(folder, one) for one in allowed):
                shown = named if place == disk.apparent(path) else folder
                reason = f"no recorded example of this step wrote in {shown}"
                yield GuardFinding("new_folder", reason)


def _parents(template: Targets, recorded: tuple[str, ...]) -> set[str]:
    """Return `reports` for `reports/{name}`, if each example wrote in a folder of its own there."""
    fixed = (folder.partition(MARK)[0] for folder in template.folders if MARK in folder)
    shared = set(map(dirname, fixed)) & set(map(dirname, recorded))
    return shared - {"", "/", "~", ".."}


def code_folder(pending: PendingStep) -> Iterator[GuardFinding]:
    """Find a `cd` into a folder of code. The shell stays there, so later steps write in it."""
    later = pending.spec.steps[pending.action.step + 1 :]
    if pending.action.flows and any(step.effect is not Effect.READ for step in later):
        tool = pending.step.tool
        filled, blank = (
            placed_command(tool, pending.known_args),
            placed_command(tool, pending.template),
        )
        if filled and blank:
            reached = Targets(written=((How.GIVEN, last_folder(*filled)),))
            template = Targets(written=((How.GIVEN, last_folder(*blank)),))
            yield from _code_files(pending, reached, template, Disk(pending.surroundings.folder()))


def _code_files(
    pending: PendingStep, reached: Targets, template: Targets, disk: Disk
) -> Iterator[GuardFinding]:
    """Find a value that picks a file which another program obeys, whatever the kata's folder."""
    obeyed = _CodePlaces(pending, disk)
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
                yield _code_finding(how, normal(path))
        elif behind and (how is not How.GIVEN or apparent not in constant):
            # Even for a constant that is written: the owner saw the path, but not where it leads.
            yield _code_finding(how, f"{behind[0]} (by way of {normal(path)})")


def _code_finding(how: How, what: str) -> GuardFinding:
    verb = "would" if how.is_certain else "could"
    return GuardFinding("code_file", f"a value {verb} change {what}, which other programs obey")


class _CodePlaces:
    """Holds the listed files, the PATH, git's folders, the profile and hidden names at home."""

    def __init__(self, pending: PendingStep, disk: Disk) -> None:
        self._homes = {disk.apparent("~"), *disk.real("~")}
        # People keep their settings in a repository, and link to them from where they are read.
        links = [link for folder in ("~", "~/.config") for link in disk.links_in(folder)]
        roots = [pending.surroundings.profile, "$HERMES_HOME", *filter(CODE.covers, links)]
        self._roots = {p.lower() for root in roots for p in (disk.apparent(root), *disk.real(root))}
        programs = filter(os.path.isabs, os.get_exec_path())
        self._programs = {place for folder in programs for place in disk.real(folder)}
        recorded = (place for folder in pending.step.folders for place in disk.real(folder))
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
