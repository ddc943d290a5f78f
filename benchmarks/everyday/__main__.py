import argparse
import asyncio
import shutil
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks import everyday
from benchmarks.everyday.coverage import PARTS, overlooked, untimed
from benchmarks.everyday.meter import Bench
from benchmarks.everyday.stores import SCALES, fresh_copy
from benchmarks.harness import REPLY, WORK, Limpet, isolate
from limpet.settings.saving import ensure_server_key, save_settings
from tests.fakes.model_server import ModelServer
from tests.fakes.site import serve_site


async def measure(limpet, model, parts, rounds):
    async with serve_site() as site:
        site.pages["/"] = f"<title>Tides</title><p>{REPLY}</p>"
        caps = dict.fromkeys(("daily_tokens", "daily_usd", "background_daily_usd"), 10**9)
        limpet.environment["LIMPET_SERVER_KEY"] = ensure_server_key(limpet.paths)
        save_settings(limpet.paths, {"web": {"allow_hosts": [site.address]}, "budget": caps})
        bench = Bench(limpet, model, site)

        async def run(names):
            for name in names:
                for _ in range(rounds):
                    bench.round += 1
                    await PARTS[name].measure(bench)

        await run(name for name in parts if name == "commands")
        if in_service := [name for name in parts if name != "commands"]:
            async with bench.serving():
                await run(in_service)
    return {name: min(costs) for name, costs in bench.costs.items() if costs}, bench.failures


def print_table(stores):
    """The worst growth first."""
    first, *_, last = [*stores.values()] * 2
    names = [name for name in last if all(name in costs for costs in stores.values())]
    print(
        f"| Processor time, ms | {' | '.join(stores)} | Elapsed on the last |\n|{'---|' * (len(stores) + 2)}"
    )
    for name in sorted(
        names, key=lambda name: (first[name].processor - last[name].processor, -last[name].processor)
    ):
        figures = [*(costs[name].processor for costs in stores.values()), last[name].elapsed]
        print(f"| {name} | {' | '.join(f'{1000 * each:,.0f}' for each in figures)} |")


def print_left_out(parts):
    by_reason = defaultdict(list)
    for part in parts:
        for name, why in untimed(PARTS[part]).items():
            by_reason[why].append(name)
    print()
    for why, names in by_reason.items():
        print(f"Left out, since {why or 'nobody has added it'}: {', '.join(names)}")


def main():
    parser = argparse.ArgumentParser(description=everyday.__doc__)
    parser.add_argument("--work", type=Path, default=WORK / "everyday", help="where the stores are kept")
    parser.add_argument("--stores", nargs="+", choices=SCALES, default=list(SCALES))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=2, help="of which the quickest counts")
    options = parser.parse_args()
    isolate()
    stores, failures = {}, []
    for store in options.stores:
        folder = options.work.resolve() / store
        shutil.rmtree(folder / "copy", ignore_errors=True)
        with ModelServer(default=REPLY) as model:
            limpet = Limpet(folder / "copy", model)
            fresh_copy(limpet.paths.data, folder / "kept", SCALES[store])
            print(
                f"{store}: the database has {limpet.paths.database.stat().st_size / 1e6:,.0f} MB", flush=True
            )
            stores[store], failed = asyncio.run(measure(limpet, model, options.only, options.rounds))
        failures += failed
        shutil.rmtree(folder / "copy")
    print_table(stores)
    print_left_out(options.only)
    if failures:
        sys.exit(f"These failed: {', '.join(dict.fromkeys(failures))}.")
    if missing := overlooked():
        sys.exit(f"Time these, or give a reason in LEFT_OUT: {', '.join(missing)}.")


if __name__ == "__main__":
    main()
