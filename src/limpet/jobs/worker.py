"""`limpet worker`: doing heavy steps for an owner on another machine. It opens no store of Limpet's."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, closing

import msgspec
from msgspec.structs import replace

from limpet.core.model import Model
from limpet.errors import LimpetError, UsageError, one_line
from limpet.memory.recall import sharing
from limpet.memory.recall.catalogue import local_model
from limpet.memory.recall.encoders import LocalEncoder
from limpet.memory.recall.sharing import Embed
from limpet.models import Models
from limpet.net.addresses import is_plainly_private
from limpet.paths import Paths
from limpet.progress import Report
from limpet.research.reading import PAGES, Fetch
from limpet.settings import load_settings
from limpet.system.threads import in_thread
from limpet.vault.keys import Keys
from limpet.workers import asking, durable
from limpet.workers.asking import Ask
from limpet.workers.durable import DBOS
from limpet.workers.outage import PostgresError
from limpet.workers.parsing import DOCUMENTS, Parse
from limpet.workers.postgres import Postgres
from limpet.workers.queues import APPLICATION, SCHEMA, WORKFLOW, Queues
from limpet.workers.roster import Lease, NameTakenError, queue_of
from limpet.workers.sealing import KEY_BYTES, KeyPair, seal
from limpet.workers.steps import LONGEST_SECONDS, Offer, OwnModel, own_version

RECONNECT_SECONDS = 2
POLL_SECONDS = 5
"""Only for a notice that was missed: a new step wakes the worker at once."""

AnyStep = Fetch | Parse | Embed | Ask
_STEPS: msgspec.json.Decoder[AnyStep] = msgspec.json.Decoder(AnyStep)

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, paths: Paths, name: str, report: Report, say: Callable[[str], None]) -> None:
        self._paths, self._name, self._report, self._say = paths, name, report, say
        self._settings, self._keys = load_settings(paths), Keys(paths)
        if not (address := self._settings.workers.postgres):
            raise UsageError(
                "A worker needs its owner's Postgres: "
                "limpet config set workers.postgres postgresql://USER@HOST/DATABASE"
            )
        self._postgres = Postgres(address, self._keys)
        self._queues = Queues(self._postgres)
        self._key_pair = KeyPair()
        self._encoder: LocalEncoder | None = None
        self._model: Model | None = None
        self._is_launched = False
        self._refused_hosts: set[str] = set()

    async def run(self, model_name: str | None) -> None:
        """Until it is cancelled. Once it has joined, it waits out any trouble with Postgres."""
        self._postgres.connect().close()  # Before any download.
        async with AsyncExitStack() as parts:
            parts.callback(self._queues.close)
            offer = await self._equip(model_name, parts)
            parts.callback(durable.finish)
            while True:
                try:
                    await self._serve(offer)
                except (PostgresError, NameTakenError) as error:
                    if not self._is_launched:
                        raise
                    log.warning("%s The worker keeps trying.", error)
                await asyncio.sleep(RECONNECT_SECONDS)

    async def _equip(self, model_name: str | None, parts: AsyncExitStack) -> Offer:
        skills, own_model = [PAGES, DOCUMENTS], None
        if self._settings.memory.embed_provider == "local":
            self._encoder = LocalEncoder(local_model(self._settings.memory.embed_model))
            parts.push_async_callback(self._encoder.aclose)
            try:
                await self._encoder.install(self._report)
                skills.append(sharing.skill_of(self._encoder.name))
            except LimpetError as error:
                log.warning("This worker will make no vectors. %s", error)
        if model_name:
            models = Models(self._settings, self._keys, self._paths, self._report)
            parts.push_async_callback(models.aclose)
            self._model = models.get(model_name)
            profile = await self._model.profile()
            own_model = OwnModel(self._model.name, profile)
            skills.append(asking.skill_of(own_model))
        return Offer(self._name, own_version(), b"", tuple(skills), own_model)

    async def _serve(self, offer: Offer) -> None:
        """For as long as one connection lasts."""
        connection = await in_thread(self._postgres.connect)
        with closing(connection), self._postgres.explained():
            lease = Lease(connection, self._name)
            if not self._is_launched:
                await self._launch(offer.version)
            self._key_pair = KeyPair()
            await in_thread(lambda: self._queues.clear(self._name))
            lease.publish(replace(offer, key=self._key_pair.public))
            self._say(f"{self._name} is ready for {', '.join(offer.skills)}.")
            while True:
                await in_thread(self._queues.sweep)
                next_sweep = time.monotonic() + LONGEST_SECONDS
                while time.monotonic() < next_sweep:
                    if await in_thread(lease.renew):
                        DBOS.wake_queue(queue_of(self._name))

    async def _launch(self, version: str) -> None:
        queue = queue_of(self._name)
        durable.prepare(
            self._queues.engine, name=APPLICATION, version=version, executor=self._name, schema=SCHEMA
        )

        @DBOS.workflow(name=WORKFLOW)
        async def step(sealed: str) -> str:
            return await self._answer(sealed)

        DBOS.listen_queues([queue])
        DBOS.launch()
        await DBOS.register_queue_async(queue, polling_interval_sec=POLL_SECONDS, on_conflict="always_update")
        self._is_launched = True

    async def _answer(self, sealed: str) -> str:
        """Empty if the step failed. DBOS would store an error's message unsealed."""
        step: AnyStep | None = None
        try:
            opened = self._key_pair.unseal(sealed)
            step = _STEPS.decode(opened[KEY_BYTES:])
            return seal(msgspec.json.encode(await self._perform(step)), opened[:KEY_BYTES])
        except Exception as error:  # noqa: BLE001 - the owner's machine does it instead, and meets the cause
            is_own_fault = step and not step.may_fail
            log.log(logging.WARNING if is_own_fault else logging.INFO, "A step failed. %s", one_line(error))
            return ""

    async def _perform(self, step: AnyStep) -> object:
        match step:
            case Fetch():
                return await self._as_allowed_here(step).perform()
            case Parse():
                return await step.perform()
            case Embed() if self._encoder:
                return await step.perform(self._encoder)
            case Ask() if self._model:
                return await step.perform(self._model)
        raise LimpetError(f"This worker does not offer {step.skill}.")

    def _as_allowed_here(self, step: Fetch) -> Fetch:
        """A private address means another machine here, so it takes both sides' word."""
        both = tuple(each for each in step.allow_hosts if each in self._settings.web.allow_hosts)
        for entry in set(step.allow_hosts) - {*both, *self._refused_hosts}:
            if is_plainly_private(step.url, both) and not is_plainly_private(step.url, [entry]):
                self._refused_hosts.add(entry)
                log.warning(
                    "Pages of %s are left to the owner. To take them, add it to `web.allow_hosts` here.",
                    entry,
                )
        return replace(step, allow_hosts=both)
