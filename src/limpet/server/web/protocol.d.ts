/** The protocol of docs/api.md, as far as the app uses it. */
declare namespace Wire {
  type Answer = "once" | "always" | "no";
  type Input = Record<string, unknown>;
  type Items<T> = { items: T[] };
  type Config = Record<string, Record<string, unknown>>;
  type Page = { limit?: number; offset?: number };

  type Said = {
    text: string;
    attachments: string[];
    time: number;
    message_id: string | null;
    steering?: boolean;
  };
  type Recollection = { id: string; text: string; time: string };
  type Approval = {
    id: number;
    tool: string;
    input: Input;
    question: string;
    reason: string;
    always: string | null;
  };
  type Tokens = { input_tokens: number; output_tokens: number; cache_read_tokens: number };
  type Done = Tokens & { text: string; cost: number | null; message_id?: string | null };
  type Failure = {
    message: string;
    kind: "failed" | "outage" | "empty" | "budget" | "cancelled" | "usage" | "unsaved";
    message_id?: string | null;
  };

  interface TurnEvents {
    user_message: Said;
    steered: object;
    recalled: Items<Recollection>;
    chunk: { text: string };
    thinking: { text: string };
    tool_call: { id: string; tool: string; input: Input };
    tool_result: { id: string; tool: string; result: string; is_error: boolean };
    approval: Approval;
    approval_answered: { id: number; answer: Answer };
    compaction: { archived: number; kept: number };
    pipeline_step: { agent: string; output: string };
    notice: { message: string; markdown?: boolean };
    done: Done;
    error: Failure;
  }
  type TurnEvent = {
    [T in keyof TurnEvents]: TurnEvents[T] & { type: T; session_id?: string };
  }[keyof TurnEvents];

  type Status = {
    configured: boolean;
    provider: string | null;
    model: string | null;
    api_key_set: boolean;
    config_file: string;
    problem: string | null;
  };
  type Progress = { task: string; done: number; total: number | null; unit: string };
  type Topic = "channels" | "crabs" | "sessions" | "memories" | "agents" | "grants" | "jobs" | "settings";

  /** What arrives unasked. The last three are the connection's own. */
  interface Events extends TurnEvents {
    config_status: Status;
    session: { session_id: string; message_id: string | null };
    changed: { what: Topic };
    session_deleted: { session_id: string };
    progress: Progress;
    turn_event: TurnEvent;
    connected: { again: boolean; afterOutage: boolean };
    offline: { retrySeconds: number };
  }

  type Chat = { session_id: string; title: string; channel: string; agent: string | null; updated: number };
  type ListedChat = Chat & { excerpt: string; running: boolean; waiting: boolean };
  type History = Chat & {
    model: string | null;
    events: TurnEvent[];
    before: number | null;
    running: boolean;
    paused: boolean;
  };
  type Upload = { name: string; data: string };
  type Message = { session_id: string; message_id: string; text: string };
  type Block = { html: string; line: number };

  type Memory = {
    id: string;
    kind: "turn" | "note" | "fact" | "document" | "summary";
    text: string;
    title: string;
    time: number;
    source: string;
    wing: string | null;
    label: { outside?: boolean };
    superseded_at: number | null;
    pinned: boolean;
  };
  type Attribution = { words: string; session_id: string | null; said: string | null };
  type Relation = { subject: string; predicate: string; object: string; valid_to: number | null };

  type Agent = {
    name: string;
    description: string;
    instructions: string;
    tools: string[] | null;
    model: string | null;
    examples: string[];
  };
  type ListedAgent = Agent & { source: "built-in" | "file" | "settings" };
  type Agents = Items<ListedAgent> & { pipelines: Record<string, string[]>; problems: string[] };
  type Tool = { name: string; description: string; enabled: boolean; missing: string | null };
  type Entry = { name: string; folder: boolean; size: number; modified: number };

  type Total = Tokens & { calls: number; cost: number; saved: number; unpriced_tokens: number };
  type Usage = {
    today: Total;
    caps: { daily_usd: number; daily_tokens: number | null };
    days: Record<string, Record<string, Total>>;
    models: Record<string, Total>;
    sessions: { session_id: string; title: string | null; job: string | null; total: Total }[];
  };
  type Action = {
    time: number;
    session_id: string;
    title: string;
    origin: string;
    tool: string;
    targets: string[];
    reason: string;
    state: "asked" | "refused" | "started" | "done" | "failed" | "unknown";
  };
  type Grant = { tool: string; target: string };
  type Grants = Items<Grant & { id: number; time: number }> & {
    folders: { path: string; trusted: boolean }[];
    configured: { read: string[]; write: string[]; grants: Grant[] };
  };

  type Choice = { provider: string; model: string | null; base_url: string | null; key?: string | null };
  type Vendor = { name: string; title: string; model: string; key_set: boolean };
  type Settings = {
    config: Config;
    defaults: Config;
    overridden: Record<string, string>;
    persona: Record<string, string>;
    default_soul: string;
    vendors: Vendor[];
  };
  type Proposal = {
    proposal: { provider: string; model: string | null; explanation: string } | null;
    local: { name: string; size_bytes: number };
  };

  type Paired = { id: string; name: string; is_group: boolean };
  type ChannelStatus = {
    state: "off" | "stopped" | "connecting" | "connected" | "retrying" | "failed";
    detail: string;
    paired: Paired[];
  };
  type Channel = {
    name: string;
    title: string;
    guide: string;
    installed: boolean;
    base_url: string;
    fields: { name: string; title: string; secret: boolean; is_set: boolean; value: string }[];
    status: ChannelStatus | null;
  };
  type PairingRequest = {
    code: string;
    channel: string;
    party: string;
    name: string;
    is_group: boolean;
    time: number;
  };

  /** Each request's fields, and its reply. */
  interface Requests {
    chat: [Message & { agent?: string; attachments: Upload[] }, object];
    pipeline: [Message & { agents: string }, object];
    steer: [Message, { taken: boolean }];
    cancel: [{ session_id: string }, { taken: boolean }];
    resume: [{ session_id: string }, object];
    approve: [{ id: number; answer: Answer }, object];
    open_session: [{ session_id: string; before?: number }, History];
    list_sessions: [Page & { query?: string }, Items<ListedChat>];
    update_session: [{ session_id: string; title?: string; agent?: string }, object];
    delete_session: [{ session_id: string }, object];
    render: [{ texts: string[] }, Items<Block[]>];
    list_memories: [
      Page & { query?: string; wing?: string; kinds?: string[] },
      Items<Memory> & { total: number },
    ];
    get_memory: [{ note_id: string }, { item: Memory; provenance: Attribution; history: Memory[] }];
    save_memory: [
      { text?: string; note_id?: string; title?: string; wing?: string; pinned?: boolean },
      { item: Memory },
    ];
    delete_memory: [{ note_id: string }, { ok: boolean; error?: string; left?: string[] }];
    get_graph: [{ limit: number }, Items<Relation>];
    list_agents: [object, Agents];
    save_agent: [{ agent: Agent }, object];
    delete_agent: [{ name: string }, object];
    save_pipeline: [{ name: string; agents: string[] }, object];
    list_tools: [object, Items<Tool>];
    list_files: [{ path: string }, Items<Entry>];
    read_file: [{ path: string }, { text: string; cut: boolean; image: boolean }];
    get_usage: [{ days: number }, Usage];
    list_activity: [Page, Items<Action>];
    list_grants: [object, Grants];
    revoke_grant: [{ id: number }, object];
    revoke_folder: [{ path: string }, object];
    list_channels: [object, Items<Channel> & { requests: PairingRequest[] }];
    save_channel: [{ name: string; values: Record<string, string>; enabled: boolean }, object];
    test_channel: [{ name: string; values: Record<string, string> }, { bot: string }];
    remove_channel: [{ name: string }, object];
    approve_pairing: [{ code: string }, object];
    revoke_pairing: [{ name: string; id: string }, object];
    get_config_status: [object, Status];
    get_config: [object, Settings];
    get_proposal: [object, Proposal];
    list_models: [{ choice: Choice }, Items<string>];
    test_model: [{ choice: Choice }, { message: string }];
    save_config: [
      { config: Config; persona?: Input },
      { ok: boolean; restart_required: boolean; error?: string },
    ];
  }
}
