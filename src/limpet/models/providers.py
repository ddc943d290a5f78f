"""The providers, as rows of data, and which of them a model's name means."""

from msgspec import Struct

from limpet.models.formats.anthropic import AnthropicMessages
from limpet.models.formats.base import Format
from limpet.models.formats.chat import ChatCompletions
from limpet.models.formats.ollama import OllamaChat
from limpet.models.formats.responses import Responses
from limpet.settings import Settings
from limpet.vault.keys import Keys

LOCAL = "local"
OWN_KEY = "LIMPET_API_KEY"
"""The key of whichever provider is configured."""


class Provider(Struct, frozen=True):
    name: str
    title: str
    format: Format
    base_url: str = ""
    default_model: str = ""
    """Where there is none, the server is asked what it has."""
    key_name: str = OWN_KEY
    second_key_header: str = ""
    """Anthropic's own client sends a bearer token, but gateways that imitate it may look only here."""
    headers: dict[str, str] = {}
    listing_path: str = "/models"
    listing_prefix: str = ""
    key_check_path: str = ""
    """For a vendor that shows its list of models to anyone."""
    price_list: str = ""
    """Its id in genai-prices."""
    usual_window: int = 128_000
    takes_images: bool = True


COMPATIBLE = Provider("openai-compatible", "The model server", ChatCompletions(), usual_window=32_768)
OLLAMA = Provider(
    "ollama", "Ollama", OllamaChat(), key_name="OLLAMA_API_KEY", listing_path="/api/tags", usual_window=16_384
)
VENDORS = (
    Provider(
        "anthropic",
        "Anthropic",
        AnthropicMessages(),
        base_url="https://api.anthropic.com/v1",
        default_model="claude-sonnet-5-6",
        key_name="ANTHROPIC_API_KEY",
        second_key_header="x-api-key",
        headers={"anthropic-version": "2023-06-01"},
        listing_path="/models?limit=1000",
        price_list="anthropic",
        usual_window=200_000,
    ),
    Provider(
        "openai",
        "OpenAI",
        Responses(),
        base_url="https://api.openai.com/v1",
        default_model="gpt-6.2-sol",
        key_name="OPENAI_API_KEY",
        price_list="openai",
    ),
    Provider(
        "gemini",
        "Gemini",
        ChatCompletions(needs_signature=True),
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        default_model="gemini-3.8-flash",
        key_name="GEMINI_API_KEY",
        listing_prefix="models/",
        price_list="google",
    ),
    Provider(
        "deepseek",
        "DeepSeek",
        ChatCompletions(needs_reasoning=True),
        base_url="https://api.deepseek.com/v1",
        default_model="deepseek-flash",
        key_name="DEEPSEEK_API_KEY",
        price_list="deepseek",
        takes_images=False,
    ),
    Provider(
        "openrouter",
        "OpenRouter",
        ChatCompletions(caches_on_request=("anthropic/",)),
        base_url="https://openrouter.ai/api/v1",
        default_model="anthropic/claude-sonnet-5.6",
        key_name="OPENROUTER_API_KEY",
        key_check_path="/key",
        price_list="openrouter",
    ),
)
"""In the order in which a first run looks for their keys."""

PROVIDERS = {provider.name: provider for provider in (*VENDORS, COMPATIBLE, OLLAMA)}


def split_name(name: str) -> tuple[str | None, str]:
    """Ollama's own names hold colons, so a prefix counts only when it is a provider."""
    prefix, colon, model = name.strip().partition(":")
    if colon and prefix.lower() in (*PROVIDERS, LOCAL):
        return prefix.lower(), model.strip()
    return None, name.strip()


def configured_provider(settings: Settings) -> str | None:
    if settings.provider.name or settings.provider.base_url:
        return settings.provider.name or COMPATIBLE.name
    return split_name(settings.agent.model or "")[0]


def vendor_with_key(keys: Keys) -> Provider | None:
    return next((vendor for vendor in VENDORS if keys.get(vendor.key_name, vendor.base_url)), None)
