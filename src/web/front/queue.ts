// The jobs, a page at a time. The server searches them, so a long queue costs the page nothing.
import { SearchBox, choose, chosen } from "./address";
import { Answer } from "./answer";
import type { ClusterMap, Job, JobPage } from "./api";
import { addOptions, byId, counted, element, jobButton, option, setText, table } from "./dom";
import { KeyedList } from "./keyed_list";

function drawRow(job: Job): HTMLElement {
  return element(
    "tr",
    { class: "job" },
    element(
      "th",
      { scope: "row" },
      jobButton(job.label, { class: "link", title: "Why?" }, job.label),
    ),
    element("td", {}, element("span", { class: `state ${job.stage} ${job.state}` }, job.state)),
    element(
      "td",
      { class: "text name" },
      job.name,
      job.comment !== "" && element("small", {}, job.comment),
    ),
    ...[job.user, job.project, job.queue].map((text) => element("td", { class: "minor" }, text)),
    element("td", { class: "text minor" }, job.where),
    element("td", { class: "minor" }, job.time),
  );
}

export class QueueView {
  private readonly search = new SearchBox("Search jobs", "Job, name, user, state or node");
  private readonly state = element(
    "select",
    { "aria-label": "State" },
    option("", "Any state"),
    ...["waiting", "running", "ended"].map((stage) => option(stage)),
  );
  private readonly queue = element("select", { "aria-label": "Queue" }, option("", "Any queue"));
  private readonly ofUser = element("input", { type: "checkbox" });
  private readonly ofUserText = element("span");
  private readonly note = element("span", { class: "note", role: "status" });
  private readonly previous = element("button", { type: "button", hidden: "" }, "Previous");
  private readonly next = element("button", { type: "button", hidden: "" }, "Next");
  private readonly body = element("tbody");
  private readonly rows = new KeyedList<Job>(this.body, (job) => String(job.id), drawRow);
  private readonly answer = new Answer<JobPage>("jobs", {
    clear: () => {
      this.rows.show([]);
      setText(this.note, "Looking\u2026");
    },
    show: (page) => {
      this.show(page);
    },
    fail: (message, isStale) => {
      setText(this.note, message + (isStale ? " These jobs are stale." : ""));
    },
  });
  private page = { offset: 0, page: 0 };
  private user = "";

  constructor() {
    const ofUser = element("label", {}, this.ofUser, this.ofUserText);
    byId("queue-view").append(
      element("div", { class: "controls" }, this.search.input, this.state, this.queue, ofUser),
      element("div", { class: "controls" }, this.note, this.previous, this.next),
      table(
        ["Job", "State", "Name", "User", "Project", "Queue", "Needs, or nodes", "Time"],
        this.body,
      ),
    );
    for (const control of [this.state, this.queue, this.ofUser]) {
      control.addEventListener("input", () => {
        const user = this.ofUser.checked ? chosen("user") || this.user : "";
        choose({ state: this.state.value, queue: this.queue.value, user, offset: "" });
      });
    }
    for (const [button, pages] of [
      [this.previous, -1],
      [this.next, 1],
    ] as const) {
      button.addEventListener("click", () => {
        const offset = this.page.offset + pages * this.page.page;
        choose({ offset: offset > 0 ? String(offset) : "" });
      });
    }
  }

  refresh(map: ClusterMap, ownUser: string): void {
    this.user = ownUser;
    const [state, queue, user] = [chosen("state"), chosen("queue"), chosen("user")];
    addOptions(this.queue, [...map.queues, queue]);
    for (const [select, value] of [
      [this.state, state],
      [this.queue, queue],
    ] as const) {
      if (select.value !== value) {
        select.value = value;
      }
    }
    this.ofUser.checked = user !== "";
    setText(
      this.ofUserText,
      user === "" || user === ownUser ? "Only mine" : `Only those of ${user}`,
    );
    this.answer.ask({ search: this.search.follow(), state, queue, user, offset: chosen("offset") });
  }

  private show(page: JobPage): void {
    this.page = page;
    this.rows.show(page.jobs);
    const last = page.offset + page.jobs.length;
    const isPaged = page.total > page.page;
    this.previous.hidden = this.next.hidden = !isPaged;
    this.previous.disabled = page.offset === 0;
    this.next.disabled = last === page.total;
    const empty = ["search", "state", "queue", "user"].some(chosen)
      ? "No job matches."
      : "The queue is empty.";
    const range = isPaged ? `${String(page.offset + 1)} to ${String(last)} of ` : "";
    setText(this.note, page.total === 0 ? empty : range + counted(page.total, "job"));
  }
}
