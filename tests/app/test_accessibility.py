from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.app.harness import DESKTOP, PHONE, button, say
from tests.app.sample import furnish
from tests.fakes.model_server import ModelServer
from tests.fakes.scripted import call

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
pytestmark = pytest.mark.asyncio(loop_scope="module")

# Each address, and what is there once it has loaded.
SCREENS = {
    "chat/pools": "table",
    "chat/code": ".code",
    "chats": ".row",
    "memories": ".row",
    "memories/graph": ".node",
    "agents": ".steps",
    "jobs": ".job",
    "jobs/history": ".empty",
    "files": ".row",
    "files/trips?file=rock-pools.md": ".markdown",
    "usage": ".bar",
    "activity": ".row",
    "activity/permissions": ".row",
    "settings": ".settings",
    "settings/channels": ".row",
    "settings/system": ".switch",
    "settings/memory": "select",
    "welcome": ".option",
    "chat": ".salutation",
}
DIALOGS = [("memories", "Prefers metric"), ("agents", "Edit research"), ("agents", "Edit briefing")]
AUDIT = """async (options) => {
    // Preloading makes inline styles, which the policy refuses.
    const { violations } = await axe.run({ ...options, preload: false, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 120)}`));
}"""
SIDEWAYS = """() => [...document.querySelectorAll("body, .page, .scroller, dialog")]
    .filter((each) => each.scrollWidth > each.clientWidth)
    .map((each) => `scrolls sideways: ${each.className}`)"""


async def faults(page):
    """By every rule in the light theme; then by those that the dark theme and a phone's width can break."""
    if not AXE.exists():
        pytest.skip("needs axe-core: run `npm install`")
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(AXE.read_text(encoding="utf-8"))
    found = await page.evaluate(AUDIT, {})
    await page.emulate_media(color_scheme="dark")
    await page.set_viewport_size(PHONE)
    rules = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]
    found += await page.evaluate(AUDIT, {"runOnly": rules}) + await page.evaluate(SIDEWAYS)
    await page.emulate_media(color_scheme="light")
    await page.set_viewport_size(DESKTOP)
    return found


async def test_every_screen_passes_axe_in_both_themes(model, window, service, tmp_path, monkeypatch):
    await furnish(service, model)
    page, found = await window.open(), {}
    with ModelServer(models=()) as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.url)
        for address, loaded in SCREENS.items():
            await window.open(address, page)
            await expect(page.locator(loaded).first).to_be_visible()
            found[address] = await faults(page)
            if address == "welcome":
                await page.get_by_text("With a provider").click()
                found["provider"] = await faults(page)

    model.says(call("write_file", path=str(tmp_path / "plan.txt"), content="a\u200bb"))
    await say(page, "Write it down")
    await expect(button(page, "Allow once")).to_be_enabled()
    found["approval"] = await faults(page)
    for address, opener in DIALOGS:
        await window.open(address, page)
        await page.get_by_role("button", name=opener).click()
        await expect(page.get_by_role("dialog")).to_be_visible()
        found[opener] = await faults(page)
        await page.keyboard.press("Escape")
    await page.goto(f"{service.url}/signin?token=used")
    found["sign-in"] = await faults(page)
    assert {name: each for name, each in found.items() if each} == {}
