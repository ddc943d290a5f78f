"""The workers' queues, one for each. A step is a DBOS workflow, deleted as soon as its result is read."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import func, select

from limpet.workers import durable
from limpet.workers.postgres import Postgres
from limpet.workers.roster import queue_of
from limpet.workers.steps import LONGEST_SECONDS, Offer

APPLICATION = "limpet-steps"
SCHEMA = "limpet_steps"
WORKFLOW = "step"


class Queues:
    """Every method blocks, and raises `PostgresError`."""

    def __init__(self, postgres: Postgres) -> None:
        self._postgres = postgres
        self.engine = postgres.engine()
        self._client = durable.client(self.engine, name=APPLICATION, schema=SCHEMA)

    def put(self, step_id: str, worker: Offer, sealed: str) -> None:
        queue = queue_of(worker.name)
        with self._postgres.explained(), self.engine.begin() as connection:
            self._client.enqueue_in_transaction(
                connection,
                {
                    "workflow_id": step_id,
                    "workflow_name": WORKFLOW,
                    "queue_name": queue,
                    "app_version": worker.version,
                },
                sealed,
            )
            connection.execute(select(func.pg_notify(queue, "")))

    def ended(self, step_ids: Collection[str]) -> dict[str, str]:
        """Those that have, each with its sealed result. That is empty if it failed."""
        with self._postgres.explained():
            found = self._client.list_workflows(
                workflow_ids=list(step_ids), status=["SUCCESS", "ERROR", "CANCELLED"], load_input=False
            )
        return {each.workflow_id: str(each.output or "") for each in found}

    def delete(self, step_ids: Collection[str]) -> None:
        if step_ids:
            with self._postgres.explained():
                self._client.delete_workflows(list(step_ids))

    def clear(self, worker: str) -> None:
        """What it held before it lost its lease has been given to others."""
        with self._postgres.explained():
            held = self._client.list_workflows(
                queue_name=queue_of(worker), load_input=False, load_output=False
            )
        self.delete([each.workflow_id for each in held])

    def sweep(self) -> None:
        """Steps that a killed process of the owner's never collected."""
        with self._postgres.explained():
            with self.engine.connect() as connection:  # This machine's clock may be wrong.
                now = connection.execute(select(func.now())).scalar_one()
            before = (now - timedelta(seconds=2 * LONGEST_SECONDS)).isoformat()
            old = self._client.list_workflows(end_time=before, load_input=False, load_output=False)
        self.delete([each.workflow_id for each in old])

    def close(self) -> None:
        self._client.destroy()
        self.engine.dispose()
