"""Keeps Limpet from hearing itself. Times are seconds of sound from the microphone."""

import math

from limpet.voice.audio import Device
from limpet.voice.events import Problem, Show

MUTED_SECONDS = 0.8
ECHO_SECONDS = 0.3
FALSE_ALARMS = 3
DISTRUST_SECONDS = 600


class Echoes:
    def __init__(self, device: Device, show: Show) -> None:
        self._device, self._show = device, show
        self._now = 0.0
        self._audible_at = self._distrusted_at = -math.inf
        self._false_alarms = 0

    def tick(self, now: float, *, is_speaking: bool) -> None:
        self._now = now
        if is_speaking:
            self._audible_at = now

    @property
    def are_possible(self) -> bool:
        return self._now - self._audible_at < ECHO_SECONDS

    @property
    def need_muting(self) -> bool:
        is_trusted = self._device.cancels_echo and self._now - self._distrusted_at > DISTRUST_SECONDS
        return not is_trusted and self._now - self._audible_at < MUTED_SECONDS

    def note(self, *, false_alarm: bool) -> None:
        """Several interruptions in a row that came to nothing mean that the cancellation is not working."""
        self._false_alarms = self._false_alarms + 1 if false_alarm else 0
        if self._false_alarms == FALSE_ALARMS:
            self._false_alarms, self._distrusted_at = 0, self._now
            self._show(Problem("Limpet hears itself, so for now it cannot be talked over. Try headphones."))
