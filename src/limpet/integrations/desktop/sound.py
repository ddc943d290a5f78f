"""Tools for the volume and for music."""

import re
from typing import Annotated, Literal
from urllib.parse import urlencode

from msgspec import Meta

from limpet.core.effects import Effect
from limpet.core.messages import PRIVATE
from limpet.core.tool import Arguments, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.core.toolbox import is_enabled
from limpet.home import Parts
from limpet.integrations.desktop.interface import Transport, Volume, missing
from limpet.integrations.desktop.rights import if_able
from limpet.integrations.desktop.system import desktop
from limpet.system.threads import in_thread

YOUTUBE_MUSIC = "https://music.youtube.com"
_VIDEO = re.compile(r"https://(?:www\.|music\.|m\.)?youtube\.com/watch\?v=([\w-]{11})(?:&|$)", re.ASCII)
_DONE = {"play": "Playing.", "pause": "Paused.", "next": "Next track.", "previous": "Previous track."}


@tool(effect=Effect.DESKTOP, missing=missing, fits=if_able(lambda arguments: desktop().volume()))
def set_volume(
    level: Annotated[int, Meta(ge=0, le=100)] | None = None, change: int = 0, mute: bool | None = None
) -> str:
    """Set the sound volume in percent, change it by so many points, or mute. With nothing, tell it."""
    volume = before = desktop().volume()
    if level is not None or change:
        # Another program may have set it above 100, and "louder" must not lower that.
        start, top = (before.percent, max(before.percent, 100)) if level is None else (level, 100)
        is_quieter = level is None and change < 0
        volume = Volume(min(max(start + change, 0), top), before.muted and is_quieter)
    if mute is not None:
        volume = volume._replace(muted=mute)
    if volume.percent != before.percent:
        desktop().set_volume(volume.percent)
    if volume.muted or before.muted:  # Even if it is to stay muted: a Mac unmutes when its volume is set.
        desktop().set_muted(volume.muted)
    return (
        f"Muted (the volume is {volume.percent}%)." if volume.muted else f"The volume is {volume.percent}%."
    )


def _has_music(arguments: Arguments) -> bool:
    """With nothing playing, "pause" means something else."""
    return any(track.playing or arguments["action"] != "pause" for track in desktop().tracks())


@tool(effect=Effect.DESKTOP, missing=missing, fits=if_able(_has_music))
def control_music(action: Transport) -> str:
    """Pause or resume the music, or skip to the next or previous song."""
    tracks = desktop().tracks()
    if not tracks:
        desktop().control(None, action)
        return "Pressed the media key. Limpet cannot tell whether a player answered."
    playing = [track for track in tracks if track.playing]
    for track in playing if action == "pause" else (playing or tracks)[:1]:
        desktop().control(track.player, action)
    return _DONE[action]


@tool(effect=Effect.READ, outside=True, missing=missing)
def now_playing() -> ToolResult:
    """Tell which song or music is playing."""
    lines = [
        f"{track.player}: {track.title} ({'playing' if track.playing else 'paused'})"
        for track in desktop().tracks()
    ]
    return ToolResult("\n".join(lines) or "No player reports anything.", label=PRIVATE)


def sound_tools(parts: Parts) -> list[Tool]:
    @tool(effect=Effect.DESKTOP, target="query", missing=missing)
    async def play_music(
        context: ToolContext,
        query: Annotated[str, Meta(min_length=1, max_length=200)],
        service: Literal["any", "apple_music", "youtube_music"] = "any",
    ) -> str:
        """Play a song, artist, album or playlist, from the Apple Music library or YouTube Music."""
        if service != "youtube_music" and await in_thread(lambda: desktop().play_from_library(query)):
            return "Playing it in Apple Music."
        if service == "apple_music":
            raise ToolError("Apple Music plays only what is in a Mac's library. Try youtube_music.")
        return await _play_on_youtube(query, parts, context)

    return [set_volume, control_music, now_playing, play_music]


async def _play_on_youtube(query: str, parts: Parts, context: ToolContext) -> str:
    """Of a search result only the video's id is used, so it can send the browser nowhere else."""
    from limpet.system.opener import open_on_screen
    from limpet.tools.web.search import find

    if is_enabled(parts.settings.tools, "web_search", context.origin):
        hits = await find(f"{query} song site:youtube.com", parts.settings.web, parts.home.keys)
        if videos := [match[1] for hit in hits if (match := _VIDEO.match(hit.url or ""))]:
            await open_on_screen(f"{YOUTUBE_MUSIC}/watch?v={videos[0]}")
            return "Opened the best match in YouTube Music. The browser may wait for a press of play."
    await open_on_screen(f"{YOUTUBE_MUSIC}/search?{urlencode({'q': query})}")
    return "Nothing is playing yet: YouTube Music shows its search results, for the owner to choose from."
