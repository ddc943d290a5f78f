"""A tool is a typed function with a declared effect. Built-ins, plugins and MCP tools share this shape."""

import inspect
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self, get_type_hints, overload

import msgspec

from limpet.core.effects import Action, Effect
from limpet.core.events import Approver, Emit
from limpet.core.messages import PLAIN, Image, Label
from limpet.core.model import ToolSpec
from limpet.core.origin import Origin
from limpet.errors import LimpetError
from limpet.system.threads import in_thread

Arguments = dict[str, Any]
Function = Callable[..., Any]

_CACHED = 1000
"""Tools are made anew for each turn; their structs and schemas need not be."""


class ToolError(LimpetError):
    """Raised by a tool to tell the model what went wrong and what to try."""


class ToolResult(msgspec.Struct, frozen=True):
    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()
    label: Label = PLAIN
    memories: tuple[str, ...] = ()
    """The ids of the memories that the text quotes."""

    @classmethod
    def ok(cls, value: object = "Done.", *, label: Label = PLAIN) -> Self:
        text = value if isinstance(value, str) else msgspec.json.encode(value, enc_hook=str).decode()
        return cls(text, label=label)

    @classmethod
    def error(cls, message: str) -> Self:
        return cls(message, is_error=True)


@dataclass(frozen=True, kw_only=True)
class ToolContext:
    """Passed to a tool that has a parameter of this type. The model never sees that parameter."""

    session_id: str
    origin: Origin
    label: Label
    """The chat's label so far. Whatever the tool stores must keep it."""
    readable: tuple[Path, ...]
    writable: tuple[Path, ...]
    protected: tuple[Path, ...]
    """Limpet's own folders. Of what lies in them, only a readable or writable folder may be touched."""
    result_tokens: int
    """A longer result is cut here, and the model reads the rest in pages."""
    emit: Emit
    approver: Approver | None
    permit: Callable[[Action], Awaitable[None]]
    """Puts a further step, such as a redirect, through the policy. Raises `ToolError` if it is refused."""
    action: Action | None = None
    """What the policy allowed. The tool must keep to it: a link can change while an approval waits."""

    def resolve(self, path: str) -> Path:
        """The real file that a path from the model means."""
        if "\0" in path:
            raise ToolError("A path cannot hold a NUL character. Leave it out.")
        return Path(os.path.realpath(self.origin.workspace / os.path.expanduser(path)))  # noqa: PTH111


Assess = Callable[[Arguments, ToolContext], Action]


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    schema: Callable[[], dict[str, Any]]
    """JSON Schema for the arguments; a function, since most are never needed."""
    validate: Callable[[Arguments], Arguments]
    """Returns the arguments as `run` takes them, or raises `ToolError`."""
    run: Callable[[Arguments, ToolContext], Awaitable[ToolResult]]
    effect: Effect = Effect.UNDECLARED
    target: str | None = None
    """The argument that holds the path, URL or recipients."""
    assess: Assess | None = None
    """Replaces `effect` and `target` when the action depends on more. It runs in a thread."""
    outside: bool = False
    """Its results are other people's text, whose links the model may follow."""
    timed: bool = True
    """False when it keeps its own time limit instead of `tools.timeout`."""
    missing: Callable[[], str | None] = field(default=lambda: None)
    """What must be set up before it works, with the cure; None when it is ready."""
    fits: Callable[[Arguments], bool] = field(default=lambda arguments: True)
    """Whether words that sound like a plain command can mean this call here and now. It runs in a thread."""
    function: Function | None = None

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """A function stays callable under `@tool`, for its author's own code and tests."""
        if self.function is None:
            raise TypeError(f"{self.name} was not made from a function")
        return self.function(*arguments, **keywords)

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.schema())

    def action(self, arguments: Arguments, context: ToolContext) -> Action:
        if self.assess:
            return self.assess(arguments, context)
        value = arguments.get(self.target) if self.target else None
        values = value if isinstance(value, list | tuple | set) else [] if value is None else [value]
        targets = [str(each) for each in values]
        if self.effect in (Effect.READ_FILE, Effect.WRITE_FILE):
            targets = [str(context.resolve(each)) for each in targets]
        return Action(self.effect, tuple(targets))


@overload
def tool(function: Function, /) -> Tool: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    effect: Effect | str = Effect.UNDECLARED,
    target: str | None = None,
    assess: Assess | None = None,
    outside: bool = False,
    timed: bool = True,
    missing: Callable[[], str | None] = ...,
    fits: Callable[[Arguments], bool] = ...,
) -> Callable[[Function], Tool]: ...
def tool(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    effect: Effect | str = Effect.UNDECLARED,
    **traits: Any,
) -> Tool | Callable[[Function], Tool]:
    """Make a tool of a plain or async function. Its name and docstring are the defaults."""

    def build(function: Function) -> Tool:
        signature = cache(lambda: _Signature(function))
        if (target := traits.get("target")) and target not in inspect.signature(function).parameters:
            raise TypeError(f"{function.__name__}() has no parameter {target!r} to take its target from")
        return Tool(
            name=name or function.__name__,
            description=description or " ".join((function.__doc__ or "").split()),
            schema=lambda: signature().schema(),
            validate=lambda arguments: signature().validate(arguments),
            run=lambda arguments, context: signature().call(arguments, context),
            effect=Effect(effect),
            function=function,
            **traits,
        )

    return build(function) if function else build


class _Signature:
    """A function's parameters as a struct, so that one definition gives both schema and validation."""

    def __init__(self, function: Function) -> None:
        self._function = function
        hints = get_type_hints(function, include_extras=True)
        self._context_names = [name for name, hint in hints.items() if hint is ToolContext]
        fields = [
            (name, hints.get(name, Any), msgspec.NODEFAULT if each.default is each.empty else each.default)
            for name, each in inspect.signature(function).parameters.items()
            if name not in self._context_names and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        try:
            self._struct = _struct(tuple(fields))
        except TypeError:  # A default such as [] cannot be a cache's key.
            self._struct = _struct.__wrapped__(tuple(fields))

    def schema(self) -> dict[str, Any]:
        return _schema(self._struct)

    def validate(self, arguments: Arguments) -> Arguments:
        # Models often send null for an argument that they mean to leave out, and a year without quotes.
        given = dict(arguments)
        for each in msgspec.structs.fields(self._struct):
            if given.get(each.name) is None and not each.required:
                given.pop(each.name, None)
            elif each.type is str and type(given.get(each.name)) is int:
                given[each.name] = str(given[each.name])
        try:
            return msgspec.structs.asdict(msgspec.convert(given, self._struct, strict=False, dec_hook=_path))
        except msgspec.ValidationError as error:
            raise ToolError(str(error)) from None

    async def call(self, arguments: Arguments, context: ToolContext) -> ToolResult:
        arguments = arguments | dict.fromkeys(self._context_names, context)
        if inspect.iscoroutinefunction(self._function):
            value = await self._function(**arguments)
        else:
            value = await in_thread(lambda: self._function(**arguments))
        if isinstance(value, ToolResult):
            return value
        return ToolResult.ok() if value is None else ToolResult.ok(value)


@lru_cache(maxsize=_CACHED)
def _struct(fields: tuple[tuple[str, Any, Any], ...]) -> type[msgspec.Struct]:
    return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)


@lru_cache(maxsize=_CACHED)
def _schema(struct: type[msgspec.Struct]) -> dict[str, Any]:
    _, definitions = msgspec.json.schema_components([struct], schema_hook=_path_schema)
    own = definitions.pop("Arguments")
    schema = {key: own[key] for key in ("type", "properties", "required") if own.get(key) not in (None, [])}
    return schema | ({"$defs": definitions} if definitions else {})


def _path_schema(kind: type) -> dict[str, Any]:
    if kind is not Path:
        raise NotImplementedError
    return {"type": "string"}


def _path(kind: type, value: Any) -> Path:
    """Of the types that msgspec does not know, only `Path` has a schema."""
    return Path(value)
