"""Tool calls that a weak model writes as text: held back from the reader while they stream, then run."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from limpet.core.arguments import parse_arguments
from limpet.core.breaker import LONGEST_PROMISE, only_promises
from limpet.core.messages import ToolCall

_CLOSERS = {
    "<tool_call>": "</tool_call>",
    "<function_calls>": "</function_calls>",
    "<function=": "</function>",
    "<invoke name=": "</invoke>",
    "<|tool_call_start|>": "<|tool_call_end|>",
    "<｜tool▁calls▁begin｜>": "<｜tool▁calls▁end｜>",
    "[TOOL_CALLS]": None,
    "<|python_tag|>": None,
}
_LONGEST_OPENER = max(map(len, _CLOSERS))
_LONGEST_FENCE = 64
_OPENER_OR_CODE = re.compile("|".join([f"`{{1,{_LONGEST_FENCE}}}", "\n", *map(re.escape, _CLOSERS)]))

_FENCES = ("", "```", "```json", "```tool_call", "```tool_code")
_FIRST_KEYS = ("name", "tool", "function", "type", "tool_calls", "id", "arguments", "parameters")
_JSON_STARTS = [f'{fence}{array}{{"{key}"' for fence in _FENCES for array in ("", "[") for key in _FIRST_KEYS]
_BARE_STARTS = (*_JSON_STARTS, "```tool_code")
_PYTHON_START = re.compile(r"\[[A-Za-z_]\w*(\(|\Z)")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_CALL_KEYS = {*_FIRST_KEYS, *_ARGUMENT_KEYS}

_FENCED = re.compile(r"```\w*+(.*)```", re.DOTALL)
_XML_CALL = re.compile(r'<(?:function=|invoke name=")([\w.-]+)"?>(.*?)(</function>|</invoke>|\Z)', re.DOTALL)
_XML_PARAMETER = re.compile(
    r'<parameter(?:=| name=")([\w.-]++)[^<>]*+>\n?(.*?)\n?(?:</parameter>|\Z)', re.DOTALL
)
_KEYED_CALL = re.compile(r"([\w.-]+)\s*((?:<arg_key>.*</arg_value>)?)", re.DOTALL)
_KEYED_ARGUMENT = re.compile(r"<arg_key>([\w.-]+)</arg_key>\s*<arg_value>(.*?)</arg_value>", re.DOTALL)
_DEEPSEEK_CALL = re.compile(
    r"<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?([\w.-]++)[^{<]*+(?:<｜tool▁sep｜>[^{<]*+)?"
    r"(.*?)(<｜tool▁call▁end｜>|\Z)",
    re.DOTALL,
)
_CUT_CALL = re.compile(r'\s*\{\s*"name"\s*:\s*"([\w.-]+)"\s*,\s*"arguments"[^}]*+\}?\s*\Z')
_NAME_THEN_JSON = re.compile(r"([\w.-]+)(?:\[ARGS\])?\s*(\{.*)", re.DOTALL)


class TextCalls:
    """Feed it a reply's text and show what it returns. A call quoted in prose or code is left as text."""

    def __init__(self, is_tool: Callable[[str], bool]) -> None:
        self._is_tool = is_tool
        self._held = ""
        self._undecided = True
        """The rest of the reply may yet turn out to be bare calls."""
        self._opening = ""
        """How the reply began. A bare call may follow "Let me check.", but no other prose."""
        self._in_call = False
        self._backticks = 0
        """The length of the run that opened the code we are in."""

    def feed(self, text: str) -> str:
        return "".join(map(self._feed_line, text.splitlines(keepends=True)))

    def _feed_line(self, text: str) -> str:
        self._held += text
        if self._in_call or (self._undecided and _may_be_bare(self._held)):
            return ""
        shown = self._release(final=False)
        self._opening = (self._opening + shown)[: LONGEST_PROMISE + 1]
        is_between_lines = shown.endswith("\n") and not (self._held or self._backticks)
        self._undecided = is_between_lines and only_promises(self._opening)
        return shown

    def finish(self) -> tuple[str, list[ToolCall]]:
        """The text still to show, and the calls."""
        if self._undecided:
            fenced = _FENCED.fullmatch(self._held.strip())
            body = fenced[1] if fenced else self._held
            calls = _json_calls(body)
            if calls and all(call.arguments or self._is_tool(call.name) for call in calls):
                return "", calls
            if (calls := _python_calls(body)) and all(self._is_tool(call.name) for call in calls):
                return "", calls
            if (cut := _CUT_CALL.match(self._held)) and self._is_tool(cut[1]):
                return "", [ToolCall("", cut[1], unparsed=self._held)]
        shown, calls = "" if self._in_call else self._release(final=True), []
        while self._in_call:
            opener = next(each for each in _CLOSERS if self._held.startswith(each))
            closer = _CLOSERS[opener] or opener
            end = self._held.find(closer, len(opener))
            if end < 0:
                end = len(self._held)
            elif closer != opener:
                end += len(closer)
            calls += _marked_calls(self._held[:end], opener, closer)
            self._held, self._in_call = self._held[end:], False
            shown += self._release(final=True)
        return shown, calls

    def _release(self, *, final: bool) -> str:
        """Hand over the held text up to the first opener, or up to what may become one."""
        end = len(self._held) if final else self._settled_length()
        for match in _OPENER_OR_CODE.finditer(self._held, 0, end):
            if match[0] == "\n":
                self._backticks = self._backticks if self._backticks >= 3 else 0
            elif match[0].startswith("`"):
                closes = len(match[0]) >= self._backticks > 0
                self._backticks = 0 if closes else self._backticks or len(match[0])
            elif not self._backticks:
                end, self._in_call = match.start(), True
                break
        released, self._held = self._held[:end], self._held[end:]
        return released

    def _settled_length(self) -> int:
        for start in range(max(0, len(self._held) - _LONGEST_OPENER), len(self._held)):
            tail = self._held[start:]
            if any(opener.startswith(tail) and opener != tail for opener in _CLOSERS):
                return start
        backticks = len(self._held) - len(self._held.rstrip("`"))
        return len(self._held) - backticks % _LONGEST_FENCE


def _may_be_bare(text: str) -> bool:
    start = "".join(text[:200].split()).replace("'", '"')
    return bool(_PYTHON_START.match(start)) or any(
        each.startswith(start) or start.startswith(each) for each in _BARE_STARTS
    )


def _marked_calls(block: str, opener: str, closer: str) -> list[ToolCall]:
    body = block.removeprefix(opener).removesuffix(closer).strip()
    calls = list(_xml_calls(block)) or _json_calls(body) or _python_calls(body)
    calls = calls or list(_deepseek_calls(body))
    if not calls and block.endswith(closer) and (keyed := _KEYED_CALL.fullmatch(body)):
        calls = [ToolCall("", keyed[1], dict(_KEYED_ARGUMENT.findall(keyed[2])))]
    if not calls and (named := _NAME_THEN_JSON.fullmatch(body)):
        calls = [_call(named[1], named[2])]
    # The model meant a call, so it is told what was wrong; the reader is not shown the wreck.
    name = re.search(r'"name"\s*:\s*"([\w.-]+)"', body)
    return calls or [ToolCall("", name[1] if name else "unreadable_call", unparsed=body)]


def _xml_calls(block: str) -> Iterator[ToolCall]:
    if block.removeprefix("<tool_call>").lstrip().startswith("{"):
        return
    for name, inner, closed in _XML_CALL.findall(block):
        if not closed:
            yield ToolCall("", name, unparsed=inner)
        elif parameters := _XML_PARAMETER.findall(inner):
            yield ToolCall("", name, dict(parameters))
        else:
            yield _call(name, inner.strip())


def _deepseek_calls(body: str) -> Iterator[ToolCall]:
    for name, given, closed in _DEEPSEEK_CALL.findall(body):
        yield _call(name, given.rstrip("` \t\r\n")) if closed else ToolCall("", name, unparsed=body)


def _python_calls(text: str) -> list[ToolCall]:
    """`[tide(port="Looe")]`, as Llama and Gemma write it. It is parsed, never evaluated."""
    try:
        whole = ast.parse(text.strip(), mode="eval").body
        return [_python_call(each) for each in (whole.elts if isinstance(whole, ast.List) else [whole])]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return []


def _python_call(node: ast.expr) -> ToolCall:
    match node:
        case ast.Call(func=ast.Name("print"), args=[inner]):
            return _python_call(inner)
        case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name), args=[]):
            arguments = {each.arg: ast.literal_eval(each.value) for each in node.keywords}
            return _call(name, msgspec.json.encode(arguments).decode())
    raise ValueError("It is not a call with named arguments.")


def _json_calls(text: str) -> list[ToolCall]:
    """The calls that the text consists of; none if it is anything more."""
    text = text.strip()
    if not text.endswith(("}", "]")):
        return []
    listed = text if text.startswith("[") else "[" + re.sub(r"\}[^\S\n]*+\n\s*+\{", "},{", text) + "]"
    items = (parse_arguments(f'{{"calls":{listed}}}') or {}).get("calls")
    if isinstance(items, list) and len(items) == 1 and isinstance(items[0], dict):
        items = items[0].get("tool_calls", items)
    calls = [_json_call(item) for item in items] if isinstance(items, list) else []
    return [call for call in calls if call] if all(calls) else []


def _json_call(item: Any) -> ToolCall | None:
    if not isinstance(item, dict) or not item.keys() <= _CALL_KEYS:
        return None
    if isinstance(item.get("function"), dict):
        return _json_call(item["function"])
    name = item.get("name") or item.get("tool") or item.get("function")
    arguments: Any = next((item[key] for key in _ARGUMENT_KEYS if key in item), {})
    is_schema = (
        isinstance(arguments, dict) and arguments.get("type") == "object" and "properties" in arguments
    )
    return _call(name, arguments) if isinstance(name, str) and not is_schema else None


def _call(name: str, given: Any) -> ToolCall:
    arguments = parse_arguments(given) if isinstance(given, str) else given or {}
    return (
        ToolCall("", name, arguments)
        if isinstance(arguments, dict)
        else ToolCall("", name, unparsed=str(given))
    )
