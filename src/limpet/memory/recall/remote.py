"""Embeddings from Ollama, from OpenAI, or from a server that speaks as OpenAI does."""

from array import array
from collections.abc import Sequence

from msgspec import Struct

from limpet.core.ledger import Charge, Ledger
from limpet.core.model import ModelError, Price, Usage
from limpet.core.tokens import text_tokens
from limpet.memory.recall.encoders import Vectors
from limpet.models import prices
from limpet.models.addresses import api_root, ollama_root
from limpet.models.endpoint import Endpoint, Key
from limpet.models.providers import OLLAMA, PROVIDERS
from limpet.net.clients import is_loopback
from limpet.paths import Paths
from limpet.progress import Report
from limpet.settings.schema import MemorySettings
from limpet.vault.keys import Keys

_DEFAULT_MODELS = {"ollama": "nomic-embed-text", "openai": "text-embedding-3-small"}
_ENGLISH_ONLY = ("nomic-embed-text", "all-minilm", "mxbai-embed-large")
_PATIENCE_SECONDS = 120


class _Item(Struct):
    index: int
    embedding: list[float]


class _Usage(Struct):
    prompt_tokens: int = 0


class _Answer(Struct):
    """Ollama fills in the first field, and OpenAI the others."""

    embeddings: list[list[float]] = []
    data: list[_Item] = []
    usage: _Usage | None = None


class RemoteEncoder:
    batch = 64
    ready = True

    def __init__(self, settings: MemorySettings, keys: Keys, paths: Paths, ledger: Ledger) -> None:
        provider = PROVIDERS[settings.embed_provider]
        address = settings.embed_base_url
        root = ollama_root(address) if provider is OLLAMA else api_root(address or provider.base_url)
        self._model = settings.embed_model or _DEFAULT_MODELS[provider.name]
        self.name = f"{provider.name}:{self._model}"
        self.multilingual = self._model.partition(":")[0] not in _ENGLISH_ONLY
        self._keys = keys
        self._paths = paths
        self._ledger = ledger
        self._is_ollama = provider is OLLAMA
        self._is_free = self._is_ollama or is_loopback(root)
        self._endpoint = Endpoint(
            provider,
            root,
            lambda: Key(provider.key_name, None if self._is_ollama else keys.get(provider.key_name, root)),
        )

    async def install(self, report: Report) -> None:
        """The server has the model."""

    async def queries(self, texts: Sequence[str]) -> Vectors:
        return await self._embed("search_query: ", texts, Charge("recall"))

    async def passages(self, texts: Sequence[str], *, urgent: bool = False) -> Vectors:
        return await self._embed("search_document: ", texts, Charge("indexing", background=True))

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    async def _embed(self, nomic_prefix: str, texts: Sequence[str], charge: Charge) -> Vectors:
        prefix = nomic_prefix if "nomic-embed" in self._model else ""  # Those models were trained with them.
        # OpenAI refuses an empty input.
        inputs = [self._keys.redact(prefix + text).strip() or "." for text in texts]
        answer = await (self._ask(inputs) if self._is_free else self._ask_and_pay(inputs, charge))
        vectors = answer.embeddings or [item.embedding for item in sorted(answer.data, key=lambda i: i.index)]
        if len(vectors) != len(texts) or len({len(vector) for vector in vectors}) != 1 or not vectors[0]:
            raise ModelError(f"{self.name} did not give one vector for each text. Check memory.embed_model.")
        return [array("f", vector) for vector in vectors]

    async def _ask_and_pay(self, inputs: list[str], charge: Charge) -> _Answer:
        price, tokens = await self._price(), sum(map(text_tokens, inputs))
        entry = self._ledger.open(self._model, price, tokens, charge)
        try:
            answer = await self._ask(inputs)
            tokens = answer.usage.prompt_tokens if answer.usage else tokens
        except ModelError:
            self._ledger.void(entry)
            raise
        finally:
            self._ledger.close(entry, price, Usage(tokens))
        return answer

    async def _ask(self, inputs: list[str]) -> _Answer:
        path = "/api/embed" if self._is_ollama else "/embeddings"
        body = {"model": self._model, "input": inputs}
        return await self._endpoint.fetch(path, _Answer, body=body, seconds=_PATIENCE_SECONDS)

    async def _price(self) -> Price | None:
        return (await prices.listed(self._paths, self._model, price_list="openai")).price
