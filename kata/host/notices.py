"""Adds Kata's notices under a reply that the owner is about to read."""

import re
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace

from ..events.prompts import job_of
from ..model.text import one_line, printable
from ..service.lifecycle import offering
from ..service.profile import Profile
from . import audience, context

# A gateway sends the file that follows MEDIA:, and fetches the image that follows ![.
DIRECTIVES = re.compile(r"(MEDIA(?=:)|!(?=\[))", re.I)


def inert(text: str) -> str:
    """Return the text in a form that neither a gateway nor a terminal will act on."""
    return DIRECTIVES.sub(r"\1 ", printable(text))


def told(profile: Profile, event: context.Event) -> str | None:
    """Return the reply with the waiting notices under it, or None to leave it as it is."""
    reply, session, platform = event["response_text"], event["session_id"], event["platform"]
    if not audience.reaches_owner(platform, session, reply):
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
