"""Whether the benchmark has kept up with the product."""

from fnmatch import fnmatchcase

from benchmarks.everyday import commands, protocol, screens, tools

PARTS = {"commands": commands, "protocol": protocol, "tools": tools, "screens": screens}


def untimed(part):
    """Each name that a part does not time, with its reason or else None."""
    return {
        name: next((why for pattern, why in part.LEFT_OUT.items() if fnmatchcase(name, pattern)), None)
        for name in sorted(part.existing() - part.timed())
    }


def overlooked():
    return [
        f"{kind}: {name}" for kind, part in PARTS.items() for name, why in untimed(part).items() if not why
    ]
