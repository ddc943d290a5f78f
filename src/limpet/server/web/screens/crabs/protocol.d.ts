/** The messages about crabs, from docs/api.md. */
declare namespace Wire {
  type Activity = "shell" | "python" | "searching" | "writing" | "reading";
  type Crab = {
    id: string;
    name: string;
    genome: string;
    traits: { domains: string[]; thinking_styles: string[]; temperament: string };
    born: number;
    interest: string;
    focus: boolean;
    paused: boolean;
    rests_until: number;
    state: "idle" | "thinking" | "reflecting" | "planning" | "talking" | "new_file" | "asleep";
    reason: string;
    activity: Activity | null;
    location: "desk" | "bookshelf" | "window" | "bed" | "rug";
  };
  type CrabEntry = {
    id: number;
    crab: string;
    time: number;
    kind:
      | "thought"
      | "reflection"
      | "planning"
      | "heard"
      | "said"
      | "nudge"
      | "tool"
      | "file"
      | "report"
      | "notice";
    text: string;
    tool: string | null;
    memory: string | null;
    depth: number;
    sources: string[];
  };
  type Allowance = { spent: number; cap: number; left: number };
  type Keystroke = { key: string; time: number };
  type Report = { path: string; title: string; time: number; words: number };
  type OfCrab = { crab: string };

  interface Events {
    crab: { item: Crab };
    crab_entry: { item: CrabEntry };
    crab_allowance: { allowance: Allowance };
  }

  interface Requests {
    list_crabs: [object, Items<Crab> & { allowance: Allowance }];
    create_crab: [{ name: string; interest: string; keystrokes: Keystroke[] }, { item: Crab }];
    update_crab: [OfCrab & { paused?: boolean; focus?: boolean; interest?: string }, object];
    release_crab: [OfCrab, { path: string }];
    tell_crab: [OfCrab & { text: string }, object];
    give_crab: [OfCrab & Upload, { path: string }];
    get_crab_feed: [OfCrab & { before?: number }, Items<CrabEntry> & { before: number | null }];
    get_crab_plan: [OfCrab, { text: string }];
    list_crab_reflections: [OfCrab, Items<CrabEntry> & { sources: CrabEntry[] }];
    list_crab_reports: [OfCrab, Items<Report>];
    read_crab_report: [OfCrab & { path: string }, { text: string; cut: boolean }];
  }
}
