"""The app's screens in Chromium, each from its address until nothing on it is loading.

The processor time is the service's and that of the page's main thread.
"""

import re

from benchmarks.app import main_thread_ms
from limpet.server.links import new_link
from limpet.server.pages import WEB
from tests.app.harness import DESKTOP, chromium

ADDRESSES = (
    *("chat", "chat/long", "chats", "memories", "memories/graph", "memories/item/<note>", "agents", "jobs"),
    *("crabs", "crabs/hatch", "files", "files/Documents", "files/project-0?file=0.txt", "usage", "activity"),
    *("settings", "settings/tools", "settings/channels", "hud", "welcome"),
)
LEFT_OUT = {}

SHOWN = """async () => {
    const ready = () => document.querySelector(".stage > *") && !document.querySelector(".stage .loading");
    for (let calm = 0; calm < 3; calm = ready() ? calm + 1 : 0) await new Promise(requestAnimationFrame);
    return document.querySelector(".stage .callout.bad")?.textContent;
}"""


def existing():
    return set(re.findall(r"^  (\w+): \{", (WEB / "screens.js").read_text(), re.MULTILINE))


def timed():
    return {address.partition("/")[0] for address in ADDRESSES}


async def measure(bench):
    async with chromium() as browser:
        context = await browser.new_context(viewport=DESKTOP, reduced_motion="reduce")
        await context.request.get(new_link(bench.limpet.paths, bench.service.url), max_redirects=0)
        for address in ADDRESSES:
            name, url = f"screen {address}", f"{bench.service.url}/#/{bench.filled(address)}"
            async with await context.new_page() as page:
                devtools = await context.new_cdp_session(page)
                await devtools.send("Performance.enable")
                async with bench.timing(name) as add:
                    await page.goto(url)
                    assert not (problem := await page.evaluate(SHOWN)), (address, problem)
                    add(await main_thread_ms(devtools) / 1000)
