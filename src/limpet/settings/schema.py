"""Every setting, with its type, default and meaning. scripts/references.py makes the manual of them."""

from datetime import tzinfo
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from limpet.settings.accounts import CalendarSettings, GoogleSettings, MailSettings
from limpet.settings.channels import ChannelsSettings
from limpet.settings.crab import CrabSettings
from limpet.settings.notifications import NotificationSettings
from limpet.settings.operations import AwsSettings, GitHubSettings, ServiceSettings
from limpet.settings.research import ResearchSettings
from limpet.settings.table import Amount, Count, Share, Table, Whole
from limpet.settings.voice import VoiceSettings
from limpet.settings.workers import WorkerSettings

ProviderName = Literal[
    "local", "anthropic", "openai", "openai-compatible", "ollama", "deepseek", "openrouter", "gemini"
]
Strategy = Literal["lossless", "summarize", "abstractive"]


class ProviderSettings(Table, frozen=True):
    """Who runs the model. See [models](models.md)."""

    name: ProviderName | None = None
    """Unset, the first run proposes one."""
    base_url: str | None = None
    """The server's address, if not the vendor's. Alone, it means `openai-compatible`."""
    context_window: Annotated[int, Meta(ge=2048)] | None = None
    """In tokens. Unset, it is looked up."""
    cost_per_1k_input_tokens: Amount | None = None
    """In dollars. Unset, it is looked up."""
    cost_per_1k_output_tokens: Amount | None = None
    """In dollars. Unset, it is looked up."""


class AgentSettings(Table, frozen=True):
    """Which model answers, and how."""

    model: str | None = None
    """`NAME` or `PROVIDER:NAME`. Unset, the provider's default."""
    background_model: str | None = None
    """For summaries and learning. Unset, the chat's model."""
    vision_model: str | None = None
    """For [the screen](desktop.md#the-screen). Unset, the chat's model."""
    fallback_models: tuple[str, ...] = ()
    """Tried in order when the model fails."""
    max_tokens: Count = 8192
    """The longest reply."""
    max_tool_rounds: Count = 40
    """The most rounds of tool calls in one turn."""
    system_prompt: str = ""
    """Replaces the persona."""
    instructions: str = ""
    """Added to the persona."""


class UserSettings(Table, frozen=True):
    """What the model is told about you."""

    name: str = ""
    """What to call you."""
    timezone: str = ""
    """Such as `Europe/Lisbon`. Unset, the system's."""
    github: str = ""
    """Your GitHub login."""
    stack: str | tuple[str, ...] = ""
    """The languages and tools that you work with."""

    @property
    def zone(self) -> tzinfo:
        if self.timezone:
            from zoneinfo import ZoneInfo

            return ZoneInfo(self.timezone)
        from tzlocal import get_localzone

        return get_localzone()


class BudgetSettings(Table, frozen=True):
    """The [caps](tokens.md#caps) on a day's spending."""

    daily_usd: Amount = 5
    """For every call that is not free."""
    background_daily_usd: Amount = 1
    """The part of it for work that you did not ask for just now."""
    groups_daily_usd: Amount = 1
    """The part of it for all groups in chat apps together."""
    daily_tokens: Whole | None = None
    """When set, it holds for every call. Unset, models with no known price get 2,000,000."""


class ContextSettings(Table, frozen=True):
    """What a request holds. See [tokens](tokens.md#context-budgets) and [recall](recall.md)."""

    stable_budget: Count = 1500
    """Tokens for the persona and the pinned facts."""
    dynamic_budget: Whole = 2500
    """Tokens for all that is added to one message of yours."""
    history_budget: Count = 60_000
    """Tokens for the chat so far."""
    compact_threshold: Annotated[float, Meta(gt=0, le=1)] = 0.85
    """The share of `history_budget` at which old turns [leave the context](tokens.md#compaction)."""
    compact_keep_turns: Whole = 6
    """The latest turns, which stay."""
    compact_strategy: Strategy = "lossless"
    """What stands in for the turns that leave."""
    memory_min_score: Share = 0.25
    """Weaker matches are not recalled."""
    memory_max_tokens: Whole = 800
    """The recalled memories' part of `dynamic_budget`."""
    auto_extract: bool = True
    """[Learn facts](memory.md) from what you say."""
    memory_decay_rate: Amount = 0
    """How fast older memories sink, for each day."""
    retrieval_temperature: Amount = 0
    """Above 0, related memories are drawn by lot."""
    serendipity_budget: Share = 0
    """The share of recalled memories that is picked at random."""


class MemorySettings(Table, frozen=True):
    """The encoder that lets [recall](recall.md) match by meaning."""

    embed_provider: Literal["local", "ollama", "openai", "none"] = "local"
    """With `none`, recall goes by keywords alone."""
    embed_model: str | None = None
    """Unset, the provider's default."""
    embed_base_url: str | None = None
    """The address of Ollama, or of a server that is compatible with OpenAI's."""


class ToolSettings(Table, frozen=True):
    """Which tools the model has."""

    enabled: tuple[str, ...] | None = None
    """Names, or patterns such as `github_*`. Unset, all."""
    disabled: tuple[str, ...] = ()
    """Taken out of those."""
    timeout: Annotated[float, Meta(gt=0)] = 120
    """Seconds for one call."""


class Grant(Table, frozen=True):
    """Standing permission for one tool, on one target or (with "*") on any."""

    tool: str
    """A name or a pattern."""
    target: str = "*"
    """A path, link or recipient."""


class PermissionSettings(Table, frozen=True):
    """What needs no [approval](security.md#approvals)."""

    read: tuple[str, ...] = ()
    """Folders beyond the workspace that may be read."""
    write: tuple[str, ...] = ()
    """Folders that may be read and changed."""
    grants: tuple[Grant, ...] = ()
    """Standing grants, each as `{ tool = NAME, target = TARGET }`."""

    def within(self, ceiling: "PermissionSettings | None") -> "PermissionSettings":
        if ceiling is None:
            return self
        return PermissionSettings(
            tuple(each for each in (*self.read, *self.write) if each in (*ceiling.read, *ceiling.write)),
            tuple(each for each in self.write if each in ceiling.write),
            tuple(each for each in self.grants if each in ceiling.grants),
        )


class SandboxSettings(Table, frozen=True):
    """The limits of [shell commands](sandbox.md)."""

    hosts: tuple[str, ...] = ("pypi.org", "files.pythonhosted.org", "registry.npmjs.org")
    """The package registries that a command may reach, once you approve."""
    memory_mb: Count = 4096
    """For one command."""
    processes: Count = 512
    """For one command."""


class WebSettings(Table, frozen=True):
    """Reading and searching [the web](web.md)."""

    allow_hosts: tuple[str, ...] = ()
    """Private addresses that may be fetched, as `host` or `host:port`."""
    search: Literal["ddgs", "tavily", "searxng", "ollama"] = "ddgs"
    """The search engine."""
    search_url: str | None = None
    """Its address, if not the usual one. SearXNG needs it."""
    browser: str | None = None
    """The program behind `browse`. Unset, the Chromium-based one that is found."""


class ServerSettings(Table, frozen=True):
    """[The service](service.md). A change here needs a restart."""

    host: str = "127.0.0.1"
    """The address that it listens on."""
    port: Annotated[int, Meta(ge=0, le=65535)] = 8765
    """0 takes any free one."""
    api_key: str | None = None
    """Made at the first start."""
    public_url: str | None = None
    """The address that browsers use, behind a proxy or from another machine."""
    tls_certificate: str | None = None
    """A PEM file, for HTTPS."""
    tls_key: str | None = None
    """Its private key's PEM file."""
    idle_seconds: Annotated[float, Meta(ge=1)] = 300
    """Unused for so long, it gives back its memory."""


class AgentDefinition(Table, frozen=True):
    """A specialist of your own, or changes to a built-in one."""

    name: str
    """Required."""
    description: str = ""
    """What other agents are told about it."""
    instructions: str = ""
    """Added to its system prompt. Unset, the description."""
    tools: tuple[str, ...] | None = None
    """Names or patterns. Include `delegate` if it may hand work on. Unset, every tool."""
    model: str | None = None
    """Unset, the default model."""
    examples: tuple[str, ...] = ()
    """Requests that should be routed to it, about ten for each kind. With none, nothing is."""


class GatewaySettings(Table, frozen=True):
    """[Specialists](agents.md) and pipelines."""

    shared_memory: bool = True
    """Off, each specialist has a memory of its own."""
    pipelines: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each name with the specialists that a task passes through."""
    agents: tuple[AgentDefinition, ...] = ()


class McpServer(Struct, frozen=True):
    """An [MCP server](extending.md). Unknown keys are let through, since these tables get pasted in."""

    command: str | None = None
    """The program to start."""
    args: tuple[str, ...] = ()
    """Its arguments."""
    env: dict[str, str] = {}
    """Its environment. `${NAME}` stands for a stored key or a variable."""
    cwd: str | None = None
    """The folder that it starts in."""
    url: str | None = None
    """The address of a remote server, in place of `command`."""
    headers: dict[str, str] = {}
    """Sent to that address. They take `${NAME}` too."""
    enabled: bool = True
    """Off, it is not started."""
    disabled: bool = False
    """The same the other way round, as some programs spell it."""
    description: str = ""
    """What it is for."""


class Settings(Table, frozen=True):
    provider: ProviderSettings = field(default_factory=ProviderSettings)
    agent: AgentSettings = field(default_factory=AgentSettings)
    user: UserSettings = field(default_factory=UserSettings)
    budget: BudgetSettings = field(default_factory=BudgetSettings)
    context: ContextSettings = field(default_factory=ContextSettings)
    memory: MemorySettings = field(default_factory=MemorySettings)
    tools: ToolSettings = field(default_factory=ToolSettings)
    permissions: PermissionSettings = field(default_factory=PermissionSettings)
    sandbox: SandboxSettings = field(default_factory=SandboxSettings)
    web: WebSettings = field(default_factory=WebSettings)
    server: ServerSettings = field(default_factory=ServerSettings)
    gateway: GatewaySettings = field(default_factory=GatewaySettings)
    channels: ChannelsSettings = field(default_factory=ChannelsSettings)
    research: ResearchSettings = field(default_factory=ResearchSettings)
    google: GoogleSettings = field(default_factory=GoogleSettings)
    mail: MailSettings = field(default_factory=MailSettings)
    calendar: CalendarSettings = field(default_factory=CalendarSettings)
    github: GitHubSettings = field(default_factory=GitHubSettings)
    aws: AwsSettings = field(default_factory=AwsSettings)
    services: dict[str, ServiceSettings] = field(default_factory=dict)
    crab: CrabSettings = field(default_factory=CrabSettings)
    notifications: NotificationSettings = field(default_factory=NotificationSettings)
    voice: VoiceSettings = field(default_factory=VoiceSettings)
    workers: WorkerSettings = field(default_factory=WorkerSettings)
    mcp_servers: dict[str, McpServer] = field(default_factory=dict)
