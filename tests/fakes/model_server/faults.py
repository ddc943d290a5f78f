"""The ways in which a provider fails. Each takes the reply that it would have given."""

from dataclasses import replace

from tests.fakes.model_server.script import Fail, Raw

_PAGE = b"<!doctype html><html><body><h1>Something went wrong</h1></body></html>"
_ERROR = b'{"error": {"message": "The upstream model is overloaded.", "code": 503}}'
FAULTS = {
    "429": lambda _: Fail(429, "Slow down.", {"Retry-After": "1"}),
    "500": lambda _: Fail(500),
    "HTML under 502": lambda _: Fail(502, body=_PAGE),
    "HTML under 200": lambda _: Raw([_PAGE], "text/html"),
    "error under 200": lambda _: Raw([_ERROR], "application/json"),
    "error in the stream": lambda say: replace(say, error="The model is overloaded."),
    "dropped stream": lambda say: replace(say, cut=True),
    "stream that ends early": lambda say: replace(say, cut="clean"),
}
