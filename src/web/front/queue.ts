// The jobs, a page at a time. The server searches them, so a long queue costs the page nothing.
import { type ClusterMap, type Job, type JobPage, get, messageOf } from "./api";
import {
  KeyedList,
  addOptions,
  byId,
  clock,
  counted,
  element,
  jobButton,
  option,
  table,
} from "./dom";

function timeOf(job: Job): string {
  const words = { waiting: "starts", running: "until", ended: "ended" };
  return job.time > 0 ? `${words[job.stage]} ${clock(job.time)}` : "";
}

function drawRow(job: Job): HTMLElement {
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, job.label),
    element(
      "td",
      {},
      jobButton(
        job.id,
        { class: `state ${job.stage}` },
        job.stage === "waiting" ? `${job.state}: why?` : job.state,
      ),
    ),
    element(
      "td",
      { class: "text" },
      job.name,
      job.comment !== "" && element("small", {}, job.comment),
    ),
    element("td", {}, job.user),
    element("td", {}, job.project),
    element("td", {}, job.queue),
    element("td", { class: "text" }, job.where),
    element("td", {}, timeOf(job)),
  );
}

export class QueueView {
  private readonly search = element("input", {
    type: "search",
    placeholder: "Job, name, user, project or node",
    "aria-label": "Search jobs",
  });
  private readonly state = element(
    "select",
    { "aria-label": "State" },
    option("", "Any state"),
    option("waiting"),
    option("running"),
    option("ended"),
  );
  private readonly queue = element("select", { "aria-label": "Queue" }, option("", "Any queue"));
  private readonly mine = element("input", { type: "checkbox" });
  private readonly note = element("span", { class: "note", role: "status" });
  private readonly previous = element("button", { type: "button" }, "Previous");
  private readonly next = element("button", { type: "button" }, "Next");
  private readonly rows: KeyedList<Job>;
  private page = { offset: 0, page: 0 };
  private asked = 0;

  constructor() {
    const body = element("tbody");
    this.rows = new KeyedList(body, drawRow);
    const controls = element(
      "div",
      { class: "controls" },
      this.search,
      this.state,
      this.queue,
      element("label", {}, this.mine, "Only mine"),
    );
    byId("queue-view").append(
      controls,
      element("div", { class: "controls" }, this.note, this.previous, this.next),
      table(["Job", "State", "Name", "User", "Project", "Queue", "Needs, or nodes", "Time"], body),
    );
    controls.addEventListener("input", () => void this.load(0));
    this.previous.addEventListener(
      "click",
      () => void this.load(this.page.offset - this.page.page),
    );
    this.next.addEventListener("click", () => void this.load(this.page.offset + this.page.page));
  }

  async refresh(map: ClusterMap): Promise<void> {
    addOptions(this.queue, map.queues);
    await this.load(this.page.offset);
  }

  private async load(offset: number): Promise<void> {
    const filter = {
      search: this.search.value,
      state: this.state.value,
      queue: this.queue.value,
      mine: this.mine.checked ? "1" : "",
    };
    const turn = ++this.asked;
    this.page.offset = offset;
    try {
      const page = await get<JobPage>("jobs", { ...filter, offset: String(offset) });
      if (turn === this.asked) {
        this.show(page, Object.values(filter).some(Boolean));
      }
    } catch (failure) {
      this.note.textContent = messageOf(failure);
    }
  }

  private show(page: JobPage, isFiltered: boolean): void {
    this.page = page;
    this.rows.show(page.jobs);
    const last = page.offset + page.jobs.length;
    const isPaged = page.total > page.page;
    this.previous.hidden = this.next.hidden = !isPaged;
    this.previous.disabled = page.offset === 0;
    this.next.disabled = last === page.total;
    const empty = isFiltered ? "No job matches." : "The queue is empty.";
    const range = isPaged ? `${String(page.offset + 1)} to ${String(last)} of ` : "";
    const note = page.total === 0 ? empty : range + counted(page.total, "job");
    if (note !== this.note.textContent) {
      this.note.textContent = note;
    }
  }
}
