"""Tells whether the owner will read a reply, and adds Kata's notices to one that they will.

A gateway serves many people in one process, so each turn has its own speaker.
"""

import os
import re
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from ..events.prompts import job_of
from ..model.text import one_line, printable
from ..service.lifecycle import offering
from ..service.profile import Profile
from . import context
from .context import is_withheld, loaded, module

_AT_THE_MACHINE = ("cli", "tui", "desktop", "acp")
_SENDER: "ContextVar[Speaker | None]" = ContextVar("kata_sender", default=None)
_NO_SESSION = "yours"  # the name of no session, so that nobody else's turn is found
_KEYS = ("PLATFORM", "CHAT_ID", "THREAD_ID", "USER_ID")
# A gateway sends the file that follows MEDIA:, and fetches the image that follows ![.
DIRECTIVES = re.compile(r"(MEDIA(?=:)|!(?=\[))", re.I)


class Speaker(NamedTuple):
    """Whoever sent a message. Outside a gateway, every field is empty."""

    platform: str = ""
    chat: str = ""
    thread: str = ""
    user: str = ""


@dataclass(slots=True)
class _Session:
    speaker: Speaker  # of the turn under way
    calls: int = 0
    teacher: Speaker | None = None  # of the last turn with several calls, which `learn` would take


class Speakers:
    """Remembers who spoke in each session, since a slash command is not told its own."""

    def __init__(self) -> None:
        self._latest: dict[Speaker, str] = {}
        self._sessions: dict[object, _Session] = {}

    def note_turn(self, session: str) -> None:
        speaker = _of_turn()
        self._latest[speaker] = session
        if known := self._sessions.get(session):
            teacher = known.teacher
        else:  # everybody in a thread shares its session, so its earlier turns may be anybody's
            teacher = None if speaker.thread else speaker
        self._sessions[session] = _Session(speaker, teacher=teacher)

    def note_call(self, session: object) -> None:
        if known := self._sessions.get(session):
            known.calls += 1
            if known.calls > 1:
                known.teacher = known.speaker

    def session(self) -> str | None:
        """Return the session that a command's sender may learn from. None allows any."""
        speaker = _SENDER.get() or _of_turn()
        if (session := self._latest.get(speaker)) and self._sessions[session].teacher == speaker:
            return session
        return _NO_SESSION if speaker.chat else None


def note_sender(source: Any) -> None:
    """Note who sent a message. Hermes 0.19 runs a slash command in the task that got it."""
    ids = (source.platform.value, source.chat_id, source.thread_id, source.user_id)
    _SENDER.set(Speaker(*(str(one or "") for one in ids)))


def _of_turn() -> Speaker:
    speaker = Speaker(*(_bound(f"HERMES_SESSION_{key}") for key in _KEYS))
    return speaker if speaker.chat and speaker.platform not in _AT_THE_MACHINE else Speaker()


def reaches_owner(platform: str, session: str, reply: str) -> bool:
    """Return whether this reply will be sent, and to the owner."""
    if platform in _AT_THE_MACHINE:
        return "HERMES_KANBAN_TASK" not in os.environ  # a worker's output goes to a log
    if platform == "cron":
        return not is_withheld(reply) and _delivers_to_owner(job_of(session))
    if platform == "subagent" or not (speaker := _of_turn()).chat:
        return False
    is_silent = module("gateway.response_filters").is_intentional_silence_response
    return not is_silent(reply) and _is_owner(speaker)


def _delivers_to_owner(job: str | None) -> bool:
    """Return whether the owner gets a job's replies. One that was made at the machine is theirs."""
    platform, chat = (_bound(f"HERMES_CRON_AUTO_DELIVER_{key}") for key in _KEYS[:2])
    if not chat:
        return False
    origin = (module("cron.jobs").get_job(job) or {}).get("origin") or {}
    if not origin and not _home_chat(platform):
        return True
    maker = origin.get("user_id") if str(origin.get("chat_id")) == chat else None
    return _is_owner(Speaker(platform, chat, user=str(maker or chat)))


def _is_owner(speaker: Speaker) -> bool:
    """Return whether the speaker reads the home channel, or is the one allowed user."""
    allowed = os.environ.get(f"{speaker.platform.upper()}_ALLOWED_USERS", "")
    is_alone = allowed.replace(",", " ").split() == [speaker.user]
    return is_alone or speaker.chat == _home_chat(speaker.platform)


def _home_chat(platform: str) -> str:
    gateway = module("gateway.config")
    home = gateway.load_gateway_config().get_home_channel(gateway.Platform(platform))
    return str(home.chat_id) if home else ""


def _bound(name: str) -> str:
    read = loaded("gateway.session_context", "get_session_env")
    return str(read(name, "") or "") if read else ""


def inert(text: str) -> str:
    """Return the text in a form that neither a gateway nor a terminal will act on."""
    return DIRECTIVES.sub(r"\1 ", printable(text))


def told(profile: Profile, event: context.Event) -> str | None:
    """Return the reply with the waiting notices under it, or None to leave it as it is."""
    reply, session, platform = event["response_text"], event["session_id"], event["platform"]
    if not reaches_owner(platform, session, reply):
        return None
    job = job_of(session) if platform == "cron" else None
    take = partial(offering.take_news, profile, job)
    agent = context.calling_agent(session) if platform == "cli" else None
    if agent and agent.stream_delta_callback and agent.notice_callback:
        for line in lines(take()):  # Hermes 0.19 shows no change to a reply that it has streamed
            agent.notice_callback(SimpleNamespace(text=line, level="info"))
        return None
    # Hermes takes the first plugin's text, so Kata's must neither be lost nor undo another's.
    answers = context.poll("transform_llm_output", **{**event, "turn_id": f"kata-{session}"})
    texts = [a for a in answers if a == context.OWN_TURN or (a and isinstance(a, str))]
    if (texts and texts[0] != context.OWN_TURN) or not (news := take()):
        return None
    return "\n".join([next(iter(texts[1:]), reply), "", *lines(news)])


def lines(news: Sequence[str]) -> list[str]:
    return [f"[Kata] {inert(one_line(text, offering.NOTICE_CHARS))}" for text in news]
