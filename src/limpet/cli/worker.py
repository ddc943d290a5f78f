"""`limpet worker`."""

import re
import socket

import click

from limpet.cli.common import blocking, say
from limpet.errors import UsageError
from limpet.paths import Paths


@click.command()
@click.option("--name", help="What it is known by; by default, the host's name. Each worker needs its own.")
@click.option("--model", help="Also read pages for research with this model, which this machine provides.")
@blocking
async def worker(name: str | None, model: str | None) -> None:
    """Do heavy steps for a Limpet on another machine, until stopped. Both set `workers.postgres`."""
    from limpet.cli.progress import ProgressBars
    from limpet.jobs.worker import Worker

    name = name or socket.gethostname().partition(".")[0][:50]
    if not re.fullmatch(r"[\w.-]{1,50}", name, re.ASCII):
        raise UsageError("Give it a --name of up to 50 plain letters, digits, dots and dashes.")
    with ProgressBars() as report:
        await Worker(Paths.discover(), name, report, say).run(model)
