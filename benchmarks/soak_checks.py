"""What must hold after the soak run. Each check prints its figures, and returns whether it passed."""

from array import array
from collections import Counter

import msgspec

from benchmarks.soak_traffic import MARK
from limpet.core.messages import Message, ToolCall, ToolOutput
from limpet.memory.recall.postings import COUNT_BITS, Postings
from limpet.memory.recall.terms import terms

EVERY_MINUTE = "Stretch"
_SAVED = """SELECT body FROM messages WHERE json_extract(body, '$.role') = 'user'
    UNION ALL SELECT body FROM inbox UNION ALL SELECT text FROM memories WHERE kind = 'note'"""


def nothing_is_lost(database, way):
    saved = set(MARK.findall(" ".join(text.replace("\\n", " ") for (text,) in database.rows(_SAVED))))
    lost = {mark for mark in way.acknowledged - saved if not mark.startswith("reminder")}
    kinds = Counter(mark.rstrip("0123456789") for mark in way.acknowledged)
    print(f"{way.name}: {listed(kinds)} acknowledged; {len(lost)} not in the store", *sorted(lost))
    return not lost


def each_is_answered_once(app, provider):
    """Or, where the provider failed, the sender was told so."""
    texts = Counter(text for text in app.fake.texts if MARK.search(text))
    answers = Counter(mark for text in texts for mark in set(MARK.findall(text)))
    twice = [mark for mark, count in answers.items() if count > 1]
    resent = sum(texts.values()) - len(texts)
    paused = [text for text in texts if "is paused" in text]
    print(
        f"{app.name}: {len(ignored(app, provider))} ignored, {len(app.unanswered())} with no answer, "
        f"{len(paused)} tasks paused, {len(twice)} answered twice, {resent} sent twice",
        *sorted(ignored(app, provider)),
        *twice,
    )
    return not (ignored(app, provider) or twice or (resent and app.fake.drops_repeats))


def ignored(app, provider):
    failed = provider.spoiled & app.said.keys()
    return {mark for mark in app.unanswered() if not (mark in failed and app.was_told_of_a_failure(mark))}


def calls_and_results_pair(database):
    """In the stored chats, not in what is sent, which is mended on the way out."""
    calls, results = Counter(), Counter()
    for session, body in database.rows("SELECT session, body FROM messages"):
        message = msgspec.json.decode(body, type=Message)
        calls.update((session, call.id) for call in message.of(ToolCall))
        results.update((session, output.call_id) for output in message.of(ToolOutput))
    odd = (calls - results) + (results - calls)
    print(f"{calls.total()} tool calls, {results.total()} results, {len(odd)} unpaired", *odd)
    return bool(calls) and not odd


def the_store_is_sound(database):
    integrity, orphans = database.value("PRAGMA integrity_check"), database.rows("PRAGMA foreign_key_check")
    memories = dict(database.rows("SELECT number, text FROM memories"))
    postings, holders, missing = Postings(database), {}, 0
    for number, text in memories.items():
        for term in terms(text):
            if term not in holders:
                blocks = postings.read(term, max(memories))
                holders[term] = {
                    first + (at >> COUNT_BITS) for first, each in blocks for at in array("H", each)
                }
            missing += number not in holders[term]
    stray = set().union(*holders.values()) - memories.keys()
    print(
        f"integrity_check: {integrity}; foreign_key_check: {len(orphans)} rows; "
        f"keyword index of {len(memories)} memories: {missing} words missing, {len(stray)} stray"
    )
    return integrity == "ok" and not (orphans or missing or stray)


def no_job_ran_twice(database):
    """One that recurs every minute goes on when the clock is put back, and so meets some minutes again."""
    runs = database.rows("SELECT title, count(*) - 1 FROM runs GROUP BY job, due")
    repeats = sum((Counter({title: again}) for title, again in runs if again), Counter())
    print(f"{len(runs) + repeats.total()} runs of jobs, {repeats.total()} repeated", listed(repeats))
    return repeats.keys() <= {EVERY_MINUTE}


def failures_are_explained(complaints):
    print(
        "What the owner was told:",
        *(f"{count:6} {line}" for line, count in complaints.most_common()),
        sep="\n",
    )
    return not any("Traceback" in line or "hit a bug" in line for line in complaints)


def listed(counts):
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))
