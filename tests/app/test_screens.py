import pytest
from playwright.async_api import expect

from limpet.memory.records import Memory
from limpet.notifications import Outbox
from limpet.schedule.store import Schedule
from limpet.schedule.timing import Cron
from limpet.schedule.work import Reminder
from tests.app.harness import PHONE, button, say
from tests.app.sample import PACKING, furnish

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_chats_are_found_by_what_was_said_and_resumed(model, window, service):
    await furnish(service, model)
    page = await window.open()
    await page.keyboard.press("Control+k")
    await expect(page.get_by_role("searchbox")).to_be_focused()
    await page.keyboard.type("swimming lesson")
    await expect(page.locator(".row-link")).to_have_text(["Rock-pooling with Mira"])
    await page.locator(".row-link").click()
    await expect(page.get_by_role("cell", name="09:42")).to_be_visible()
    await window.open("chat/no-such-chat", page)
    await expect(page.get_by_text("This chat could not be opened")).to_be_visible()


async def test_memories_are_added_filtered_edited_and_forgotten(model, window, service):
    service.parts.keeper.keep(
        Memory(kind="fact", text=f"Buoy {n} is red.", wing="reference") for n in range(55)
    )
    page = await window.open("memories")
    await expect(page.locator(".row")).to_have_count(50)
    await button(page, "Show more").click()
    await expect(page.locator(".row")).to_have_count(55)

    await button(page, "Add a memory").click()
    await page.get_by_label("What to remember").fill("I take my tea black.")
    await page.get_by_role("dialog").get_by_label("Wing").select_option("Preference")
    await button(page, "Save").click()
    await expect(page.get_by_text("56 memories")).to_be_visible()
    await expect(page.locator("dialog")).to_have_count(0)
    await page.get_by_label("Wing").select_option("Preference")
    await expect(page.locator(".row")).to_have_count(1)
    await page.get_by_role("button", name="tea black").click()
    await button(page, "Edit").click()
    await page.get_by_label("What to remember").fill("I take my tea with milk.")
    await button(page, "Save").click()
    await expect(page.locator("dialog")).to_have_count(0)
    await page.get_by_label("Wing").select_option("All wings")
    await page.get_by_role("searchbox").fill("tea")
    await expect(page.locator(".row-link")).to_have_text(["I take my tea with milk."])

    await button(page, "Forget this memory").click()
    await page.keyboard.press("Enter")  # The focus starts on Cancel.
    await button(page, "Forget this memory").click()
    await button(page, "Forget").click()
    await expect(page.get_by_text("No memory matches")).to_be_visible()
    assert service.parts.memory.count(kinds=["note"]) == 0


async def test_the_graph_usage_activity_and_files_show_what_happened(model, window, service):
    await furnish(service, model)
    page = await window.open("memories/graph")
    await button(page, "Python").press("Enter")
    await expect(page.locator(".row")).to_have_text(["Tide tables · uses · Python"])

    await window.open("usage", page)
    await expect(page.locator(".bar")).to_have_count(30)
    await expect(page.get_by_text("Daily cap $5.00")).to_be_visible()
    await page.get_by_label("7 days").check()
    await expect(page.locator(".bar")).to_have_count(7)

    await window.open("activity", page)
    await expect(page.locator(".row-title")).to_have_text(["Write file", "Read file"])

    await window.open("files", page)
    await page.get_by_role("link", name="trips").click()
    await page.get_by_role("link", name="rock-pools.md").click()
    await expect(page.get_by_role("heading", name="Rock pools")).to_be_visible()
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download").click()
    assert (await (await download.value).path()).read_text() == PACKING


async def test_a_file_with_an_awkward_name_and_markup_is_shown_as_text(model, window, paths):
    folder = paths.workspace / "50% & more #1"
    folder.mkdir(parents=True)
    (folder / "é+ #.html").write_text("```\n<h1>Hi</h1>\n````")
    page = await window.open("files")
    await page.get_by_role("link", name=folder.name).click()
    await page.get_by_role("link", name="é+ #.html").click()
    await expect(page.locator("pre")).to_contain_text("Hi")
    await expect(page.locator("pre")).to_have_count(1)
    await expect(page.get_by_role("heading", name="Hi", exact=True)).to_have_count(0)


async def test_an_agent_and_a_pipeline_are_made_run_and_deleted(model, window, service):
    page = await window.open("agents")
    await button(page, "New agent").click()
    await page.get_by_label("Name", exact=True).fill("writer")
    await page.get_by_label("What it is for").fill("Rhymes.")
    await page.get_by_label("Instructions").fill("Answer in couplets.")
    await button(page, "Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("already")
    await page.get_by_label("Name", exact=True).fill("poet")
    await button(page, "Save").click()
    await page.get_by_role("link", name="Chat with poet").click()
    await say(page, "The sea")
    await expect(page.locator(".markdown")).to_have_text("Noted.")
    assert "Answer in couplets." in model.last

    await window.open("agents", page)
    await button(page, "New pipeline").click()
    await page.get_by_label("Name", exact=True).fill("verse")
    await page.get_by_label("Step 1", exact=True).select_option("research")
    await page.get_by_label("Step 2", exact=True).select_option("poet")
    await button(page, "Save").click()
    model.says("Facts.", "A couplet.")
    await page.get_by_role("link", name="Run verse").click()
    await say(page, "Limpets")
    await expect(page.locator(".fold", has_text="finished")).to_have_text(
        ["research finished", "poet finished"]
    )
    await expect(page.locator(".markdown")).to_have_text("A couplet.")

    await window.open("agents", page)
    for name in ("verse", "poet"):
        await button(page, f"Edit {name}").click()
        await button(page, "Delete").click()
        await button(page.get_by_role("dialog", name=f"Delete {name}?"), "Delete").click()
        await expect(button(page, f"Edit {name}")).to_have_count(0)
    assert service.parts.specialists.pipelines() == {}


async def test_the_phone_menu_works_by_keyboard_and_the_theme_is_kept(model, window):
    page = await window.open()
    await page.set_viewport_size(PHONE)
    await expect(page.get_by_role("link", name="Usage")).to_be_hidden()
    # The change of width closes the menu, and is only announced with the next frame.
    await page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    await button(page, "Menu").press("Enter")
    await page.get_by_label("Dark theme").check()
    await page.keyboard.press("Escape")
    await expect(button(page, "Menu")).to_be_focused()
    await button(page, "Menu").click()
    await page.get_by_role("link", name="Usage").click()
    await expect(page.get_by_text("Nothing spent")).to_be_visible()
    await page.reload()
    await expect(page.locator("html")).to_have_css("color-scheme", "dark")


async def test_a_memory_is_pinned_from_its_card(model, window, service):
    await service.assistant.remember("The lift is out of order.")
    page = await window.open("memories")
    await page.get_by_text("The lift is out of order.").click()
    await button(page, "Pin").click()
    await expect(page.locator(".row")).to_contain_text("Pinned")
    await service.assistant.chat("Hello")
    assert "lift" in model.requests[-1].system


async def test_the_first_connection_is_drawn_with_its_ends_apart(model, window):
    page = await window.open()
    one, other = await page.evaluate(
        "import('/screens/memories/layout.js').then((it) => it.layOut(2, [[0, 1]]))"
    )
    assert abs(one["x"] - other["x"]) > 50


async def test_forgetting_names_the_reminder_that_still_says_it(model, window, service):
    service.parts.keeper.remember("The locker code is 4821")
    job = Schedule(service.assistant.home.database).add(Reminder("Try 4821"), Cron("UTC", "0 9 * * *"))
    page = await window.open("memories")
    await page.locator(".row .icon-button").click()
    await button(page.get_by_role("dialog"), "Forget").click()
    await expect(page.get_by_text(f"limpet jobs remove {job.id}")).to_be_visible()


async def test_a_chat_shows_what_came_of_its_research(model, window, service):
    service.add_chat("kelp", "Look into kelp", "It has started.")
    Outbox(service.assistant.home.database).post("Saved as `Kelp.md`.", chat="kelp", priority="low")
    page = await window.open("chat/kelp")
    await expect(page.locator(".transcript .callout code")).to_have_text("Kelp.md")
