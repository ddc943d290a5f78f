/** The messages about jobs, from docs/api.md. */
declare namespace Wire {
  type JobKind = "reminder" | "task" | "briefing" | "page" | "site" | "certificate" | "battery";
  type JobAction = "pause" | "resume" | "cancel" | "remove";
  type Job = {
    id: string;
    kind: JobKind | "service" | "research" | "crawl";
    title: string;
    repeats: string;
    due: number | null;
    cost: number;
    state: "scheduled" | "paused" | "running" | "asking";
    detail: string;
    approval: Approval | null;
  };
  type Run = {
    id: string;
    title: string;
    started: number;
    late: boolean;
    state: "running" | "asking" | "done" | "failed" | "cancelled";
    text: string;
    cost: number;
  };
  type Notification = {
    time: number;
    text: string;
    approval: Approval | null;
    delivered_by: string | null;
  };

  interface Events {
    notification: Notification;
  }

  interface Requests {
    list_jobs: [Page, Items<Job>];
    list_runs: [Page & { id?: string }, Items<Run>];
    list_notifications: [object, Items<Notification>];
    add_job: [{ kind: string; when: string; text: string }, { confirmation: string }];
    change_job: [{ id: string; action: JobAction }, object];
    run_job: [{ id: string }, object];
    attend: [{ visible: boolean }, object];
  }
}
