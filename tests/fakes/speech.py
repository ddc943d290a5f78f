"""Real sound for tests and benchmarks: synthetic voices, noise, and WAV files."""

import io
import subprocess
import wave
from functools import cache

import av
import numpy as np

from limpet.progress import silent
from limpet.voice.audio import MICROPHONE_RATE, SPEAKER_RATE, decode, resample, silence, to_pcm
from limpet.voice.piper import Voice, voice_file
from tests.fakes.programs import require_program


@cache
def _piper(name):
    require_program("espeak-ng")
    return Voice(voice_file(name, silent))


@cache
def spoken(text, voice="slt"):
    """The text in a voice of Flite's (slt, rms, awb, kal16) or Piper's, with no silence around it."""
    if "-" in voice:
        samples = resample(_piper(voice).speak(text), SPEAKER_RATE, MICROPHONE_RATE)
    else:
        command = [require_program("flite"), "-voice", voice, "-t", text, "-o", "/dev/stdout"]
        samples = decode(subprocess.run(command, capture_output=True, check=True).stdout)
    samples = samples * (0.5 / np.abs(samples).max())
    loud = np.flatnonzero(np.abs(samples) > 0.01)
    return samples[loud[0] : loud[-1]]


def recording(*pieces):
    """Joins sounds and, given as numbers, seconds of silence."""
    return np.concatenate([silence(each * MICROPHONE_RATE) if np.isscalar(each) else each for each in pieces])


def with_noise(samples, decibels, seed=0):
    """Adds pink noise throughout, that far below the speech."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(len(samples)))
    hertz = np.fft.rfftfreq(len(samples), 1 / MICROPHONE_RATE)
    noise = np.fft.irfft(spectrum / np.sqrt(hertz.clip(100)), len(samples))
    level = samples[samples != 0].std() / 10 ** (decibels / 20)
    return (samples + noise * level / noise.std()).astype(np.float32)


def as_voice_note(samples, container="ogg", codec="libopus"):
    with av.open(file := io.BytesIO(), "w", container) as output:
        stream = output.add_stream(codec, MICROPHONE_RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.rate = MICROPHONE_RATE
        output.mux(stream.encode(frame) + stream.encode())
    return file.getvalue()


def write_wav(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, MICROPHONE_RATE, 0, "NONE", ""))
        file.writeframes(to_pcm(samples))
    return path
