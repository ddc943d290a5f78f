"""Checks what passed between Limpet and the fake Google against Google's discovery documents.

They are not part of this project. Give the folder of `gmail.v1.json` and `calendar.v3.json` in
`GOOGLE_DISCOVERY`; the package google-api-python-client holds them.
"""

import json
import re
from functools import cache
from pathlib import Path

from limpet.integrations.google.oauth import SCOPES

_TYPES = {"object": dict, "array": list, "string": str, "integer": int, "boolean": bool}


def faults(folder, request, answer):
    document = _document(folder, "gmail.v1" if "/gmail/" in request.path else "calendar.v3")
    path = request.path.removeprefix("/upload")[1:].removeprefix(document["servicePath"])
    found = [
        each
        for each in _methods(document)
        if each["httpMethod"] == request.method
        and re.fullmatch(re.sub(r"{\w+}", "[^/]+", each["path"]), path)
    ]
    if not found:
        yield f"There is no {request.method} {request.path}"
        return
    [method] = found
    if not set(SCOPES) & set(method["scopes"]):
        yield f"No scope of Limpet's allows {method['id']}"
    if request.path.startswith("/upload") and "mediaUpload" not in method:
        yield f"{method['id']} takes no upload"
    yield from _query_faults(document["parameters"] | method["parameters"], request.lists)
    if request.headers.get("Content-Type") == "application/json":
        yield from _value_faults(document, method["request"], json.loads(request.body), method["id"])
    if (answer is None) == ("response" in method):
        yield f"{method['id']} answers {method.get('response', 'nothing')}"
    elif answer is not None:
        yield from _value_faults(document, method["response"], answer, method["id"])


@cache
def _document(folder, name):
    return json.loads(Path(folder, f"{name}.json").read_bytes())


def _methods(resource):
    yield from resource.get("methods", {}).values()
    for each in resource.get("resources", {}).values():
        yield from _methods(each)


def _query_faults(parameters, query):
    for name, values in query.items():
        known = parameters.get(name, {})
        allowed = ["true", "false"] if known.get("type") == "boolean" else known.get("enum", values)
        if not known or not set(values) <= set(allowed) or (values[1:] and not known.get("repeated")):
            yield f"No parameter takes {name}={values}"


def _value_faults(document, schema, value, where):
    schema = document["schemas"][schema["$ref"]] if "$ref" in schema else schema
    if value is None:  # It clears a field.
        return
    if not isinstance(value, _TYPES[schema["type"]]):
        yield f"{where} is no {schema['type']}"
    elif isinstance(value, list):
        for each in value:
            yield from _value_faults(document, schema["items"], each, where)
    elif isinstance(value, dict):
        for name, each in value.items():
            if name in schema["properties"]:
                yield from _value_faults(document, schema["properties"][name], each, f"{where}.{name}")
            else:
                yield f"{where} has no {name}"
