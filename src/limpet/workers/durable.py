"""DBOS, as every process of Limpet uses it. Import it from here alone."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn

# Set for another program, these would send Limpet's workflows to DBOS's cloud. It reads some on import.
for _name in [each for each in os.environ if each.startswith("DBOS")]:
    del os.environ[_name]

from dbos import (  # noqa: E402
    DBOS,
    DBOSClient,
    DBOSConfig,
    DBOSPortableJSONSerializer,
    SetWorkflowID,
    _serialization,
)
from sqlalchemy import URL, Engine  # noqa: E402

__all__ = ["DBOS", "DBOSClient", "SetWorkflowID", "client", "finish", "prepare"]


def prepare(database: Engine | URL, *, name: str, version: str, executor: str, schema: str) -> None:
    """`DBOS.launch` comes next. It recovers only workflows of the same name, version and executor."""
    config: DBOSConfig = {
        "name": name,
        "application_version": version,
        "executor_id": executor,
        "serializer": DBOSPortableJSONSerializer(),
        "use_listen_notify": False,
        "enable_otlp": False,
        "log_level": "CRITICAL",  # It writes tracebacks to the terminal. What matters is raised as well.
    }
    if isinstance(database, URL):
        config["system_database_url"] = database.render_as_string()
    else:
        config["system_database_engine"], config["dbos_system_schema"] = database, schema
    DBOS(config=config)


def finish() -> None:
    DBOS.destroy(destroy_registry=True)
    # DBOS made its own pool the loop's, and has now shut it down.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())


def client(engine: Engine, *, name: str, schema: str) -> DBOSClient:
    return DBOSClient(
        system_database_engine=engine,
        dbos_system_schema=schema,
        application_name=name,
        serializer=DBOSPortableJSONSerializer(),
        retry_connection_errors=False,
        lazy=True,
    )


def _refuse(serialized_data: str) -> NoReturn:
    raise ValueError("Limpet reads no pickles.")


# Whatever the serializer, DBOS unpickles a row that is marked as a pickle. Anybody who can write to the
# database could then run code here, and no setting turns that off.
_serialization.DBOSDefaultSerializer.deserialize = _refuse  # type: ignore[method-assign]
