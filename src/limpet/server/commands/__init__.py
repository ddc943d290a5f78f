"""What a client can ask for. Each command is a struct that runs itself; docs/api.md lists them."""

from functools import cache, reduce
from importlib import import_module
from operator import or_
from pkgutil import iter_modules

import msgspec

from limpet.core.events import Failed
from limpet.errors import LimpetError, UsageError
from limpet.server.client import Client
from limpet.server.commands.base import Command, Service
from limpet.server.hub import as_frame

for _module in iter_modules(__path__):  # Importing a command's module is what puts it on the protocol.
    import_module(f"{__name__}.{_module.name}")


class _Envelope(msgspec.Struct):
    request_id: str | int | None = None


async def handle(service: Service, client: Client, data: str | bytes) -> None:
    """Run one message. Its reply, or its error, carries its `request_id` if it had one."""
    request_id = None
    try:
        try:
            request_id = msgspec.json.decode(data, type=_Envelope).request_id
            if not client.rate.allows():
                raise LimpetError("Too many messages. Wait a second.")
            command = _decoder().decode(data)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise UsageError(f"That is not a message of the protocol: {error}.") from None
        reply = await command.run(service, client)
    except Exception as error:  # noqa: BLE001 - one bad message must not end the connection
        reply = as_frame(Failed.of(error))
    if request_id is not None:
        client.send((reply or {"type": "ok"}) | {"request_id": request_id})
    elif reply:
        client.send(reply)


@cache
def _decoder() -> "msgspec.json.Decoder[Command]":
    return msgspec.json.Decoder(reduce(or_, Command.__subclasses__()))
