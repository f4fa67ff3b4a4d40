"""Writes and reads kata files: one kata as JSON, with no secret, recorded result or effect.

A file holds a sign such as `~` in place of its author's home folder, and gets its reader's.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ...guard.scan import scan
from ...importers import json_records
from ...model.errors import ConflictError, InvalidError
from ...model.history import Json
from ...model.spec import Spec
from ...model.text import one_line, printable
from ...redaction.redact import has_secret, is_masked
from ...shell.quoting import quoted_after
from ...store import katas
from ...store.katas import Evidence, State
from ...templating.codec import spec_from_json, spec_to_json
from ..profile import Profile
from . import job_edits, versions
from .versions import find, version_of

FORMAT_KEY, FORMAT = "kata_format", 3
_HOME_KEY = "home"  # the field that names the sign for the home folder
_TILDE = "~"
_FORMAT_CHARS = 8  # of a format's number; a longer text is no number of Kata's


def exported(profile: Profile, reference: str, number: int | None = None) -> Json:
    """Return a version as a kata file to share. A kata that held a secret is refused."""
    with profile.store.read() as db:
        kata = find(db, reference)
        spec = version_of(db, kata, number or kata.shown).spec
    # A job's usual results are masked as history is, and a mask in them needs no mending.
    own = document_of(
        replace(spec, job_rule=spec.job_rule and replace(spec.job_rule, usual=None, answer=None))
    )
    if has_secret(own) or is_masked(own):
        raise ConflictError(
            f"A step of {kata.name} held a secret. Put a variable in its place first.",
            hint=f"`edit {kata.id} --secret NAME` does that.",
        )
    return _without_home(document_of(spec))


def document_of(spec: Spec) -> Json:
    """Return a spec as a kata file for this profile's own use."""
    document = {FORMAT_KEY: FORMAT, **spec_to_json(spec)}
    for step in document["steps"]:
        del step["effect"]
    return document


def file_text(document: Json, is_utf8: bool = True) -> str:
    """Return a kata file as text, with escapes where a character could not be shown."""
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return text if is_utf8 and printable(text) == text else json.dumps(document, indent=2)


def is_kata_file(path: Path) -> bool:
    """Return whether a file to import holds katas, and not history."""
    if not path.is_file():  # a pipe can be read only once, and is taken for history
        return False
    with closing(json_records.records(path)) as records:
        first = next(records, None)
    keys = set(first.value) if first and isinstance(first.value, dict) else set()
    return "messages" not in keys and (FORMAT_KEY in keys or "steps" in keys)


def import_file(profile: Profile, actor: str, path: Path) -> list[int]:
    """Propose each kata in the file and return their ids. If one is unsound, propose none."""
    drafts = []
    for record in json_records.records(path):
        try:
            if record.problem:
                raise InvalidError(f"line {record.line}: {record.problem}")
            new = versions.draft(profile, "imported", _spec(record.value), Evidence(), (), {})
            if new.faults:
                raise InvalidError(f"the kata fails {new.faults}")
        except InvalidError as error:
            raise InvalidError(f"{path}: {error}") from None
        drafts.append(new)
    return [_stored(profile, actor, new) for new in drafts]


def read_file(path: Path) -> Json:
    """Return the one kata that a file holds, as JSON."""
    with closing(json_records.records(path)) as records:
        found = list(islice(records, 2))
    for record in found:
        if record.problem:
            raise InvalidError(f"{path}, line {record.line}: {record.problem}")
    if len(found) != 1 or not isinstance(found[0].value, dict):
        raise InvalidError(f"{path} must hold one kata, as `export` writes it.")
    return found[0].value


def spec_in(document: Json) -> Spec:
    """Return the spec in a kata file, which is given parsed or as text."""
    try:
        return _spec(json.loads(document) if isinstance(document, str) else document)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"The kata is not valid JSON: {error}. Correct it.") from None


def _require_known_format(document: Json) -> None:
    written = str(document.get(FORMAT_KEY, "")).strip() if isinstance(document, dict) else ""
    if written.removesuffix(".0") in map(str, range(1, FORMAT + 1)):
        return
    problem = (
        f"{FORMAT_KEY} is {one_line(written, 40) or 'missing'}, but must be from 1 to {FORMAT}."
    )
    if written.isdecimal() and len(written) <= _FORMAT_CHARS and int(written) > FORMAT:
        raise InvalidError(f"{problem} Update Kata to read it.")
    raise InvalidError(problem, hint="`export` writes such a file.")


def _spec(document: Json) -> Spec:
    _require_known_format(document)
    fields = {key: value for key, value in document.items() if key != FORMAT_KEY}
    spec = spec_from_json(_with_home(fields))
    if not spec.description.strip():
        raise InvalidError("description is empty. Say when a model should call the kata.")
    if spec.job_rule:
        job_edits.require_values(spec.job_rule, reply=None)
    # These words go into every prompt once the kata is approved.
    prose = {"description": spec.description}
    prose |= {f"inputs[{i}].description": p.description for i, p in enumerate(spec.inputs)}
    for name, text in prose.items():
        if (found_in := scan(text)).flagged:
            raise InvalidError(
                f"{name} is not safe to show a model ({found_in.summary}). Reword it."
            )
    return spec


def _stored(profile: Profile, actor: str, new: versions.Draft) -> int:
    """Propose the draft and return its id, or the id of a kata that is the same already."""
    spec = new.version.spec
    with profile.store.write() as db:
        for kata, summary in katas.summaries(db):
            if kata.status is not State.REJECTED and summary["description"] == spec.description:
                known = version_of(db, kata, kata.shown).spec
                if document_of(replace(known, name=spec.name)) == document_of(spec):
                    return kata.id
        return versions.propose(db, actor, new).id


def _without_home(document: Json) -> Json:
    """Return a kata file with a sign in place of this user's home folder, wherever it stands."""
    home = os.path.expanduser(_TILDE).rstrip("/\\")
    spellings = {home, os.path.realpath(home), home.replace("\\", "/"), home.replace(" ", "\\ ")}
    sign = _TILDE
    while any(_as_folder(sign).search(text) for text in _texts(document)):
        sign += _TILDE
    homes = _as_folder(*spellings)
    if not home or not any(homes.search(text) for text in _texts(document)):
        return document
    return {**_replaced(document, homes, sign), _HOME_KEY: sign}


def _with_home(document: Json) -> Json:
    """Return a kata file with this user's home folder wherever the export put its sign."""
    if _HOME_KEY not in document:
        return document
    sign, home = document[_HOME_KEY], os.path.expanduser(_TILDE)
    if not isinstance(sign, str) or set(sign) != {_TILDE}:
        raise InvalidError(
            f'{_HOME_KEY} must be "~", as `export` writes it. Correct it, or remove it.'
        )
    signs = _as_folder(sign)
    rest = {key: deepcopy(value) for key, value in document.items() if key != _HOME_KEY}
    steps = rest["steps"] if isinstance(rest.get("steps"), list) else []
    for args in (step.get("args") for step in steps if isinstance(step, dict)):
        if isinstance(args, dict) and isinstance(args.get("command"), dict):
            args["command"] = _quoted_in(args["command"], signs, home)
    return _replaced(rest, signs, home)


def _quoted_in(command: Json, signs: re.Pattern[str], home: str) -> Json:
    """Put the folder into a command, quoted for each place, since its name may hold a blank."""
    source = command.get("shell", [command.get("constant")])
    parts, before = [], ""
    for part in source if isinstance(source, list) else ():
        if isinstance(part, str):
            part, *pieces = signs.split(part)
            for piece in pieces:
                part += quoted_after(before + part, home) + piece
            before += part
        parts.append(part)
    if not before:
        return command
    return {**command, "shell": parts} if "shell" in command else {**command, "constant": parts[0]}


def _as_folder(*spellings: str) -> re.Pattern[str]:
    """Match any of the spellings as a whole path or the start of one, and not inside another."""
    longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.compile(rf"(?:(?<![\w.~-])|(?<=\s-\w))(?:{longest_first})(?![\w~-]|\.\w)")


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _replaced(value: Json, pattern: re.Pattern[str], text: str) -> Json:
    if isinstance(value, dict):
        return dict(_replaced([list(pair) for pair in value.items()], pattern, text))
    if isinstance(value, list):
        return [_replaced(item, pattern, text) for item in value]
    return pattern.sub(lambda _: text, value) if isinstance(value, str) else value
