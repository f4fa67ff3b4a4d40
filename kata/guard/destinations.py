"""Hosts and folders that a value steers a step to, and that the owner has not seen."""

import posixpath
from collections.abc import Iterator

from ..effects import Targets, targets
from ..effects.files import normal
from ..effects.reach import folder_of
from ..model.spec import Effect
from .case import Case, Concern, Finding
from .code_files import code_files
from .disk import Disk, is_within
from .origins import MARK


def new_destinations(case: Case) -> Iterator[Finding]:
    if not case.action.flows:
        return
    reached = case.targets if case.exact else targets(case.action.tool, case.known_args)
    # What the step's constants spell out was approved with the step.
    template = targets(case.step.tool, case.template)
    # A read sends no mail: an address there is only looked up.
    looked_up = reached.mail_domains if case.effect is Effect.READ else ()
    for host in reached.hosts:
        if MARK not in host and host not in (*case.step.hosts, *template.hosts, *looked_up):
            yield Finding(Concern.NEW_HOST, f"no recorded example of this step contacted {host}")
    if reached.written:
        disk = Disk(case.surroundings.folder())
        yield from _new_folders(case, reached, template, disk)
        if case.effect is not Effect.READ:
            yield from code_files(case, reached, template, disk)


def _new_folders(case: Case, reached: Targets, template: Targets, disk: Disk) -> Iterator[Finding]:
    recorded = (*case.step.folders, *_parents(template, case.step.folders))
    allowed = {place for folder in recorded for place in disk.real(folder)}
    constant = {disk.apparent(path) for _, path in template.written}
    fixed = {place for folder in template.folders for place in disk.real(folder)}
    for how, path in reached.written:
        if not how.is_certain or MARK in path or disk.apparent(path) in constant:
            continue
        named = folder_of(how, normal(path))
        for place in sorted(disk.real(path)):
            folder = place if named == normal(path) else posixpath.dirname(place)
            if folder not in fixed and not any(is_within(folder, one) for one in allowed):
                shown = named if place == disk.apparent(path) else folder
                reason = f"no recorded example of this step wrote in {shown}"
                yield Finding(Concern.NEW_FOLDER, reason)


def _parents(template: Targets, recorded: tuple[str, ...]) -> set[str]:
    """`reports` for `reports/{name}`, if the examples each wrote in a folder of their own there."""
    fixed = (folder.partition(MARK)[0] for folder in template.folders if MARK in folder)
    shared = set(map(posixpath.dirname, fixed)) & set(map(posixpath.dirname, recorded))
    return shared - {"", "/", "~", ".."}
