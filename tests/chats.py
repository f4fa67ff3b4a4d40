"""Chats that stay open in one real Hermes: a terminal, and a gateway with several people."""

import json
import os
import pty
import re
import subprocess
import termios
import threading
import time
from contextlib import contextmanager, suppress

from rig import HERMES

# A messaging platform for the gateway. Messages come from one file, and replies go to another.
PLATFORM = """
import asyncio, json, os, uuid
from pathlib import Path
from gateway.config import Platform
from gateway.platforms.base import BasePlatformAdapter, MessageEvent, SendResult

HOME = Path(os.environ["HERMES_HOME"])

async def post(config, chat, text, **_):
    with (HOME / "outbox").open("a") as outbox:
        print(json.dumps([chat, text]), file=outbox)
    return {"success": True}

class Paper(BasePlatformAdapter):
    async def connect(self, **_):
        self._mark_connected()
        self.reading = asyncio.create_task(self.read())
        return True

    async def read(self):
        with (HOME / "inbox").open() as inbox:
            while await asyncio.sleep(0.05, True):
                if line := inbox.readline():
                    user, text = json.loads(line)
                    source = self.build_source(chat_id=f"dm-{user}", user_id=user)
                    await self.handle_message(MessageEvent(text=text, source=source))

    async def disconnect(self):
        self.reading.cancel()

    async def send(self, chat_id, content, **_):
        await post(None, chat_id, content)
        return SendResult(success=True, message_id=uuid.uuid4().hex)

    async def get_chat_info(self, chat_id):
        return {"name": chat_id, "type": "dm"}

def register(ctx):
    ctx.register_platform(
        "paper", "Paper", lambda config: Paper(config, Platform("paper")), lambda: True,
        allowed_users_env="PAPER_ALLOWED_USERS", cron_deliver_env_var="PAPER_HOME_CHANNEL",
        standalone_sender_fn=post,
    )
"""
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07]*\x07")


def awaited(read, pattern):
    """What `read` gives, once the pattern is in it."""
    deadline = time.monotonic() + 45
    while not re.search(pattern, text := read()):
        assert time.monotonic() < deadline, f"no {pattern!r} in {text[-2000:]!r}"
        time.sleep(0.05)
    return text


@contextmanager
def _running(hermes, words, **streams):
    env = {**hermes.env, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with subprocess.Popen(
        [HERMES, *words], cwd=hermes.folder, env=env, start_new_session=True, **streams
    ) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def terminal(hermes):
    """Gives a function that enters a line, and returns the screen once it shows a pattern."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 200))
    shown = bytearray()

    def watch():
        with suppress(OSError):
            while data := os.read(ours, 65536):
                shown.extend(data)

    def screen():
        return _ESCAPES.sub("", bytes(shown).decode(errors="replace"))

    def enter(line, pattern):
        shown.clear()
        os.write(ours, line.encode())
        awaited(screen, re.escape(line[-1]))
        time.sleep(0.4)  # an Enter that comes with the text counts as part of a paste
        os.write(ours, b"\r")
        return awaited(screen, pattern)

    declined = {"shared_metrics": {"enabled": False, "offer_version": 2}}  # or 0.22 asks first
    hermes.configure(approvals={"destructive_slash_confirm": False}, telemetry=declined)
    with _running(hermes, ["chat"], stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        threading.Thread(target=watch, daemon=True).start()
        awaited(screen, "❯")
        yield enter
    os.close(ours)


def add_platform(hermes, owner, *others):
    """Each person has a chat of their own, and the owner's is the home channel."""
    hermes.add_plugin("paper", PLATFORM)
    home = {"platform": "paper", "chat_id": f"dm-{owner}", "name": "Home"}
    hermes.configure(platforms={"paper": {"enabled": True, "home_channel": home}})
    hermes.env["PAPER_ALLOWED_USERS"] = ",".join([owner, *others])
    hermes.env["PAPER_HOME_CHANNEL"] = home["chat_id"]
    for box in ("inbox", "outbox"):
        (hermes.home / box).touch()


def sent(hermes, user, start=0):
    lines = (hermes.home / "outbox").read_text().splitlines()[start:]
    return "\n".join(text for chat, text in map(json.loads, lines) if chat == f"dm-{user}")


@contextmanager
def gateway(hermes):
    """Gives a function that sends a person's message, and returns the answers up to a pattern."""

    def say(user, text, pattern):
        start = len((hermes.home / "outbox").read_text().splitlines())
        with (hermes.home / "inbox").open("a") as inbox:
            print(json.dumps([user, text]), file=inbox)
        return awaited(lambda: sent(hermes, user, start), pattern)

    with (
        (hermes.home / "gateway.out").open("w") as log,
        _running(hermes, ["gateway", "run"], stdin=subprocess.DEVNULL, stdout=log, stderr=log),
    ):
        yield say
