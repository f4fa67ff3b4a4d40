"""A scheduled job's prompt, parted into the job's own words and what Hermes put round them."""

import re
from datetime import datetime
from typing import NamedTuple

_SESSION = re.compile(r"cron_(.+)_(\d{8}_\d{6})")
_PREAMBLE = re.compile(
    r"\[(?:(?:IMPORTANT|SYSTEM): You are running as a scheduled cron job"
    r"|SYSTEM: .{0,600}?\[SILENT\]).*\n*"
)
_STAMP = re.compile(r"\[[\w ,/-]{6,30}\d\d:\d\d[\w :+/-]{0,30}\] ")  # of a message's arrival
_SKILL = re.compile(r'\[(?:IMPORTANT|SYSTEM): The user has invoked the "[^"\n]+" skill')
_INSTRUCTION = "The user has provided the following instruction alongside the skill invocation: "
_GIVEN = re.compile(
    r"## (?:Script (?:Output|Error)|Output from job |Your previous run's output|Job notepad)"
)
_FENCE = "\n```\n\n"
_NOTEPAD = re.compile(r"## Job notepad.*?\n\n(?:- .*?(?:\n\n|\Z))?", re.DOTALL)
_RUN_CONTEXT = re.compile(r"(?:\A|\n\n)## Run Context\n")
_CURRENT_TIME = re.compile(r"\n(?=Current time: )")
_ASIDES = re.compile(r"\A\s*<think>.*?</think>|\n(?:\n\[Kata\] [^\n]*)+\Z", re.DOTALL)
# What Hermes writes into a system prompt about the session itself, and not about the work.
_SESSION_LINES = re.compile(
    r"\n(?:Conversation started: .*(?:\n(?:Today's date|Session ID|Model|Provider|Platform).*)*"
    r"|Python toolchain: .*"  # a probe that sometimes comes too late for the prompt
    r"|Workspace \(snapshot at session start.*(?:\n[- ] .*)*)"
)
SILENT = "[SILENT]"
_SILENT_LINES = (SILENT, "SILENT", "NO_REPLY", "NO REPLY")
ISSUED = "call_kata_"  # starts the id of a call that a job's kata issued in the model's place
STAND_IN = "kata"  # the model's name in a response that Kata gave
_ZONE_STEP_S, _FURTHEST_ZONE_S = 15 * 60, 14 * 3600


class Prompt(NamedTuple):
    words: str  # what the owner asked for
    given: str = ""  # a script's output, another job's, and the like
    skills: str = ""  # the text of those that were loaded for it
    context: str = ""  # an event or an instruction for this tick alone


def job_of(session: str) -> str | None:
    """Return the id of the job that a session is a tick of."""
    found = _SESSION.fullmatch(session)
    return found[1] if found else None


def utc_offset_of(session: str, started: float) -> int | None:
    """Return the owner's offset from UTC. Hermes names a tick's session after their clock."""
    found = _SESSION.fullmatch(session)
    try:
        named = datetime.strptime(f"{found and found[2]}+0000", "%Y%m%d_%H%M%S%z")
    except ValueError:
        return None
    offset = round((named.timestamp() - started) / _ZONE_STEP_S) * _ZONE_STEP_S
    return offset if abs(offset) <= _FURTHEST_ZONE_S else None


def parted(message: str, words: str | None = None, *, of_job: bool = False) -> Prompt:
    """Return the parts of a user's message. `words` are its job's, if the job is known."""
    preamble = _PREAMBLE.search(message)
    if preamble:
        skills, rest = message[: preamble.start()], message[preamble.end() :]
    elif _SKILL.match(message):
        skills, _, rest = message.partition(_INSTRUCTION)
    elif of_job or words is not None:
        skills, rest = "", message
    else:
        return Prompt(message)
    prompt = None if words is None else _around(words, rest)
    return (prompt or _by_headings(rest))._replace(skills=skills)


def _around(words: str, text: str) -> Prompt | None:
    """Part the text at the job's words, or return None if they are not where Hermes puts them."""
    if not (_GIVEN.match(text) or (words and text.startswith(words))):
        return None
    ends = ((heading.start(), heading.end()) for heading in _RUN_CONTEXT.finditer(text))
    for end, context_start in (*ends, (len(text), len(text))):
        before, after = text[:end], ""
        if words:
            before, found, after = before.rpartition(words)
            if not found or (after.strip() and not _CURRENT_TIME.match(after)):
                continue
        given = f"{before.strip()}\n{after.strip()}".strip()
        return Prompt(words, given, context=text[context_start:].strip())
    return None


def _by_headings(text: str) -> Prompt:
    """Part the text by the blocks that Hermes puts before and after a job's words."""
    given = stamp[0] if (stamp := _STAMP.match(text)) else ""
    rest = text[len(given) :]
    while _GIVEN.match(rest):
        if notepad := _NOTEPAD.match(rest):
            given, rest = given + notepad[0], rest[notepad.end() :]
        else:
            block, end, rest = rest.partition(_FENCE if "\n```\n" in rest else "\n\n")
            given += block + end
    rest, *context = _RUN_CONTEXT.split(rest, maxsplit=1)
    words, *clock = _CURRENT_TIME.split(rest, maxsplit=1)
    given = "\n".join([given.strip(), *clock]).strip()
    return Prompt(words.strip(), given, context="".join(context).strip())


def standing_instructions(system_prompt: str) -> str:
    """Return a system prompt without its date and the other lines that each session has anew."""
    lines = _SESSION_LINES.sub("", system_prompt).splitlines()
    return "\n".join(filter(None, lines))


def said(reply: str) -> str:
    """Return what the model wrote for the owner, without its thinking or Kata's notices."""
    return _ASIDES.sub("", reply).strip()


def is_silent(reply: str) -> bool:
    """Return whether every Hermes keeps this reply from the owner.

    A newer Hermes knows more ways to say it. Such a reply is recorded with `SILENT` before it.
    """
    lines = [" ".join(line.upper().split()) for line in reply.strip().splitlines()]
    if not lines or lines[0].startswith(SILENT):
        return True
    return lines[0] in _SILENT_LINES or lines[-1] in _SILENT_LINES
