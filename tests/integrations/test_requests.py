"""The manual's requests bring their tools, on a small window too."""

import pytest

from limpet.core.messages import Note

REQUESTS = {
    "Research this company and save a doc": "deep_research",
    "market analysis for Tesla": "deep_research",
    "prepare me for my 3 o'clock": "calendar_agenda deep_research",
    "what is RAG, explain it properly": "deep_research",
    "Crawl this site into memory": "crawl_site",
    "make that a PDF and open it": "export_document open_document",
    "anything important in my inbox?": "search_mail",
    "find me a free hour on Friday": "calendar_free_slots",
    "move Tuesday's call to 16:00, just this week": "calendar_agenda calendar_move",
    "remind me to ring the garage when I'm back from lunch": "remind",
    "Show my repos": "github_repos",
    "what should I work on in the tide-app repo": "github_overview",
    "create an issue about the auth bug": "github_create_issue",
    "review PR 17": "github_read github_review",
    "search code for check_token": "github_search",
    "check security advisories": "github_advisories",
    "track pallets/click": "github_track",
    "any updates from tracked repos": "github_updates",
    "What's my AWS status": "aws_status",
    "how much am I spending": "aws_spending",
    "is my site up": "server_health",
    "check SSL for this host": "check_certificate",
    "how's my server doing": "server_health",
    "find my CV in Documents": "search_files",
    "what's on my screen": "look_at_screen",
    "click the blue button": "click_on_screen",
    "Run git status": "run_shell",
    "fix the failing test in this repo": "edit_file run_shell",
}


@pytest.fixture
def connected(configure, monkeypatch):
    """In the settings alone: describing a tool asks no service."""
    configure(google={"client_id": "1"}, aws={"regions": ["eu-west-1"]})
    monkeypatch.setenv("GITHUB_TOKEN", "a-token-for-nothing")
    monkeypatch.setenv("DISPLAY", ":none")


@pytest.mark.parametrize(
    ("text", "cure"),
    [("anything important in my inbox?", "limpet connect mail"), ("Show my repos", "limpet keys set github")],
)
async def test_a_service_that_is_not_connected_costs_one_line_until_it_is(limpet, model, request, text, cure):
    chat = limpet.session()
    await chat.send(text)
    assert model.last.count(cure) == 1
    assert not any(name in model.last for name in ("search_mail: ", "github_repos: "))
    request.getfixturevalue("connected")
    await chat.send(text)
    assert f"{REQUESTS[text]}: " in model.last


@pytest.mark.parametrize("window", [4096, 128_000])
async def test_each_request_brings_the_tools_that_it_needs(connected, limpet, model, window):
    model.window = window
    lacking = {}
    for text, needed in REQUESTS.items():
        await limpet.session().send(text)
        request = model.requests[-1]
        lines = [line for note in request.messages[-1].of(Note) for line in note.text.splitlines()]
        known = {spec.name for spec in request.tools} | {line.partition(":")[0] for line in lines}
        if absent := set(needed.split()) - known:
            lacking[text] = absent
    assert lacking == {}
