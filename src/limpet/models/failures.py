"""Turns whatever a server says went wrong into one line with a cure, and decides whether to try again."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from limpet.core.model import ContextOverflowError, ModelError, RejectedError
from limpet.net.clients import retry_after
from limpet.vault.keys import HIDDEN

_LONGEST_QUOTE = 240
_DEEPEST_REPORT = 12
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|(prompt|input) (is )?too long"
    r"|maximum (context|prompt|model) length|input token count.*exceeds|reduce the length of the messages"
    r"|(exceed|longer than|greater than|overflow).{0,40}context[ _](window|length|size|limit)"
    r"|context (window|length|size).{0,30}exceeded|exceeded model token limit"
)
_NO_CREDIT = re.compile(r"insufficient[ _](quota|balance|credits)|credit balance|billing_(error|hard_limit)")
_BAD_KEY = re.compile(
    r"api[ _]key[ _](not valid|invalid|expired)|(pass a valid|invalid|incorrect)[ _]api[ _]key"
)
_NO_MODEL = re.compile(r"model_not_found|not a valid model|model not exist|model.{0,80}(not found|not exist)")
_NO_TOOLS = re.compile(r"support tool|tool.{0,30}(requires|not supported)")
# llama.cpp and Ollama say this with status 500, and OpenRouter with 404.
_NO_IMAGES = re.compile(r"image input|failed to (load|decode|process) image|image: unknown format")
# An error inside a stream has no status of its own, only a type.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
}


class Attempt(NamedTuple):
    """Who was asked, and with what."""

    title: str
    address: str
    model: str
    key_name: str
    key: str | None


class _Report(NamedTuple):
    message: str = ""
    codes: tuple[str, ...] = ()


class UnableError(ModelError):
    """The model was reached, but is not up to what was asked."""


class BadKeyError(ModelError):
    def __init__(self, attempt: Attempt) -> None:
        who, name = attempt.title, attempt.key_name
        cause = f"rejected the key in {name}" if attempt.key else "needs a key"
        super().__init__(
            f"{who} {cause}. Run `limpet keys set {name}`, or set that variable, which comes first."
        )
        self.attempt = attempt


def http_failure(attempt: Attempt, status: int, body: bytes, headers: Mapping[str, str]) -> ModelError:
    try:
        report = _read(msgspec.json.decode(body))
    except (ValueError, RecursionError):
        report = _read(body.decode(errors="replace"))
    error = _explain(attempt, status, report)
    if not isinstance(error, ContextOverflowError):
        error.retryable = {"true": True, "false": False}.get(
            headers.get("x-should-retry", ""), error.retryable
        )
        error.retry_after = retry_after(headers) or _delay_in(body)
    return error


def stream_failure(attempt: Attempt, reported: Any) -> ModelError:
    report = _read(reported)
    statuses = (
        int(code) if code.isdecimal() and len(code) == 3 else _STATUS_OF_TYPE.get(code, 0)
        for code in report.codes
    )
    return _explain(attempt, next((status for status in statuses if 400 <= status < 600), 500), report)


def _read(value: Any, depth: int = 0) -> _Report:
    if (depth := depth + 1) > _DEEPEST_REPORT:
        return _Report()
    match value:
        case str():
            return _Report(value)
        case [first, *_]:
            return _read(first, depth)
        case {"error": dict() | str() as inner} if isinstance(inner, dict) or "message" not in value:
            return _read(inner, depth)
        case dict():
            message = _read(value.get("message") or value.get("detail") or value.get("msg"), depth).message
            given = map(value.get, ("code", "type", "status"))
            codes = tuple(
                str(code)[:_LONGEST_QUOTE] for code in given if code and isinstance(code, str | int)
            )
            match value:
                case {"metadata": {"raw": str(raw)}}:  # OpenRouter, passing on another vendor's report.
                    with suppress(ValueError, RecursionError):
                        message = _read(msgspec.json.decode(raw), depth).message or message
            return _Report(message, codes)
    return _Report()


def _explain(attempt: Attempt, status: int, report: _Report) -> ModelError:
    who, said = attempt.title, _quote(report.message, attempt.key)
    words = " ".join([*report.codes, report.message[:2000]]).lower()
    if status == 401 or _BAD_KEY.search(words):
        return BadKeyError(attempt)
    if status == 402 or _NO_CREDIT.search(words):
        return ModelError(f"{who} says that the account is out of credit. Add some, or use another model.")
    if _NO_IMAGES.search(words):
        return _rejected(who, status, said)
    if status != 429 and _OVERFLOW.search(words):
        return ContextOverflowError(
            f"The chat is too long for {attempt.model}. Shorten the message, start a new chat, "
            "or set provider.context_window to the model's real window."
        )
    if status == 429:
        return ModelError(f"{who} is limiting requests{said}. Try again in a while.", retryable=True)
    if status in (408, 409) or status >= 500:
        state = "is overloaded" if status in (503, 529) else "failed"
        hopeless = status == 501 or "not supported" in words
        cure = "Use another model." if hopeless else "Try again in a while."
        return ModelError(f"{who} {state} (error {status}){said}. {cure}", retryable=not hopeless)
    return _refusal(attempt, status, words, said)


def _refusal(attempt: Attempt, status: int, words: str, said: str) -> ModelError:
    who, address, model = attempt.title, attempt.address, attempt.model
    if status < 400:
        problem = f"{address} redirects, and a key never follows. Set provider.base_url to the new address."
    elif status in (403, 407):
        problem = f"{who} denied access (error {status}){said}. Check what {attempt.key_name} may use."
    elif _NO_TOOLS.search(words):
        return UnableError(
            f"{model} cannot use tools{said}. Turn them on in the server, or use another model."
        )
    elif model and (_NO_MODEL.search(words) or (status == 404 and "model" in words)):
        cure = f"Run `ollama pull {model}`" if who == "Ollama" else "Check its spelling"
        problem = f"{who} has no model named {model}. {cure}, or choose another with `limpet setup`."
    elif status in (404, 405):
        problem = f"There is no model API at {address} (error {status}). Check provider.base_url."
    else:
        return _rejected(who, status, said)
    return ModelError(problem)


def _rejected(who: str, status: int, said: str) -> RejectedError:
    return RejectedError(
        f"{who} rejected the request (error {status}){said}. Start a new chat, or use another model."
    )


def _quote(message: str, key: str | None) -> str:
    """The server's own words, if they are words: no markup, no JSON, no key and no terminal codes."""
    if key:
        message = message.replace(key, HIDDEN)
    prose = re.split(r"""\[?\{\s*\\?["']|<[!?/]?[a-zA-Z]""", message, maxsplit=1)[0]
    line = "".join(filter(str.isprintable, " ".join(prose.split()))).rstrip(" .:-")
    if len(line) > _LONGEST_QUOTE:
        line = line[:_LONGEST_QUOTE].rstrip() + "…"
    return f": {line}" if line else ""


def _delay_in(body: bytes) -> float | None:
    """Gemini puts it in the body."""
    found = re.search(rb'"retryDelay":\s*"(\d+(\.\d+)?)s"', body)
    return float(found[1]) if found else None
