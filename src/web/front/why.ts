// The explanation of one job, which any element with data-job opens.
import { type Why, get, messageOf } from "./api";
import { type Child, byId, element, jobButton } from "./dom";

function draw(why: Why): Child[] {
  const obstacles = why.obstacles.map(({ node, text, jobs }) =>
    element(
      "li",
      {},
      node !== null && element("b", {}, `${node}: `),
      `${text} `,
      ...jobs.slice(0, 3).map((job) => jobButton(job, { class: "state" }, `job ${job}`)),
    ),
  );
  const { remedy } = why;
  const quoted = (word: string): string => (/[[\]|&*()]/.test(word) ? `'${word}'` : word);
  const typed = remedy?.command ?? remedy?.options?.map(quoted).join(" ");
  return [
    element("p", { class: "summary" }, why.summary),
    why.needs !== null && element("p", {}, `It needs ${why.needs}.`),
    obstacles.length > 0 && element("ul", {}, ...obstacles),
    ...why.notes.map((note) => element("p", { class: "note" }, note)),
    remedy &&
      element(
        "p",
        { class: "remedy" },
        remedy.text,
        typed !== undefined && element("code", {}, typed),
      ),
  ];
}

export class WhyDialog {
  private readonly dialog = byId("why") as HTMLDialogElement;
  private job = "";
  private shown = "";

  constructor() {
    document.addEventListener("click", ({ target }) => {
      const job =
        target instanceof Element ? target.closest("[data-job]")?.getAttribute("data-job") : null;
      if (job) {
        this.open(job);
      } else if (target === byId("close")) {
        this.dialog.close();
      }
    });
  }

  async refresh(): Promise<void> {
    const { job } = this;
    if (!this.dialog.open) {
      return;
    }
    const why = await get<Why>("why", { job }).catch(messageOf);
    if (job !== this.job || JSON.stringify(why) === this.shown) {
      return;
    }
    this.shown = JSON.stringify(why);
    if (typeof why === "string") {
      byId("why-text").replaceChildren(element("p", { class: "summary" }, why));
    } else {
      byId("why-title").textContent = `Job ${why.job}: ${why.name}`;
      byId("why-text").replaceChildren(element("div", {}, ...draw(why)));
    }
  }

  private open(job: string): void {
    this.job = job;
    this.shown = "";
    byId("why-title").textContent = `Job ${job}`;
    byId("why-text").replaceChildren("Looking\u2026");
    if (!this.dialog.open) {
      this.dialog.showModal();
    }
    byId("close").focus();
    void this.refresh();
  }
}
