"""Whether a Google account is connected, and the names of its keys."""

from limpet.home import Parts

CLIENT_SECRET = "LIMPET_GOOGLE_CLIENT_SECRET"
REFRESH_TOKEN = "LIMPET_GOOGLE_REFRESH_TOKEN"


def is_connected(parts: Parts) -> bool:
    return bool(parts.settings.google.client_id)
