"""The real models, on synthetic voices."""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pyopen_wakeword
import pytest

from limpet.errors import LimpetError
from limpet.vault.passphrase import Passphrase
from limpet.voice import engines
from limpet.voice.audio import MICROPHONE_RATE, decode
from limpet.voice.detector import FRAME, speech_detector
from limpet.voice.names import owner_names
from limpet.voice.wake import wake_for
from tests.fakes.acoustics import Acoustics
from tests.fakes.command import run, spawn, wait_for
from tests.fakes.echoing_room import EchoingRoom
from tests.fakes.model_server import ModelServer
from tests.fakes.programs import require_program
from tests.fakes.speech import as_voice_note, recording, spoken, with_noise, write_wav


async def wakes(parts, sound):
    wake, detector = wake_for(parts), speech_detector()
    frames = sound[: len(sound) // FRAME * FRAME].reshape(-1, FRAME)
    return any([await wake.hear(frame, detector(frame) > 0.5) for frame in frames])


@pytest.fixture
def server(monkeypatch, configure):
    require_program("espeak-ng")
    configure(memory={"embed_provider": "none"})
    with ModelServer(default="It is sunny.") as running:
        for name, value in running.env().items():
            monkeypatch.setenv(name, value)
        yield running


async def test_the_wake_phrase_is_heard_in_several_voices_and_other_speech_is_not(limpet):
    for voice in ("slt", "kal16", "rms"):
        for text, expected in (("Hey Limpet, good morning.", True), ("Hey, limit the damage.", False)):
            sound = with_noise(recording(0.5, spoken(text, voice), 1), 25)
            assert await wakes(limpet.parts, sound) == expected, (voice, text)


@pytest.mark.parametrize("trained", [False, True])
async def test_the_wake_phrase_can_be_changed(limpet, configure, trained):
    file = Path(pyopen_wakeword.__file__).parent / "models" / "hey_jarvis.tflite"
    configure(voice={"wake_model": str(file)} if trained else {"wake_phrase": "Hey Jarvis"})
    assert await wakes(limpet.parts, recording(1, spoken("Hey Jarvis", "rms"), 1))
    assert not await wakes(limpet.parts, recording(1, spoken("Hey Limpet", "rms"), 1))


async def test_a_voice_note_longer_than_whispers_window_comes_through_whole(limpet):
    things = [
        "apple",
        "window",
        "garden",
        "pencil",
        "mountain",
        "elephant",
        "kitchen",
        "river",
        "doctor",
        "island",
    ]
    pieces = [
        each for thing in things for each in (spoken(f"Now we come to the {thing} in the story.", "rms"), 1)
    ]
    sound = recording(*pieces)
    assert len(sound) > 32 * MICROPHONE_RATE
    text = (await engines.transcribe(limpet.parts, as_voice_note(sound))).lower()
    assert [text.count(thing) for thing in things] == [1] * len(things)


async def test_silence_and_noise_have_no_words_and_a_document_is_no_recording(limpet):
    for sound in (recording(2), np.random.default_rng(0).normal(0, 0.1, 32_000).astype(np.float32)):
        assert await engines.transcribe(limpet.parts, as_voice_note(sound)) == ""
    with pytest.raises(LimpetError, match="holds no sound"):
        await engines.transcribe(limpet.parts, b"Dear reader")


async def test_the_owners_names_prime_the_recogniser(limpet, configure):
    configure(voice={"vocabulary": ["Kwyll"]})
    await limpet.remember("The new project is called Zephyrine.")
    assert owner_names(limpet.parts) == ["Limpet", "Kwyll", "Zephyrine"]
    note = as_voice_note(recording(0.3, spoken("How is project Zephyrine going?", "rms"), 0.3))
    assert "Zephyrine" in await engines.transcribe(limpet.parts, note)


async def test_the_owner_can_talk_over_its_echo(limpet, model):
    model.default = "The river runs down to the sea, and the boats go with it. " * 3
    room = EchoingRoom(Acoustics.at_random(1))
    result = await room.interrupt(limpet, spoken("Tell me a story.", "rms"), spoken("Stop.", "rms"))
    assert result.delay < 0.2
    assert not result.stutters
    assert result.heard == ["Stop."]


def test_a_recording_is_answered_on_its_own_timeline(server, tmp_path):
    sound = recording(0.3, spoken("Nice day.", "rms"), 0.6, spoken("Hey Limpet, how is the weather?", "rms"))
    heard, said = write_wav(tmp_path / "in.wav", with_noise(sound, 30)), tmp_path / "out.wav"
    assert run("voice", "--input", str(heard), "--output", str(said)).stdout == "It is sunny.\n"
    [request] = server.chats
    assert request.messages[-1]["content"].lower().endswith("\nhow is the weather?")
    assert np.flatnonzero(decode(said.read_bytes()))[0] > len(sound)


def test_the_recording_is_not_overwritten_by_its_answer(server, tmp_path):
    heard = write_wav(tmp_path / "in.wav", recording(1))
    before = heard.read_bytes()
    assert "would overwrite" in run("voice", "--input", str(heard), "--output", str(heard), status=2).stderr
    assert heard.read_bytes() == before


def test_a_recording_with_no_request_is_not_met_with_silence(server, tmp_path):
    done = run("voice", "--input", str(write_wav(tmp_path / "in.wav", recording(0))))
    assert "add --no-wake" in done.stderr
    assert not server.chats


def test_a_recording_that_leaves_it_locked_is_told_so(server, tmp_path, paths):
    Passphrase(paths).set("seven yellow doors")
    done = run("voice", "--input", str(write_wav(tmp_path / "in.wav", recording(0))))
    assert "Voice stayed locked" in done.stderr


def test_a_missing_microphone_is_named_with_the_cure(server, configure):
    configure(voice={"microphone": "no such thing"})
    assert "name one in voice.microphone" in run("voice", status=1).stderr


class Pulse:
    """A private sound server, whose microphone is what is played into the sink called room."""

    def __init__(self, folder):
        self.environment = os.environ | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
        self.socket = folder / "socket"

    def start(self):
        modules = [
            f"native-protocol-unix socket={self.socket} auth-anonymous=1",
            *(f"null-sink sink_name={name} norewinds=1" for name in ("room", "speaker")),
        ]
        command = [require_program("pulseaudio"), "-n", "--exit-idle-time=-1", "--disable-shm"]
        self.process = subprocess.Popen(
            command + [f"--load=module-{each}" for each in modules],
            env=self.environment,
            stderr=subprocess.DEVNULL,
        )
        wait_for(self.socket.exists)

    def stop(self):
        self.process.terminate()
        self.process.wait()


def test_a_real_sound_device_is_heard_also_after_it_was_unplugged(server, tmp_path, monkeypatch):
    pulse = Pulse(tmp_path)
    (alsa := tmp_path / "alsa.conf").write_text(
        "pcm.default { type asym\n"
        'capture.pcm { type pulse device "room.monitor" }\nplayback.pcm { type pulse device "speaker" } }'
    )
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(alsa))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{pulse.socket}")
    question = write_wav(tmp_path / "in.wav", recording(0.5, spoken("How is the weather?", "rms"), 0.5))
    pulse.start()
    limpet = spawn("voice", "--no-wake")
    try:
        assert "Listening." in limpet.stderr.readline()
        pulse.stop()
        assert any("keeps trying" in line for line in limpet.stderr)
        pulse.start()
        streams = ["pactl", "list", "short", "source-outputs"]
        wait_for(lambda: b"16000Hz" in subprocess.run(streams, capture_output=True).stdout)
        with subprocess.Popen(
            ["parec", "-d", "speaker.monitor", "--latency-msec=50"], stdout=subprocess.PIPE
        ) as speaker:
            subprocess.run(["paplay", "-d", "room", question], check=True)
            assert limpet.stdout.readline() == "It is sunny.\n"
            wait_for(lambda: any(speaker.stdout.read(8192)))
            speaker.terminate()
        assert "weather" in server.chats[0].messages[-1]["content"]
    finally:
        limpet.send_signal(signal.SIGINT)
        limpet.communicate()
        pulse.stop()
