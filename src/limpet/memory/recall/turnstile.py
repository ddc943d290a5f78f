"""A lock for threads, at which some go ahead of the others."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count


class Turnstile:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tickets = count()
        self._waiting: set[tuple[bool, int]] = set()
        self._taken = False

    @contextmanager
    def passed(self, *, urgent: bool) -> Iterator[None]:
        """The urgent first, and otherwise in order of arrival."""
        with self._changed:
            place = (not urgent, next(self._tickets))
            self._waiting.add(place)
            self._changed.wait_for(lambda: not self._taken and place == min(self._waiting))
            self._waiting.remove(place)
            self._taken = True
        try:
            yield
        finally:
            with self._changed:
                self._taken = False
                self._changed.notify_all()
