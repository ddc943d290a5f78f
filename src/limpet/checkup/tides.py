"""The scratch home's one plugin: a tool that no request lists, and whose answer no model can guess."""

from limpet.core.effects import Effect
from limpet.core.tool import ToolError, tool

PORT, HIGH_TIDE = "Porthleven", "4:47"


@tool(effect=Effect.NONE)
def tide_table(port: str) -> str:
    """The time of the next high tide at a port or harbour."""
    if PORT.casefold() not in port.casefold():
        raise ToolError(f"There is no table for {port}.")
    return f"The next high tide at {PORT} is at {HIGH_TIDE}."
