"""Screenshots, and the way back from a point in the picture to a point on the screen."""

import io
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

import mss
import PIL.Image
import PIL.ImageChops
import PIL.ImageOps
import PIL.ImageStat
import platformdirs

from limpet.core.messages import Image
from limpet.core.tool import ToolError
from limpet.files.labels import FileLabels

READING_SIDE = 1568
POINTING_SIDE = 1000
"""Some models answer in pixels and others in thousandths. In a square of this side, both are the same,
and it is small enough that Anthropic does not shrink it again."""
_NEAR = 30
_NOTICEABLE = 8
"""The mean change in a colour, of 255."""


@dataclass(frozen=True)
class Screenshot:
    picture: PIL.Image.Image
    left: int
    top: int
    width: int
    height: int
    """The display's place and size in the mouse's units. On a Retina display, these are not pixels."""

    def for_reading(self) -> Image:
        return _encoded(self._within(min(READING_SIDE, max(self.picture.size))))

    def for_pointing(self) -> Image:
        square = PIL.Image.new("RGB", (POINTING_SIDE, POINTING_SIDE))
        square.paste(self._within(POINTING_SIDE))
        return _encoded(square)

    def on_screen(self, x: float, y: float) -> tuple[int, int] | None:
        """Where a point of `for_pointing` lies, unless that is off the display."""
        scale = max(self.width, self.height) / POINTING_SIDE
        if not (0 <= x * scale < self.width and 0 <= y * scale < self.height):
            return None
        return self.left + int(x * scale), self.top + int(y * scale)

    def is_alike_around(self, place: tuple[int, int], later: "Screenshot") -> bool:
        """Whether the same thing is still there. A blinking caret makes no difference; a new window does."""
        difference = PIL.ImageChops.difference(self._around(*place), later._around(*place))
        return max(PIL.ImageStat.Stat(difference).mean) < _NOTICEABLE

    def save(self, now: datetime, labels: FileLabels) -> Path:
        """Among the owner's pictures, and never over another."""
        folder = platformdirs.user_pictures_path().resolve() / "Screenshots"
        stem = f"Screenshot {now:%Y-%m-%d %H.%M.%S}"
        names = (f"{stem} ({number}).png" if number > 1 else f"{stem}.png" for number in count(1))
        path = next(folder / name for name in names if not (folder / name).exists())
        labels.set([path], outside=True)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                self.picture.save(file, "PNG", compress_level=3)
        except OSError as error:
            raise ToolError(f"Cannot save the screenshot in {folder}: {error.strerror}.") from None
        return path

    def _around(self, x: int, y: int) -> PIL.Image.Image:
        x, y, density = x - self.left, y - self.top, self.picture.width / self.width
        left, top, right, bottom = (density * edge for edge in (x - _NEAR, y - _NEAR, x + _NEAR, y + _NEAR))
        return self.picture.crop((left, top, right, bottom))

    def _within(self, side: int) -> PIL.Image.Image:
        return PIL.ImageOps.contain(self.picture, (side, side), PIL.Image.Resampling.LANCZOS)


def capture(display: int) -> Screenshot:
    """Displays count from 1, which is the main one."""
    try:
        with mss.MSS() as screens:
            displays = sorted(screens.monitors[1:], key=lambda each: each != screens.primary_monitor)
            if not 1 <= display <= len(displays):
                raise ToolError(f"There is no display {display}. Choose from 1 to {len(displays)}.")
            area = displays[display - 1]
            shot = screens.grab(area)
    except mss.ScreenShotError as error:
        raise ToolError(f"The screen cannot be read: {error}") from None
    picture = PIL.Image.frombytes("RGB", shot.size, shot.bgra, "raw", "BGRX")
    return Screenshot(picture, area["left"], area["top"], area["width"], area["height"])


def _encoded(picture: PIL.Image.Image) -> Image:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90, subsampling=0)
    return Image("image/jpeg", file.getvalue())
