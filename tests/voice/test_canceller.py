"""The echo canceller alone, on real voices in simulated rooms. Time is counted in blocks."""

import numpy as np
import pytest

from limpet.voice.audio import BLOCK_SECONDS, MICROPHONE_RATE, SPEAKER_RATE, resample
from limpet.voice.duplex import Duplex
from limpet.voice.recordings import HEARD, PLAYED
from tests.fakes.acoustics import Acoustics, Echo
from tests.fakes.speech import recording, spoken

AUDIBLE = 0.005


def heard(device, acoustics, owner=(), reply=None):
    """The loudness of each block that gets through, while a reply plays."""
    if reply is None:
        reply = spoken("The river runs down to the sea, and six ships go with it.", "awb")
    device.play(resample(reply, MICROPHONE_RATE, SPEAKER_RATE))
    echo, near = Echo(acoustics), recording(*owner, 5)[: 4 * MICROPHONE_RATE]
    near += np.random.default_rng(0).normal(0, 0.001, len(near))
    blocks = (each + echo.of(device.render(PLAYED)) for each in near.reshape(-1, HEARD))
    return np.array([device.capture(each.astype(np.float32)).std() for each in blocks])


@pytest.mark.parametrize(
    "acoustics", [*map(Acoustics.at_random, range(3)), Acoustics(delay=0.7), Acoustics(reverberation=0.9)]
)
def test_its_own_echo_does_not_get_through(acoustics):
    assert heard(Duplex(cancel_echo=True), acoustics).max() < AUDIBLE


@pytest.mark.parametrize("acoustics", [*map(Acoustics.at_random, range(3)), Acoustics(strength=0)])
def test_the_first_syllable_over_it_gets_through(acoustics):
    loudness = heard(Duplex(cancel_echo=True), acoustics, (1.5, spoken("Skip that part.", "rms")))
    assert 1.5 <= np.argmax(loudness > 3 * AUDIBLE) * BLOCK_SECONDS < 1.62


def test_the_first_hiss_after_a_run_of_vowels_is_known_for_its_own():
    times = np.arange(MICROPHONE_RATE) / MICROPHONE_RATE
    vowel = 0.7 * np.sin(2 * np.pi * 220 * times) * np.sin(np.pi * times) ** 2
    hiss = 0.01 * np.diff(np.random.default_rng(0).standard_normal(3006), 6) * np.hanning(3000)
    reply = recording(vowel, hiss).astype(np.float32)
    assert heard(Duplex(cancel_echo=True), Acoustics(), reply=reply).max() < AUDIBLE


def test_a_loudspeaker_that_is_switched_on_late_is_learnt_after_one_false_alarm():
    device = Duplex(cancel_echo=True)
    heard(device, Acoustics(strength=0))
    device.relearn_echo()
    assert heard(device, Acoustics.at_random(0)).max() < AUDIBLE
