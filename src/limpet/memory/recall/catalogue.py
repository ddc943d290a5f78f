"""The local encoders that Limpet knows, and how they get on to the disk."""

from pathlib import Path
from typing import NamedTuple

from limpet.errors import LimpetError
from limpet.net import hub

SOURCE_FILES = ("config.json", "tokenizer.json", "model.safetensors")


class LocalModel(NamedTuple):
    """A BERT encoder that was trained with mean pooling."""

    repo: str
    query_prefix: str = ""
    passage_prefix: str = ""
    multilingual: bool = False

    @property
    def folder(self) -> Path:
        return hub.location(self.repo, SOURCE_FILES[0]).parent

    @property
    def graph(self) -> Path:
        """Written last, and whole or not at all. The number changes when the conversion does."""
        return self.folder / "encoder-1.onnx"


ENGLISH = LocalModel("intfloat/e5-small-v2", "query: ", "passage: ")
MULTILINGUAL = LocalModel("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", multilingual=True)
_NAMES = {"english": ENGLISH, "multilingual": MULTILINGUAL}


def local_model(name: str | None) -> LocalModel:
    if name is None:
        return ENGLISH
    for alias, model in _NAMES.items():
        if name.casefold() in (alias, model.repo.casefold()):
            return model
    raise LimpetError(
        f'There is no local encoder {name!r}. Set memory.embed_model to "english" or "multilingual".'
    )
