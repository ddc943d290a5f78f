"""What the voice benchmark says, and in which voices."""

import random
import re
import sysconfig
from itertools import cycle
from pathlib import Path

from tests.fakes.speech import spoken

VOICES = ("rms", "en_US-john-medium", "awb", "en_GB-cori-high")
COMMANDS = (
    "What is on my calendar tomorrow?",
    "Remind me to water the tomatoes tonight.",
    "How long does it take to boil an egg?",
    "Read me the latest message from the office.",
    "Is it going to rain this afternoon?",
    "Find the notes from yesterday's meeting.",
    "Where did I leave the spare keys?",
    "Write a short letter to the landlord.",
    "When does the last train leave the city?",
    "Put coffee and bread on the shopping list.",
    "Tell me something about whales.",
    "Did the build finish without errors?",
    "Move my dentist appointment to Friday.",
    "Which book was I reading last summer?",
    "Play some quiet piano music.",
    "How much did I spend on travel this month?",
    "Search the web for a good soup recipe.",
    "Wake me up early on Monday morning.",
    "Explain how the tides work.",
    "Who is coming to dinner on Saturday?",
)
INTERRUPTERS = ("slt", "kal16", "en_US-ljspeech-medium")
"""The last is the voice that they interrupt."""
INTERRUPTIONS = (
    "Stop, please.",
    "One moment.",
    "Enough.",
    "Pause.",
    "Which one was that?",
    "Faster, please.",
    "That is wrong.",
    "Go back a bit.",
    "Make it shorter.",
    "Hold that thought.",
    "Can you spell it?",
)
NEAR_TWINS = (
    "Hey, limit your screen time.",
    "Hey, limits are good for you.",
    "Hey Linda, is that yours?",
    "They limped off the pitch.",
    "Hey, lend it to me.",
    "Hey, lamb is on offer.",
)


def commands(count, before=""):
    """Pairs of text and sound. Each round through the commands moves the voices on by one."""
    return [
        (text, spoken(f"{before}{text}", VOICES[(number + number // len(COMMANDS)) % len(VOICES)]))
        for number, text in zip(range(count), cycle(COMMANDS))
    ]


def interruptions(count):
    return [
        (text, spoken(text, voice))
        for _, text, voice in zip(range(count), cycle(INTERRUPTIONS), cycle(INTERRUPTERS))
    ]


def near_twins():
    return [spoken(text, voice) for text in NEAR_TWINS for voice in VOICES]


def chatter():
    """Other speech without end: clauses from Python's own reference manual, in the quicker voices."""
    manual = Path(sysconfig.get_path("stdlib"), "pydoc_data", "topics.py").read_text(encoding="utf-8")
    prose = " ".join(re.sub(r"\\n|['\"]", " ", manual).split())
    clauses = sorted(
        {each for each in re.split(r"[.,;:] ", prose) if re.fullmatch(r"[A-Za-z ]{10,90}", each)}
    )
    random.Random(1).shuffle(clauses)
    for clause, voice in zip(cycle(clauses), cycle(("rms", "awb", "en_US-john-medium", "awb", "rms"))):
        yield spoken.__wrapped__(clause, voice)


def word_errors(wanted, heard):
    wanted, heard = (re.findall(r"[\w']+", each.lower()) for each in (wanted, heard))
    row = list(range(len(heard) + 1))
    for number, word in enumerate(wanted, 1):
        above, row = row, [number]
        for place, other in enumerate(heard):
            row.append(min(above[place] + (word != other), above[place + 1] + 1, row[-1] + 1))
    return row[-1]
