"""Hosts and folders that a value steers a step to, and that the owner has not seen."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from ..effects import Targets, targets
from ..model.spec import Effect
from .case import Case, Concern, Finding
from .origins import UNKNOWN, outline

_MARK = posixpath.dirname(UNKNOWN)
_PLACEHOLDER = re.compile(r"<(?:step \d|item)[^<>]*>")


def new_destinations(case: Case) -> Iterator[Finding]:
    reached = case.targets if case.exact else _known_before(case)
    # A read sends no mail: an address there is only looked up.
    known = (*case.step.hosts, *(reached.mail_domains if case.effect is Effect.READ else ()))
    hosts = [host for host in reached.hosts if host not in known]
    folders = [
        folder
        for folder in reached.folders
        if not any(_is_within(folder, recorded) for recorded in case.step.folders)
    ]
    if not case.action.flows or not (hosts or folders):
        return
    # What the step's constants spell out was approved with the step.
    template = targets(case.step.tool, outline(case.step))
    fixed, parents = _certain(template), _parents(template, case.step.folders)
    for host in hosts:
        if host not in fixed.hosts:
            yield Finding(Concern.NEW_HOST, f"no recorded example of this step contacted {host}")
    for folder in folders:
        if folder not in fixed.folders and not any(_is_within(folder, one) for one in parents):
            yield Finding(Concern.NEW_FOLDER, f"no recorded example of this step wrote in {folder}")


def _parents(template: Targets, recorded: tuple[str, ...]) -> set[str]:
    """`reports` for `reports/{name}`, if the examples each wrote in a folder of their own there."""
    fixed = (folder.partition(_MARK)[0] for folder in template.folders if _MARK in folder)
    shared = set(map(posixpath.dirname, fixed)) & set(map(posixpath.dirname, recorded))
    return shared - {"", "/", "~", ".."}


def _known_before(case: Case) -> Targets:
    args = {
        name: _PLACEHOLDER.sub(UNKNOWN, value) if isinstance(value, str) else value
        for name, value in case.action.args.items()
        if isinstance(value, str) or case.is_known(name)
    }
    return _certain(targets(case.action.tool, args))


def _certain(found: Targets) -> Targets:
    hosts = tuple(host for host in found.hosts if _MARK not in host)
    return replace(found, hosts=hosts, folders=tuple(f for f in found.folders if _MARK not in f))


def _is_within(folder: str, recorded: str) -> bool:
    folder, recorded = posixpath.normpath(folder), posixpath.normpath(recorded)
    if recorded == ".":
        return not folder.startswith(("/", "~", "$")) and folder.split("/")[0] != ".."
    rest = f"{folder}/".removeprefix(recorded.rstrip("/") + "/")
    return rest != f"{folder}/" and not rest.startswith("../")
