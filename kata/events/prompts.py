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
_RUN_CONTEXT = re.compile(r"\n\n## Run Context\n|\n(?=Current time: )")
_ASIDES = re.compile(r"\A\s*<think>.*?</think>|\n(?:\n\[Kata\] [^\n]*)+\Z", re.DOTALL)
_SILENCE = re.compile(r"\[?(?:silent|no[_ ]reply)\]?", re.IGNORECASE)
SILENT = "[SILENT]"
ISSUED = "call_kata_"  # starts the id of a call that a job's kata issued in the model's place
STAND_IN = "kata"  # the model's name in a response that Kata gave


class Prompt(NamedTuple):
    words: str  # what the owner asked for
    given: str = ""  # a script's output, another job's, and the like
    skills: str = ""  # the text of those that were loaded for it


def job_of(session: str) -> str | None:
    """The id of the job that a session is a tick of."""
    found = _SESSION.fullmatch(session)
    return found[1] if found else None


def utc_offset_of(session: str, started: float) -> int | None:
    """Hermes names a tick's session after the owner's clock, which gives their time zone."""
    found = _SESSION.fullmatch(session)
    try:
        named = datetime.strptime(f"{found and found[2]}+0000", "%Y%m%d_%H%M%S%z")
    except ValueError:
        return None
    offset = round((named.timestamp() - started) / 900) * 900
    return offset if abs(offset) <= 14 * 3600 else None


def parted(message: str, words: str | None = None) -> Prompt:
    """Any user message. For a tick give its job's `words`, which are empty where unknown."""
    preamble = _PREAMBLE.search(message)
    if preamble:
        skills, rest = message[: preamble.start()], message[preamble.end() :]
    elif _SKILL.match(message):
        skills, _, rest = message.partition(_INSTRUCTION)
    elif words is None:
        return Prompt(message)
    else:
        skills, rest = "", message
    if words and words in rest and (rest.startswith(words) or _GIVEN.match(rest)):
        before, _, after = rest.rpartition(words)
        if not after.strip() or _RUN_CONTEXT.match(after):
            return Prompt(words, f"{before.strip()}\n{after.strip()}".strip(), skills)
    given = stamp[0] if (stamp := _STAMP.match(rest)) else ""
    rest = rest[len(given) :]
    while _GIVEN.match(rest):
        block, end, rest = rest.partition(_FENCE if "\n```\n" in rest else "\n\n")
        given += block + end
    rest, *context = _RUN_CONTEXT.split(rest, maxsplit=1)
    return Prompt(rest.strip(), "\n".join([given.strip(), *context]).strip(), skills)


def said(reply: str) -> str:
    """What the model wrote for the owner, without its thinking or Kata's notices."""
    return _ASIDES.sub("", reply).strip()


def is_silent(reply: str) -> bool:
    """Whether Hermes would deliver nothing for this reply."""
    lines = [line.strip() for line in reply.strip().splitlines()] or [SILENT]
    return lines[0].upper().startswith(SILENT) or any(
        map(_SILENCE.fullmatch, (lines[0], lines[-1]))
    )
