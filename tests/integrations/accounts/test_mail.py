import io
import re
import time
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import make_msgid

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.core.wording import approval_details
from limpet.integrations.mail.composing import Outgoing
from limpet.integrations.mail.letters import Letter
from limpet.integrations.results import line
from tests.fakes.google import OWNER
from tests.fakes.scripted import call

HARBOUR = "harbour@example.com"


def letter(subject="Mooring", body="It is due.", files=(), **headers):
    message = EmailMessage(policy.SMTP)
    usual = {
        "From": f"Harbour <{HARBOUR}>",
        "To": OWNER,
        "Subject": subject,
        "Message_ID": make_msgid(domain="x.example"),
    }
    for name, value in (usual | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    for name, data in files:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


async def ids(owner, **query):
    return re.findall(r"^id (.+?) \|", await owner("search_mail", **query), re.MULTILINE)


async def test_a_search_pages_from_the_newest_and_keeps_to_its_conditions(mail, owner):
    for age in range(20):
        mail.deliver(letter(f"Tide {age}."), at=time.time() - age * 86400)
    mail.deliver(
        letter("Größe", "Die Länge (total) {3}", From="werft@example.de"), at=time.time() - 30 * 86400
    )
    first, second = [await owner("search_mail", page=page) for page in (1, 2)]
    assert re.findall(r"Tide (\d+)", first + second) == [str(age) for age in range(20)]
    assert ("page=2" in first, "page=3" in second) == (True, False)
    assert len(await ids(owner, since="yesterday")) == 2
    assert "Größe" in await owner("search_mail", words="Länge (total) {3}", sender="werft", subject="Größe")
    assert await ids(owner, subject='x" OR ALL\r\nA DELETE INBOX') == []
    assert "There are: inbox" in (await owner.fails("search_mail", folder="Boats")).replace("INBOX", "inbox")


async def test_reading_a_thread_and_its_attachment_leaves_it_unread_and_labels_the_chat(mail, owner, limpet):
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph("Berth 12")
    document.save(file)
    mail.deliver(letter(Message_ID="<1@x.example>"), at=time.time() - 60)
    mail.deliver(
        letter(
            "Re: Mooring",
            "Attached.\n> It is due.",
            [("a.docx", file.getvalue())],
            References="<1@x.example>",
        )
    )
    newest, _ = await ids(owner)
    thread = await owner("read_mail", id=newest)
    assert (thread.count("It is due."), "Attachment 1: a.docx" in thread) == (1, True)
    assert "Berth 12" in await owner("read_mail_attachment", id=newest)
    label = limpet.parts.sessions.history(owner.chat.id).view().label
    assert (label.outside, label.private) == (True, True)
    assert len(await ids(owner, unread=True)) == 2
    assert "not a message's id" in await owner.fails("read_mail", id="../profile")


async def test_triage_asks_nothing_and_can_be_taken_back(mail, owner):
    mail.deliver(letter())
    for action in ("read", "star"):
        await owner("triage_mail", ids=await ids(owner), action=action)
    assert (await owner("search_mail")).endswith("Mooring | starred")
    for source, action in (("inbox", "archive"), ("archive", "trash"), ("trash", "inbox")):
        await owner("triage_mail", ids=await ids(owner, folder=source), action=action)
        assert await ids(owner, folder=source) == []
    assert len(await ids(owner)) == 1
    assert owner.asked == []


async def test_a_send_asks_with_every_recipient_and_goes_once(mail, owner, paths):
    paths.workspace.mkdir(parents=True, exist_ok=True)
    (paths.workspace / "plan é.pdf").write_bytes(b"%PDF-\xff")
    arguments = {
        "to": ["Yard <A@example.com>, b@example.com"],
        "bcc": ["c@example.com"],
        "subject": "Olá\r\nBcc: d@example.com",
        "body": "Até já\n.\n",
        "attachments": ["plan é.pdf"],
    }
    owner.answer = "no"
    await owner.fails("send_mail", **arguments)
    assert mail.sent == []
    owner.answer = "once"
    await owner("send_mail", **arguments)
    [(recipients, message)] = mail.sent
    assert owner.asked[-1].question == f"Send this to {', '.join(recipients)}?"
    assert recipients == ["a@example.com", "b@example.com", "c@example.com"]
    assert (message["Subject"], message["Bcc"]) == (owner.asked[-1].input["subject"], None)
    assert message.get_body().get_content().splitlines() == ["Até já", "."]
    assert [(each.get_filename(), each.get_content()) for each in message.iter_attachments()] == [
        ("plan é.pdf", b"%PDF-\xff")
    ]
    assert len(await ids(owner, folder="sent")) == 1


async def test_a_reply_shows_where_it_really_goes_and_joins_the_thread(mail, owner):
    mail.deliver(
        letter(Reply_To="other@example.net", Cc=f"crew@example.com, {OWNER}", Message_ID="<1@x.example>"),
        at=time.time() - 60,
    )
    [mail_id] = await ids(owner)
    await owner("draft_mail", id=mail_id, body="Perhaps.")
    assert (mail.sent, owner.asked, len(await ids(owner, folder="drafts"))) == ([], [], 1)
    await owner("reply_to_mail", id=mail_id, body="Paid.", everyone=True)
    [(recipients, message)] = mail.sent
    assert recipients == ["other@example.net", "crew@example.com"]
    shown = approval_details(owner.asked[0])
    assert all(each in shown for each in (*recipients, "subject: Re: Mooring", "Paid."))
    assert message["In-Reply-To"] == "<1@x.example>"
    thread = await owner("read_mail", id=mail_id)
    assert ("Paid." in thread, "Perhaps." in thread) == (True, False)


async def test_a_message_that_goes_while_it_is_listed_hides_no_other(gmail, google, owner, monkeypatch):
    gmail.deliver(letter())
    listed = google.gmail.list
    monkeypatch.setattr(
        google.gmail, "list", lambda request: {"messages": [{"id": "0"}, *listed(request)["messages"]]}
    )
    assert len(await ids(owner)) == 1


async def test_what_the_server_refuses_is_reported(imap, owner):
    said = await owner("send_mail", to=[HARBOUR, "x@nowhere.example"], subject="Hi", body="Hi")
    assert said == f"Sent to {HARBOUR}. The server refused x@nowhere.example (No such user)."
    assert "Nothing was sent" in await owner.fails(
        "send_mail", to=["x@nowhere.example"], subject="Hi", body="Hi"
    )
    assert "not a mail address" in await owner.fails("send_mail", to=["the harbour"], subject="Hi", body="Hi")


async def test_limpets_own_files_cannot_be_attached(gmail, owner, paths):
    said = await owner.fails(
        "send_mail", to=[HARBOUR], subject="Hi", body="Hi", attachments=[str(paths.keys)]
    )
    assert ("off limits" in said, gmail.sent) == (True, [])


async def test_the_watcher_tells_once_of_new_mail_that_matters_with_no_model(mail, owner, model, configure):
    configure(mail={"important": ["@bank.example"]})
    await owner("send_mail", to=[HARBOUR], subject="Berth?", body="Any?")
    mail.deliver(letter("Old"))
    await owner("watch_mail")
    calls = len(model.requests)
    assert await owner.hears() == []
    mail.deliver(letter("Offers", List_Id="<news.example.com>"))
    mail.deliver(letter("URGENT", From="stranger@example.net", Importance="high"))
    mail.deliver(letter("Card", From="cards@bank.example"))
    mail.deliver(letter("`![Berth](x)"))
    assert await owner.hears() == [
        f"New mail:\n\n- `Harbour <{HARBOUR}>`: `'![Berth](x)`\n- `cards@bank.example`: `Card`"
    ]
    assert (await owner.hears(), len(model.requests)) == ([], calls)


@pytest.mark.parametrize("tool", ["send_mail", "draft_mail"])
async def test_a_file_that_holds_a_key_is_not_attached(gmail, google, owner, paths, tool):
    paths.workspace.mkdir(parents=True, exist_ok=True)
    (paths.workspace / "setup.txt").write_bytes(b"\xffsecret=a-client-secret")
    said = await owner.fails(tool, to=[HARBOUR], subject="Hi", body="Hi", attachments=["setup.txt"])
    assert ("setup.txt holds one of the owner's keys" in said, google.gmail.messages) == (True, {})


@given(
    st.lists(
        st.sampled_from(["=?utf-8?q?a=0ABcc:_x?=", "\r\n", " ", "é", "海", "word", "x" * 90]),
        min_size=1,
        max_size=9,
    )
)
def test_any_subject_arrives_as_it_was_shown(pieces):
    subject = line("".join(pieces), 500)
    built = Outgoing(to=(HARBOUR,), subject=subject, body="Hi").message("Owner, Thé", OWNER, [])
    arrived = message_from_bytes(built.as_bytes(), policy=policy.default)
    assert (arrived.get("Subject", "").strip(), arrived["Bcc"], arrived.get_content().strip()) == (
        subject,
        None,
        "Hi",
    )


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"Content-Type: text/plain; charset=windows-1252\n\ncaf\xe9", "café"),
        (b"Content-Type: text/plain; charset=unknown-8bit\n\ncaf\xc3\xa9", "café"),
        (b"From: a@\nTo: <\nDate: never\n\ncaf\xc3\xa9", "café"),
        (
            b"Content-Type: text/html\n\n<style>p{}</style><p>A&amp;B<p><a href='https://x.example'>Pay</a>",
            "A&B\nPay <https://x.example>",
        ),
        (
            b"Content-Type: text/html\n\n<html><head><title>T</title></head><body>Hi</body></html><p>End",
            "Hi\nEnd",
        ),
        (b"Content-Type: text/html\n\n", ""),
        (b"Content-Type: multipart/mixed; boundary=gone\n\nNo parts", ""),
    ],
)
def test_mail_is_read_as_it_is_really_sent(content, text):
    found = Letter(b"Subject: Gr\xc3\xbc\xc3\x9fe =?iso-8859-1?q?=E9?=\n" + content)
    assert (found.header("Subject"), found.text(), found.addresses("From"), found.attachments()) == (
        "Grüße é",
        text,
        (),
        [],
    )


async def test_a_mail_that_was_read_cannot_have_mail_trashed_unasked(mail, owner, limpet, model):
    mail.deliver(letter())
    [found] = await ids(owner)
    model.says(call("read_mail", id=found), call("triage_mail", ids=[found], action="trash"))
    await limpet.session().send("Carry on.")
    assert "Refused" in model.results[-1].text
    assert await ids(owner) == [found]
