"""The soak run's ways in. Each message carries a mark, such as `message12`, by which it is found again."""

import asyncio
import itertools
import re
from collections import Counter
from contextlib import closing, suppress

import aiohttp
from aiohttp import web

from limpet.channels.channel import WAITING
from limpet.channels.conversations import Conversations
from limpet.database import Database, StorageError
from limpet.schedule.store import Schedule
from limpet.schedule.timing import Once
from limpet.schedule.work import Reminder, Rights, Task
from limpet.settings.schema import PermissionSettings
from limpet.system.presence import find_service
from tests.fakes.chat_apps.base import until

PEOPLE = ("1001", "1002", "1003")
SESSIONS = 3
RETURN_SECONDS = 0.05
"""How long a platform's answer to a send is on its way. A kill in that time hides that the send worked."""
ROUTINE = ("reply", "/new", "Reminder", "What your crabs did")
"""How the messages begin that tell of no failure."""
MARK = re.compile(r"\b(?:message|reminder|task|socket|chat|note)\d+\b")
_numbers = itertools.count()


def new_mark(kind):
    return f"{kind}{next(_numbers)}"


def opened(limpet):
    """Never for long: an open connection would spare Limpet from making its journal on a full disk."""
    return closing(Database(limpet.paths.database))


class ChatApp:
    """Three people's messages, reminders and tasks. The platform keeps a message until Limpet has it."""

    def __init__(self, fake):
        self.name, self.fake, self.requests = fake.name, fake, 0
        fake.app.middlewares.append(self._slow_return)
        self.acknowledged = set()
        self.said = {}
        """Who said each message, and how many the bot had sent by then."""

    @web.middleware
    async def _slow_return(self, request, handler):
        self.requests += 1
        response = await handler(request)
        await asyncio.sleep(RETURN_SECONDS)
        return response

    async def greet(self, limpet):
        """Discord keeps nothing for a chat that the bot has never seen."""
        self.limpet = limpet
        with opened(self.limpet) as database:
            state = "SELECT state FROM channel_states WHERE channel = ?"
            await until(lambda: database.value(state, (self.name,)) == "connected", 120)
            for person in PEOPLE:
                await self.fake.say("/help", sender=person)
            await until(lambda: len(self.fake.sent) == len(PEOPLE), 120)
            self.chats = [each.session for each in Conversations(database, self.name).current()]

    async def flow(self, dice, clock):
        while True:
            await asyncio.sleep(dice.expovariate(0.7))
            [kind] = dice.choices(("message", "reminder", "task"), (15, 4, 1))
            mark = new_mark(kind)
            if kind == "message":
                await self._say(mark, dice.choice(PEOPLE))
                if dice.random() < 0.1:
                    await self.fake.repeat()
            else:
                rights = Rights(PermissionSettings(), "owner")
                work = Reminder(mark) if kind == "reminder" else Task(f"Please answer {mark}", rights)
                due = Once("UTC", clock.now() + dice.uniform(0, 3))
                with suppress(StorageError), opened(self.limpet) as database:
                    Schedule(database).add(work, due, chat=dice.choice(self.chats))
                    self.acknowledged.add(mark)

    async def _say(self, mark, person):
        self.said[mark] = person, len(self.fake.sent)
        self.acknowledged.add(mark)
        await self.fake.say(f"Please answer {mark}", sender=person)

    def unanswered(self):
        return self.acknowledged - set(MARK.findall(" ".join(self.fake.texts)))

    def was_told_of_a_failure(self, mark):
        person, since = self.said[mark]
        later = (each.text for each in self.fake.sent[since:] if each.to == person)
        news = (text for text in later if not (text.startswith(ROUTINE) or MARK.search(text)))
        return any(WAITING not in text and "is busy" not in text for text in news)


class Socket:
    """The `session` frame acknowledges a message."""

    name = "WebSocket"

    def __init__(self, limpet):
        self.limpet, self.acknowledged, self.complaints = limpet, set(), Counter()

    async def flow(self, dice, _):
        while True:
            await asyncio.sleep(dice.expovariate(1))
            with suppress(aiohttp.ClientError, OSError):
                await self.say(f"socket-{dice.randrange(SESSIONS)}")

    async def say(self, session):
        if not (service := find_service(self.limpet.paths)):
            return
        mark = new_mark("socket")
        async with (
            aiohttp.ClientSession(headers={"X-API-Key": service.key}) as http,
            http.ws_connect(f"{service.url}/ws") as socket,
        ):
            await socket.send_json({"type": "chat", "text": f"Please answer {mark}", "session_id": session})
            async for frame in (each.json() async for each in socket if each.type == aiohttp.WSMsgType.TEXT):
                if frame["type"] == "session":
                    self.acknowledged.add(mark)
                elif frame["type"] == "error":
                    self.complaints[frame["message"]] += 1
                if frame["type"] in ("done", "error"):
                    return


class Terminal:
    """`limpet chat` acknowledges by a reply or by saying so, and `limpet remember` by printing an id."""

    name = "Terminal"

    def __init__(self, limpet):
        self.limpet, self.acknowledged, self.complaints = limpet, set(), Counter()

    async def flow(self, dice, _):
        while True:
            await asyncio.sleep(dice.expovariate(0.4))
            if dice.random() < 0.6:
                await self.say(f"terminal-{dice.randrange(SESSIONS)}")
            else:
                await self._run(mark := new_mark("note"), "remember", f"The shed's code is {mark}")

    async def say(self, session):
        await self._run(mark := new_mark("chat"), "chat", "--session", session, f"Please answer {mark}")

    async def _run(self, mark, *words):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        process = await asyncio.create_subprocess_exec(
            self.limpet.executable, *words, env=self.limpet.environment, cwd=self.limpet.home, **pipes
        )
        out, errors = (each.decode() for each in await process.communicate(b""))
        if out or "message is saved" in errors:
            self.acknowledged.add(mark)
        if process.returncode or "Traceback" in errors:
            self.complaints[errors.strip() if "Traceback" in errors else errors.splitlines()[-1]] += 1
