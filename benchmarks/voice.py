"""Voice: the delay beside stock Pipecat, word errors, waking, interrupting, and the cost of waiting."""

import argparse
import asyncio
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import Limpet, isolate
from benchmarks.voice_speech import VOICES, chatter, commands, interruptions, near_twins, word_errors
from limpet import Assistant
from limpet.progress import silent
from limpet.settings.voice import VoiceSettings
from limpet.voice import engines
from limpet.voice.audio import MICROPHONE_RATE, decode
from limpet.voice.detector import speech_detector
from limpet.voice.ears import Ears
from limpet.voice.piper import voice_file
from limpet.voice.wake import wake_for
from limpet.voice.whisper_model import converted
from tests.fakes.acoustics import Acoustics
from tests.fakes.echoing_room import EchoingRoom
from tests.fakes.model_server import ModelServer
from tests.fakes.speech import recording, with_noise, write_wav

DEFAULTS = VoiceSettings()
REPLY = "Of course, that is all done."
GAP_SECONDS = 4
AUDIBLE = 0.01
PARTS = ("delay", "words", "wake", "false-wakes", "interrupting", "waiting")


def sounded(file):
    return np.flatnonzero(np.abs(decode(file.read_bytes())) > AUDIBLE) / MICROPHONE_RATE


def delay(options, limpet, server):
    """Each program hears the same file. The first command warms it up, and is not counted."""
    sound, spans = recording(0.5), []
    for _, command in commands(options.turns + 1):
        spans.append(np.array([len(sound), len(sound) + len(command)]) / MICROPHONE_RATE)
        sound = recording(sound, command, GAP_SECONDS)
    heard, said = write_wav(limpet.home / "in.wav", with_noise(sound, 40)), limpet.home / "out.wav"
    limpet.run("voice", "--no-wake", "--input", heard, "--output", said)
    results = {"Limpet": sounded(said)}
    if options.pipecat:
        weights = converted(DEFAULTS.whisper_model, silent), voice_file(DEFAULTS.piper_voice, silent)
        script = Path(__file__).with_name("voice_pipecat.py")
        command = [options.pipecat, "-P", script, heard, *weights, server.base_url]
        done = subprocess.run(command, capture_output=True, text=True, env=limpet.environment)
        assert done.returncode == 0, done.stderr[-3000:]
        results["Pipecat"] = np.array(json.loads(done.stdout))
    for name, times in results.items():
        waits = [1000 * min([*times[times > end] - end, GAP_SECONDS]) for _, end in spans[1:]]
        over = sum(any((times > end - 0.2) & (times < end)) for _, end in spans[1:])
        median, p95 = np.percentile(waits, [50, 95])
        print(f"delay, {name}: median {median:.0f} ms, p95 {p95:.0f} ms, of {sorted(map(round, waits))}")
        print(f"delay, {name}: {over} replies began before the command had ended")


async def words(options, parts):
    whisper, names = engines.local_recogniser(parts), ["Limpet"]
    said = commands(options.tries)
    clips = [
        (text, with_noise(recording(0.3, each, 0.15), 20, seed)) for seed, (text, each) in enumerate(said)
    ]
    total = sum(len(text.split()) for text, _ in said)
    for name, window in (("short window", {}), ("full window", {"shortest": 30})):
        errors, started = 0, time.perf_counter()
        for text, clip in clips:
            heard = await whisper.use(
                lambda model, clip=clip, window=window: model.read(clip, names, **window)
            )
            errors += word_errors(text, heard)
        each = (time.perf_counter() - started) / len(clips)
        print(f"word errors, {name}: {errors / total:.1%} of {total} words, {each * 1000:.0f} ms a command")
    texts, sounds = zip(*commands(16), strict=True)
    long = recording(*(piece for sound in sounds for piece in (0.3, sound)))
    hearing = whisper.listen(names, print)
    hearing.feed(long)
    errors, total = word_errors(" ".join(texts), await hearing.text()), len(" ".join(texts).split())
    print(f"word errors, {len(long) / MICROPHONE_RATE:.0f} s of speech: {errors} in {total} words")


class _WokeError(Exception):
    pass


class _Sleeper:
    is_attending = False

    def overheard(self, frame, is_speech):
        return is_speech

    def began(self, opening):
        raise _WokeError


async def wakes(parts, sound):
    try:
        await Ears(speech_detector(), wake_for(parts), _Sleeper()).hear(sound)
    except _WokeError:
        return True
    return False


async def wake(options, parts):
    said = [recording(0.7, sound, 1) for _, sound in commands(options.tries, "Hey Limpet, ")]
    for name, decibels in (("clean", 50), ("10 dB of noise", 10)):
        heard = [await wakes(parts, with_noise(sound, decibels, seed)) for seed, sound in enumerate(said)]
        print(f"wake, {name}: {sum(heard)} of {len(heard)}")
    woken = [await wakes(parts, with_noise(recording(0.7, each, 1), 50)) for each in near_twins()]
    print(f"wake, by near twins: {sum(woken)} of {len(woken)}")


async def false_wakes(options, parts):
    """Half of the clauses are clean, and half at 10 dB of noise."""
    seconds = count = spent = 0
    for number, clause in enumerate(chatter()):
        sound = with_noise(
            recording(0.4, clause, max(1.3 - len(clause) / MICROPHONE_RATE, 0)), (50, 10)[number % 2], number
        )
        started = time.process_time()
        count += await wakes(parts, sound)
        spent, seconds = spent + time.process_time() - started, seconds + len(sound) / MICROPHONE_RATE
        if seconds >= 60 * options.minutes:
            break
    print(f"false wakes: {count} in {seconds / 60:.0f} min, on {spent / seconds:.1%} of a core")


async def interrupting(options, assistant, server):
    server.default = "A lighthouse warns ships off the rocks, with a beam that sweeps the coast. " * 3
    question, results, errors, total = commands(1)[0][1], [], 0, 0
    for number, (text, sound) in enumerate(interruptions(options.tries)):
        room = EchoingRoom(Acoustics.at_random(2000 + number))
        result = await room.interrupt(assistant, question, sound, after=1 + number % 7 * 0.45)
        results.append(result)
        errors, total = errors + word_errors(text, " ".join(result.heard)), total + len(text.split())
        if result.delay > 0.2 or len(result.heard) != 1:
            print(f"interrupting, {text!r}: {result.delay * 1000:.0f} ms, heard {result.heard}")
    server.default = REPLY
    stops = sorted(round(each.delay * 1000) for each in results)
    missed, stutters = sum(not each.heard for each in results), sum(each.stutters for each in results)
    print(f"interrupting, with echo: median {np.median(stops):.0f} ms, of {stops}")
    print(f"interrupting, with echo: went on after {missed}; paused {stutters} times for its own echo")
    print(f"interrupting, with echo: {errors} word errors in {total}")


def waiting(limpet):
    hum = np.random.default_rng(1).normal(0, 0.003, 60 * MICROPHONE_RATE).astype(np.float32)
    process = limpet.start("voice", "--input", write_wav(limpet.home / "hum.wav", hum))
    time.sleep(4)
    while process.cpu_percent(1) > 25:  # Still loading.
        pass
    print(f"waiting: {process.cpu_percent(10):.1f}% of a core, {process.memory_info().rss / 1e6:.0f} MB")
    process.terminate()
    process.wait()


async def in_this_process(options, limpet, server):
    async with Assistant(home=limpet.paths.settings.parent) as assistant:
        for name, measure in (("words", words), ("wake", wake), ("false-wakes", false_wakes)):
            if name in options.only:
                await measure(options, assistant.parts)
        if "interrupting" in options.only:
            await interrupting(options, assistant, server)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pipecat", help="the Python of an environment with pipecat-ai[whisper,piper,silero]"
    )
    parser.add_argument(
        "--turns", type=int, default=8, help="commands to time; each takes 6 s in each program"
    )
    parser.add_argument("--tries", type=int, default=40, help="for word errors, waking and interrupting")
    parser.add_argument("--minutes", type=float, default=10, help="of other speech, for false wakes")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    converted(DEFAULTS.whisper_model, silent)
    for name in (DEFAULTS.piper_voice, *(each for each in VOICES if "-" in each)):
        voice_file(name, silent)
    isolate()
    with tempfile.TemporaryDirectory() as scratch, ModelServer(default=REPLY) as server:
        limpet = Limpet(Path(scratch) / "home", server)
        os.environ.update(server.env())
        if "delay" in options.only:
            delay(options, limpet, server)
        if "waiting" in options.only:
            waiting(limpet)
        asyncio.run(in_this_process(options, limpet, server))


if __name__ == "__main__":
    main()
