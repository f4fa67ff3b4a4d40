"""A scheduled job's prompt, parted into the job's own words and what Hermes put round them."""

import re
from typing import NamedTuple

_SESSION = re.compile(r"cron_(.+)_\d{8}_\d{6}")
_PREAMBLE = re.compile(r"\[(?:IMPORTANT|SYSTEM): You are running as a scheduled cron job.*\n*")
_SKILL = re.compile(r'\[(?:IMPORTANT|SYSTEM): The user has invoked the "([^"\n]+)" skill')
_INSTRUCTION = "The user has provided the following instruction alongside the skill invocation: "
_GIVEN = re.compile(
    r"## (?:Script (?:Output|Error)|Output from job |Your previous run's output|Job notepad)"
)
_FENCE = "\n```\n\n"
_RUN_CONTEXT = "\n\n## Run Context\n"
_SILENCE = re.compile(r"\[?(?:silent|no[_ ]reply)\]?", re.IGNORECASE)
SILENT = "[SILENT]"


class Prompt(NamedTuple):
    words: str  # what the owner asked for
    given: str = ""  # a script's output, another job's, and the like
    skills: tuple[str, ...] = ()


def job_of(session: str) -> str | None:
    """The id of the job that a session is a tick of."""
    found = _SESSION.fullmatch(session)
    return found[1] if found else None


def parted(message: str, words: str | None = None) -> Prompt:
    """Any user message. Give a job's `words` where Hermes can be asked for them."""
    preamble = _PREAMBLE.search(message)
    skills = tuple(_SKILL.findall(message[: preamble.start()] if preamble else message))
    if not preamble:
        return Prompt(message.partition(_INSTRUCTION)[2] if skills else message, "", skills)
    rest = message[preamble.end() :]
    if words and words.strip() in rest:
        before, words, after = rest.rpartition(words.strip())
        return Prompt(words, f"{before.strip()}\n{after.strip()}".strip(), skills)
    rest, _, context = rest.partition(_RUN_CONTEXT)
    given = ""
    while _GIVEN.match(rest):
        block, end, rest = rest.partition(_FENCE if "\n```\n" in rest else "\n\n")
        given += block + end
    return Prompt(rest.strip(), f"{given.strip()}\n{context.strip()}".strip(), skills)


def is_silent(reply: str) -> bool:
    """Whether Hermes would deliver nothing for this reply."""
    lines = [line.strip() for line in reply.strip().splitlines()] or [SILENT]
    return lines[0].upper().startswith(SILENT) or any(
        map(_SILENCE.fullmatch, (lines[0], lines[-1]))
    )
