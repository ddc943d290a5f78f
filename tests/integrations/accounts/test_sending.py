from limpet.core.effects import Effect
from limpet.integrations import domain_tools

KEY = "a-token-for-nothing"
_ANY = {"string": KEY, "array": [KEY], "integer": 1}


async def test_no_tool_that_reaches_others_passes_on_a_key(google, owner, limpet, configure, monkeypatch):
    configure(github={"base_url": google.url})
    monkeypatch.setenv("GITHUB_TOKEN", KEY)
    outward = [
        each
        for each in domain_tools(limpet.parts)
        if each.effect in (Effect.SEND, Effect.DRAFT, Effect.IRREVERSIBLE) and each.name != "triage_mail"
    ]
    assert {"send_mail", "calendar_create", "github_comment"} < {each.name for each in outward}
    for each in outward:
        schema = each.schema()
        arguments = {
            name: field["enum"][0] if "enum" in field else _ANY[field["type"]]
            for name, field in schema["properties"].items()
            if name in (*schema["required"], "repo")
        }
        assert "one of the owner's keys" in await owner.fails(each.name, **arguments), each.name
    assert (owner.asked, google.exchanges) == ([], [])
