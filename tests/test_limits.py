"""The limits in docs/limits.md that guard against a small input with a huge cost, at their real values.

Each runs in a process that has little memory and little processor time, and must end in its own refusal.
"""

import gzip
import json
import os
import subprocess
import tarfile
import zlib

import pytest

from limpet.backup.layout import MANIFEST
from limpet.paths import write_private
from tests.fakes.command import LIMPET, run
from tests.fakes.documents import pdf, word
from tests.fakes.model_server import Call, Fail, ModelServer, Raw, Say

resource = pytest.importorskip("resource")

MEMORY_BYTES = 600_000_000
PROCESSOR_SECONDS = 20
MB = 1_000_000
HUGE = 8_000 * MB


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))


def capped(*arguments, status=1, **options):
    done = run(*map(str, arguments), status=status, preexec_fn=cap, **options)
    return done.stdout + done.stderr


@pytest.fixture(autouse=True)
def server(configure, monkeypatch):
    configure(memory={"embed_provider": "none"})
    with ModelServer() as running:
        for name, value in (running.env() | {"OPENBLAS_NUM_THREADS": "1"}).items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def saved(tmp_path):
    """Writes a file, and lengthens it to `size` without using the disk."""

    def saved(name, content, size=None):
        write_private(path := tmp_path / "source" / name, content)
        if size:
            os.truncate(path, size)
        return path

    return saved


def table(rows):
    return f"<tbl>{rows}</tbl>"


CELL = "<tr><tc><tcPr>{}</tcPr><p><r><t>Rent</t></r></p></tc></tr>"
DOCUMENTS = {
    "a PDF of too many pages": ("a.pdf", lambda: pdf("a", pages=5001), "5,000 pages"),
    "a PDF that unpacks without end": ("a.pdf", lambda: pdf(" " * 80 * MB), "once unpacked"),
    "a PDF whose pages share a stream": ("a.pdf", lambda: pdf("a" * MB, pages=1000), "once unpacked"),
    "a Word file that unpacks without end": ("a.docx", lambda: word(" " * 100 * MB), "once unpacked"),
    "a Word file of empty paragraphs": ("a.docx", lambda: word("<p/>" * 10 * MB), "once unpacked"),
    "a Word file nested without end": ("a.docx", lambda: word("<tbl>" * 9999 + "</tbl>" * 9999), "damaged"),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_document_past_a_limit_is_refused(saved, kind):
    name, content, refusal = DOCUMENTS[kind]
    assert refusal in capped("import", "notes", saved(name, content()))


@pytest.mark.parametrize("size", [100 * MB + 1, HUGE])
def test_a_file_over_100_mb_is_not_read(saved, size):
    assert "larger than 100 MB" in capped("chat", "--attach", saved("a.txt", "a", size), "Hi", status=2)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.docx", lambda: word(table(CELL.format('<gridSpan val="2000000000"/>')))),
        ("a.docx", lambda: word(table(CELL.format("<vMerge/>") * 5000))),
        ("a.md", lambda: "- - - - - - a\n" * 25_000),
    ],
    ids=["an endless cell", "a long merged column", "a list of lists"],
)
def test_a_costly_shape_within_the_limits_is_read(saved, name, content):
    assert "passage" in capped("import", "notes", saved(name, content()), status=0)


def test_a_chat_logs_endless_line_costs_only_itself(saved):
    log = saved("log", '{"text": "Sound"}\n{"text": "', MEMORY_BYTES)
    assert "1 turn.\nSkipped 1: longer than 10,000,000" in capped("import", "chat", log, status=0)


def test_a_crabs_line_that_is_torn_without_end_costs_only_itself(saved):
    saved("identity.json", '{"name": "Pip"}')
    stream = saved("memory_stream.jsonl", '{"id":!' * MB + '\n{"content": "Sound"}')
    assert "1 thought.\nSkipped 1" in capped("import", "hermitclaw", stream, status=0)


def doubling(form):
    return "a0: &a0 {x: y}\n" + "".join(f"a{n + 1}: &a{n + 1} {form.format(f'*a{n}')}\n" for n in range(40))


SETTINGS = {
    "aliases": ("config.yaml", doubling("[{0}, {0}]")),
    "merges": ("config.yaml", doubling("{{<<: [{0}, {0}]}}")),
    "a circle": ("config.yaml", "a: &a [*a]"),
    "deep YAML": ("config.yaml", "a: " + "[" * 100_000),
    "deep JSON": ("config.json", '{"a":' * 100_000),
    "long JSON": ("config.json", json.dumps({"a": "x" * MB})),
}


@pytest.mark.parametrize("kind", SETTINGS)
def test_another_assistants_endless_settings_are_skipped(saved, kind):
    saved("MEMORY.md", "- Sound")
    said = capped("import", "openclaw", saved(*SETTINGS[kind]).parent, status=0)
    assert "1 note.\nSkipped 1: the settings hold over 1 MB, or are nested too deeply" in said


@pytest.mark.parametrize(
    ("text", "size", "refusal"),
    [
        ("#", MB + 1, "over 1 MB"),
        ("#", HUGE, "over 1 MB"),
        ("a = " + "[" * 100_000, None, "nested too deeply"),
        ("a." * 400_000 + "a = 1", None, "nested too deeply"),
    ],
    ids=["long", "huge", "lists", "dotted key"],
)
def test_endless_settings_are_refused(paths, saved, text, size, refusal):
    saved("limpet.toml", text, size).replace(paths.settings)
    assert refusal in capped("config", "show")


def header(name, size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize(
    ("member", "refusal"),
    [(header("data/a", 10**18), "no room"), (header("pax", 1000 * MB, tarfile.XHDTYPE), "damaged")],
    ids=["a file", "a header"],
)
def test_an_export_that_unpacks_without_end_is_refused(saved, member, refusal):
    manifest = b'{"format": 1, "schema": 1}'.ljust(tarfile.BLOCKSIZE)
    start = gzip.compress(header(MANIFEST, len(manifest)) + manifest + member)
    assert refusal in capped("restore", saved("export", start + gzip.compress(bytes(MB)) * 1000))


@pytest.mark.parametrize("size", [5 * MB + 1, HUGE])
@pytest.mark.parametrize("command", ["chat", "remember", "search"])
def test_too_long_a_text_on_standard_input_is_refused(saved, command, size):
    with saved("text", "a", size).open() as text:
        done = subprocess.run(
            [*LIMPET, command, "-"], stdin=text, capture_output=True, preexec_fn=cap, check=False
        )
    assert b"over 5,000,000 characters" in done.stderr


def packed(size):
    packer = zlib.compressobj(1, wbits=31)
    return b"".join([*(packer.compress(b"a" * MB) for _ in range(size // MB)), packer.flush()])


@pytest.mark.parametrize(
    ("page", "result"),
    [
        (lambda: Fail(200, headers={"Content-Encoding": "gzip"}, body=packed(MEMORY_BYTES)), "20 MB"),
        (lambda: Fail(200, body=f"<p>Sound{' ' * MB}on"), "Sound"),
        (lambda: Fail(200, body="<p>Sound " + "\\(" * MB), "Sound"),
    ],
    ids=["unpacks without end", "is mostly blank", "never closes a formula"],
)
def test_a_fetch_ends_though_the_page(server, configure, page, result):
    server.documents["/page"] = page()
    configure(web={"allow_hosts": [server.url.removeprefix("http://")]})
    server.script(Say(calls=[Call("fetch_url", {"url": f"{server.url}/page"})]))
    capped("chat", f"Read {server.url}/page", status=0)
    assert result in server.chats[-1].last_text


def test_a_models_endless_answer_is_given_up(server):
    server.default = Raw([b"data: ", *[b"a" * MB] * 1000])
    assert "did not answer as a model API does" in capped("chat", "Hello")


@pytest.mark.parametrize(
    "reply",
    [
        "<function=a>" + "<parameter=a>x" * 70_000 + "</function>",
        "<function=a><parameter=" + "a" * MB + "</function>",
        "<｜tool▁calls▁begin｜>" + "<｜tool▁call▁begin｜>a{" * 50_000,
        '<tool_call>{"name": "a", "arguments": {"b": ' + "(" * MB + "}}",
        '<tool_call>{"name": "a", "arguments": {"b": ' + "[" * MB + "]" * MB + "}}",
    ],
    ids=["parameters", "a name", "calls", "brackets", "nesting"],
)
def test_a_call_that_runs_wild_gets_an_error_and_the_chat_goes_on(server, reply):
    server.script(Say([reply]))
    assert capped("chat", "Hello", status=0).startswith("OK.\n→ a")
