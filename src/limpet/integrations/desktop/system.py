"""The desktop of the system that Limpet runs on."""

from limpet.core.tool import ToolError
from limpet.integrations.desktop import interface


def desktop() -> interface.Desktop:
    if cure := interface.missing():
        raise ToolError(cure)
    if interface.PLATFORM == "darwin":
        from limpet.integrations.desktop.macos import Mac

        return Mac()
    from limpet.integrations.desktop.linux import Linux

    return Linux()
