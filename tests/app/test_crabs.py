import asyncio
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import pairwise

import pytest
import pytest_asyncio
from playwright.async_api import expect

from limpet.colony.keeping import Colony
from tests.app.harness import Window, button, say
from tests.app.test_accessibility import faults
from tests.fakes.scripted import call

pytestmark = pytest.mark.asyncio(loop_scope="module")

HOSTILE = '<img src=x onerror="document.title=1"> ![x](https://example.org/x.png)'
PIXELS = "document.querySelector('.room canvas').toDataURL()"
COUNT_FRAMES = """() => {
    const { prototype } = CanvasRenderingContext2D, draw = prototype.drawImage;
    window.drawn = 0;
    prototype.drawImage = function (...all) { window.drawn++; draw.apply(this, all); };
}"""
DROP = """() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["time,height"], "tides.csv"));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


class Stage(Colony):
    """Its crabs do only what a test makes them do, since it holds their locks."""

    def __init__(self, keeper, locks):
        super().__init__(keeper)
        self._locks = locks

    def cast(self, name):
        crab = self.hatch(name)
        self._locks.enter_context(self.lock(crab))
        return crab

    def reflect(self, crab, text, depth, kind):
        sources = [each.memory for each in self.feed.of_kind(crab, kind, 10)]
        self.remember(crab, "reflection", text, 8, depth, sources)

    def publish(self, crab, path, text):
        self.box(crab).write(path, text)
        self.shelf.put(crab, path, text, time.time())
        self.feed.add(crab, "report", path)


@pytest_asyncio.fixture(loop_scope="module")
async def stage(model, service):
    with ExitStack() as locks:
        yield Stage(service.parts.keeper, locks)


def room(page):
    return page.locator(".room").get_by_role("img")


async def open_tab(page, name):
    await page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)


async def test_a_crab_is_hatched_by_keyboard_alone_and_shows_its_traits(stage, window):
    page = await window.open("crabs")
    await expect(page.get_by_role("heading", name="Hatch your first crab")).to_be_visible()
    await page.get_by_label("Name").focus()
    await page.keyboard.type("Pinch")
    await page.keyboard.press("Tab")
    await page.keyboard.type("Knots\n")
    await expect(page.get_by_label("Mash the keyboard")).to_be_focused()
    assert stage.roster.all() == []

    await page.keyboard.type("the quick brown fox jumps\n")
    await expect(page.get_by_role("heading", name="Pinch has hatched!")).to_be_focused()
    [crab] = stage.roster.all()
    assert crab.interest == "Knots"
    await expect(page.locator(".traits .badge")).to_have_text(list(crab.traits.domains))
    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("tab", name="Feed")).to_be_visible()


async def test_the_keys_can_be_skipped_and_a_taken_name_loses_nothing(stage, window):
    stage.cast("Pinch")
    page = await window.open("crabs/hatch")
    await page.get_by_label("Name").fill("pinch")
    await page.get_by_label("Standing interest").fill("Knots")
    await page.get_by_role("button", name="Skip the keys").click()
    await expect(page.get_by_role("alert")).to_contain_text("already a crab named Pinch")
    await page.get_by_label("Name").fill("<b>Wee/Shell?</b>")
    await page.get_by_role("button", name="Skip the keys").click()
    await button(page, "Visit its room").click()

    await expect(page.locator(".home h1")).to_have_text("<b>Wee/Shell?</b>")
    await expect(await open_tab(page, "About")).to_contain_text("Knots")
    assert stage.roster.all()[1].id not in await page.inner_text("body") + page.url


async def test_a_released_crab_goes_and_its_files_stay(stage, window):
    crab = stage.hatch("Pinch")
    stage.adjust(crab, paused=True)
    stage.publish(crab, "research/tides.md", "# Tides")
    page = await window.open("crabs/about")
    await button(page, "Release").click()
    await button(page.get_by_role("dialog"), "Release").click()
    await expect(page.get_by_text("Pinch has gone")).to_be_visible()
    await expect(page.get_by_role("button", name="Skip the keys")).to_be_visible()
    assert stage.roster.all() == []
    assert list(stage.box(crab).root.parent.glob("pinch_box-released-*/research/tides.md"))


async def test_the_room_shows_and_says_each_thing_that_a_crab_does(stage, window):
    crab = stage.cast("Pinch")
    page, pictures = await window.open("crabs"), []
    for words, state, activity in [
        ("Thinking", "thinking", None),
        ("Reflecting", "reflecting", None),
        ("Planning", "planning", None),
        ("Talking to you", "talking", None),
        ("Opening a new file", "new_file", None),
        ("Running a command", "thinking", "shell"),
        ("Running Python", "thinking", "python"),
        ("Searching", "thinking", "searching"),
        ("Writing", "thinking", "writing"),
        ("Reading", "thinking", "reading"),
        ("Asleep", "asleep", None),
    ]:
        stage.roster.update(crab, state=state, activity=activity, location="desk", reason="It is late.")
        await page.locator(f".room [aria-label*='{words}, ']").wait_for()
        await expect(page.locator(".crab-card")).to_contain_text(words)
        pictures.append(await page.evaluate(PIXELS))
    assert len(set(pictures)) == len(pictures)
    await expect(page.locator(".crab-status")).to_have_text("It is late.")


async def test_the_sky_follows_the_clock(stage, window):
    stage.cast("Pinch")
    page = await window.context.new_page()
    await page.clock.install(time=datetime(2030, 6, 1, 12, tzinfo=UTC))
    await window.open("crabs", page)
    await page.wait_for_selector(".pet[style]")
    before = await page.evaluate(PIXELS), await room(page).get_attribute("aria-label")
    await page.clock.fast_forward("12:00:00")
    await expect(room(page)).not_to_have_attribute("aria-label", before[1])
    assert await page.evaluate(PIXELS) != before[0]


async def test_every_walk_arrives_without_crossing_the_furniture(stage, window):
    page = await window.open("crabs")
    walks = await page.evaluate("""async () => {
        const { PLACES, OPEN_FLOOR, route } = await import("/screens/crabs/room/floor.js");
        const spots = [...Object.values(PLACES), ...OPEN_FLOOR], pair = ({ column, row }) => [column, row];
        return spots.flatMap((from) => spots.map((to) => [pair(to), [from, ...route(from, to)].map(pair)]));
    }""")
    desk = {(column, 7) for column in range(7, 11)}
    bed = {(column, row) for column in (1, 2, 3) for row in (8, 9)}
    assert walks
    for goal, way in walks:
        assert way[-1] == goal
        assert (desk | bed).isdisjoint(map(tuple, way))
        assert all(abs(a - c) + abs(b - d) == 1 for (a, b), (c, d) in pairwise(way))


async def test_a_crab_walks_to_bed_and_gets_up_to_stroll(stage, window):
    page = await window.open("crabs")
    slept, visited = await page.evaluate("""async () => {
        const { Walker } = await import("/screens/crabs/room/walker.js");
        const walker = new Walker("desk", "stay"), visited = new Set();
        const pass = (seconds) => {
            for (let frame = 0; frame < seconds * 20; frame++) {
                walker.advance(0.05);
                if (!walker.walking) visited.add(JSON.stringify(walker.position));
            }
            return walker.inBed;
        };
        walker.head("bed", "sleep");
        const slept = [pass(1), pass(10)];
        walker.head("rug", "stroll");
        slept.push(pass(3));
        visited.clear();
        pass(300);
        return [slept, visited.size];
    }""")
    assert slept == [False, True, False]
    assert visited > 3


async def test_genomes_make_crabs_that_look_different(stage, window):
    page = await window.open("crabs")
    different = await page.evaluate("""async () => {
        const load = (name) => import(`/screens/crabs/art/${name}.js`);
        const [{ Crab }, { looksOf }, { picture }] = await Promise.all(["crab", "looks", "pixels"].map(load));
        const seen = new Set(), stance = { x: 20, y: 36, pose: "still", gaze: 0 };
        for (let seed = 0; seed < 40; seed++) {
            const hash = new Uint8Array(await crypto.subtle.digest("SHA-512", Uint8Array.of(seed)));
            const genome = Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
            const portrait = picture(40, 40, (pen) => new Crab(looksOf(genome)).draw(pen, stance, 0));
            seen.add(portrait.getContext("2d").getImageData(0, 0, 40, 40).data.join());
        }
        return seen.size;
    }""")
    assert different == 40


async def test_nothing_is_drawn_unless_it_is_seen_and_may_move(stage, browser, service):
    stage.cast("Pinch")
    small = {"width": 375, "height": 400}
    window = await Window.signed_in(
        browser, service, viewport=small, device_scale_factor=1.5, reduced_motion="no-preference"
    )
    page = await window.open("crabs")
    await page.evaluate(COUNT_FRAMES)

    async def settles_to(*, drawing):
        for _ in range(20):
            await page.evaluate("drawn = 0")
            await page.wait_for_timeout(300)
            if await page.evaluate("drawn > 0") == drawing:
                return True
        return False

    hide = "(value) => { Object.defineProperty(document, 'hidden', { value, configurable: true });"
    hide += "document.dispatchEvent(new Event('visibilitychange')); }"
    assert await settles_to(drawing=True)
    pixels, shown = await room(page).evaluate("(canvas) => [canvas.width, canvas.clientWidth]")
    assert pixels % 192 == 0
    assert pixels >= shown * 1.5
    for stop, start in [
        (lambda: page.evaluate(hide, True), lambda: page.evaluate(hide, False)),
        (page.locator(".composer").scroll_into_view_if_needed, room(page).scroll_into_view_if_needed),
        (
            lambda: page.emulate_media(reduced_motion="reduce"),
            lambda: page.emulate_media(reduced_motion="no-preference"),
        ),
    ]:
        await stop()
        assert await settles_to(drawing=False)
        await start()
        assert await settles_to(drawing=True)
    await window.open("usage", page)
    assert await settles_to(drawing=False)
    await window.context.close()


async def test_messages_files_focus_and_pause_reach_the_chosen_crab_only(stage, window):
    pinch, winkle = stage.cast("Pinch"), stage.cast("Winkle")
    page = await window.open("crabs")
    await page.get_by_role("textbox", name="Message").fill("For Pinch, later")
    await page.locator(".crab-card", has_text="Winkle").click()
    await say(page, "Hello")
    await expect(page.locator(".entry-heard")).to_contain_text("Hello")
    await page.evaluate(DROP)
    await expect(page.locator(".entry-file")).to_contain_text("tides.csv")
    await page.get_by_role("switch", name="Focus").check()
    await button(page, "Pause").click()
    await expect(button(page, "Resume")).to_be_focused()

    assert stage.box(winkle).read("tides.csv") == b"time,height"
    assert [(each.focus, each.paused) for each in stage.roster.all()] == [(False, False), (True, True)]
    assert stage.mail.waiting(pinch) == []
    await page.reload()
    await expect(page.locator(".entry")).to_have_count(2)
    await page.locator(".crab-card", has_text="Pinch").click()
    await expect(page.get_by_role("textbox", name="Message")).to_have_value("For Pinch, later")


async def test_a_living_crab_answers_and_shelves_a_report(model, window, service):
    colony, finished = Colony(service.parts.keeper), asyncio.Event()
    colony.adjust(colony.hatch("Pinch"), paused=True)
    model.says(
        call("respond", message="On it!"),
        call("write_file", path="research/tides.md", content="# Two tides\n\nThere are two bulges."),
        [finished, "That is written up."],
    )
    page = await window.open("crabs")
    await say(page, "Why two tides?")
    await expect(page.locator(".entry-heard")).to_be_visible()
    await button(page, "Resume").click()
    await expect(page.locator(".entry-said")).to_contain_text("On it!")
    await expect(page.locator(".crab-status")).to_have_text("Writing, at the desk.")
    finished.set()
    await button(page, "research/tides.md").click()
    await expect(page.get_by_role("dialog")).to_contain_text("There are two bulges.")


async def test_a_refused_message_comes_back_into_the_box(stage, window):
    stage.cast("Pinch")
    page = await window.open("crabs")
    await say(page, "x" * 20_001)
    await expect(page.locator(".toast")).to_contain_text("Drop more as a file")
    await expect(page.get_by_role("textbox", name="Message")).to_have_value("x" * 20_001)


async def test_the_feed_pages_back_and_makes_up_for_an_outage(stage, window, service):
    crab = stage.cast("Pinch")
    for number in range(120):
        stage.feed.add(crab, "notice", str(number))
    page = await window.open("crabs")
    await expect(page.locator(".entry").last).to_be_in_viewport()
    await service.stop()
    await service.start()
    Colony(service.parts.keeper).feed.add(crab, "notice", "120")
    await expect(page.locator(".entry").last).to_have_text("120")
    while await page.locator(".entry").count() < 121:
        count = await page.locator(".entry").count()
        await page.locator(".scroller").evaluate("(view) => view.scrollTo(0, 0)")
        await expect(page.locator(".entry")).not_to_have_count(count)
    await expect(page.locator(".entry")).to_have_text([str(number) for number in range(121)])


async def test_a_feed_left_open_stays_short(stage, window):
    crab = stage.cast("Pinch")
    page = await window.open("crabs")
    await expect(page.get_by_text("You can say hello first")).to_be_visible()
    with stage.database.transaction():
        for number in range(400):
            stage.feed.add(crab, "notice", str(number))
    await expect(page.locator(".entry").last).to_have_text("399")
    stage.feed.add(crab, "notice", "400")
    await expect(page.locator(".entry").last).to_have_text("400")
    await expect(page.locator(".entry").last).to_be_in_viewport()
    await expect(page.locator(".entry")).to_have_count(300)

    await open_tab(page, "About")
    for number in (401, 402):
        stage.feed.add(crab, "notice", str(number))
        await expect(page.locator(".entry").last).to_have_text(str(number))
    await open_tab(page, "Feed")
    await expect(page.locator(".entry").last).to_be_in_viewport()
    await expect(page.locator(".entry")).to_have_count(300)


async def test_the_plan_tree_and_shelf_grow_live_and_keep_outside_text_as_text(stage, window):
    crab = stage.cast("Pinch")
    page = await window.open("crabs/plan")
    await expect(page.get_by_text("has no plan yet")).to_be_visible()
    stage.box(crab).write("projects.md", f"# Current Focus\nTides {HOSTILE}")
    stage.remember(crab, "planning", "My focus now: tides", 5)
    await expect(page.get_by_role("heading", name="Current Focus")).to_be_visible()

    tree = await open_tab(page, "Reflections")
    stage.remember(crab, "thought", HOSTILE, 5)
    stage.reflect(crab, "Shallow", 1, "thought")
    stage.reflect(crab, "Deep", 2, "reflection")
    await expect(tree.locator(".tree > li > details > summary .verbatim")).to_have_text(["Deep"])
    await tree.get_by_text("Shallow").click()
    await expect(tree.locator("li li li .verbatim")).to_have_text(HOSTILE)

    shelf = await open_tab(page, "Reports")
    stage.publish(crab, "research/tides.md", f"# Two tides\n\n**Bulges** {HOSTILE}")
    await button(shelf, "Two tides").click()
    await expect(page.get_by_role("dialog").locator("strong")).to_have_text("Bulges")
    await expect(page.locator(".stage img, dialog img")).to_have_count(0)


async def test_a_crab_that_is_released_leaves_the_screen(stage, window):
    pinch, winkle = stage.cast("Pinch"), stage.cast("Winkle")
    page = await window.open("crabs")
    stage.release(pinch)
    await expect(page.locator(".home h1")).to_have_text("Winkle")
    stage.release(winkle)
    await expect(page.get_by_role("heading", name="Hatch your first crab")).to_be_visible()


async def test_the_first_load_fetches_nothing_of_the_room(stage, window):
    await window.open()
    assert [url for url in window.requests if "/screens/crabs" in url] == []


async def test_the_nest_and_every_tab_pass_axe_in_both_themes(stage, window):
    page = await window.open("crabs")
    found = {"nest": await faults(page)}
    crab = stage.cast("A crab with a name far too long for any nameplate to hold")
    for kind in ("nudge", "tool", "file", "notice"):
        stage.feed.add(crab, kind, "word" * 40, "run_shell")
    for kind in ("thought", "heard", "said", "planning"):
        stage.remember(crab, kind, "word" * 40, 5)
    stage.reflect(crab, "An insight", 1, "thought")
    stage.publish(crab, "research/tides.md", "# Two tides\n\nBulges.")
    await window.open("crabs/feed", page)
    loaded = {"Feed": ".markdown p", "Plan": "p", "Reflections": ".root", "About": "dl", "Reports": ".row"}
    for tab, part in loaded.items():
        await expect((await open_tab(page, tab)).locator(part).first).to_be_visible()
        found[tab] = await faults(page)
    await button(page, "Two tides").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Bulges")
    found["report"] = await faults(page)
    assert {name: each for name, each in found.items() if each} == {}
