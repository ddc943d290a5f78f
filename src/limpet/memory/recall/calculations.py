"""The calculator's side: the functions that `Calculator.call` can name."""

import os
import pickle
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from limpet.database import Database
from limpet.errors import LimpetError
from limpet.memory.recall.catalogue import LocalModel
from limpet.memory.recall.search import Audience, Scores, Search
from limpet.memory.recall.searcher import Searcher
from limpet.memory.recall.spaces import Packed

if TYPE_CHECKING:
    from limpet.memory.recall.bert import Bert


@cache
def _searcher(database: Path) -> Searcher:
    return Searcher(Database(database), encode)


@cache
def _bert(model: LocalModel) -> "Bert":
    from limpet.memory.recall.bert import Bert

    try:
        return Bert(model)
    except Exception as error:  # onnxruntime's errors share no narrower base.
        cause = str(error).partition("\n")[0]
        raise LimpetError(
            f"Cannot load the encoder ({cause}). Delete {model.folder} to fetch it again."
        ) from error


def prepare(database: Path, audience: Audience, model: str) -> None:
    _searcher(database).prepare(audience, model)


def search(database: Path, request: Search) -> Scores:
    return _searcher(database).search(request)


def pack(database: Path, model: str, floats: bytes) -> list[Packed]:
    if not (meaning := _searcher(database).meaning(model)):
        raise LimpetError(f"The index for {model} was removed meanwhile. It will be made again.")
    return meaning.pack(floats)


def encode(model: LocalModel, texts: list[str]) -> list[bytes]:
    return [vector.tobytes() for vector in _bert(model).encode(texts)]


def convert(model: LocalModel) -> None:
    from limpet.memory.recall import conversion

    conversion.convert(model)


def run(function: Callable[..., object], *arguments: object) -> object:
    """For others' arithmetic, so that they too keep numpy out of the main process."""
    return function(*arguments)


def serve(*functions: Callable[..., object]) -> None:
    by_name = {function.__name__: function for function in functions}
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not be taken for an answer.
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        name, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = by_name[name](*arguments)
        except LimpetError as error:
            answer = error
        except Exception:  # noqa: BLE001 - raised in the parent, which could not unpickle every kind
            import traceback

            answer = RuntimeError(traceback.format_exc())
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    serve(prepare, search, pack, encode, convert, run)
