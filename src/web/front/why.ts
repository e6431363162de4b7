// The explanation of one job, which any element with data-job opens, and so does a row with one.
import { choose, chosen } from "./address";
import { Answer } from "./answer";
import type { Why } from "./api";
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
        remedy.warning !== null &&
          element("b", { class: "warning" }, `Take care: ${remedy.warning}`),
        typed !== undefined && element("code", {}, typed),
      ),
  ];
}

function jobAt(target: EventTarget | null): string {
  if (!(target instanceof Element) || target.closest("a")) {
    return "";
  }
  const isSelecting = getSelection()?.isCollapsed === false;
  const row = isSelecting ? null : target.closest("tr.job");
  const button = target.closest("[data-job]") ?? row?.querySelector("[data-job]");
  return button?.getAttribute("data-job") ?? "";
}

export class WhyDialog {
  private readonly dialog = byId("why") as HTMLDialogElement;
  /** The job that was clicked behind the dialog, whose button may have been drawn anew since. */
  private opener = "";
  private readonly answer = new Answer<Why>("why", {
    clear() {
      byId("why-title").textContent = `Job ${chosen("job")}`;
      byId("why-text").replaceChildren("Looking\u2026");
      byId("close").focus();
    },
    show(why) {
      const hadFocus = byId("why-text").contains(document.activeElement);
      byId("why-title").textContent = `Job ${why.job}: ${why.name}`;
      byId("why-text").replaceChildren(element("div", {}, ...draw(why)));
      if (hadFocus) {
        byId("close").focus();
      }
    },
    fail(message) {
      if (byId("why-text").textContent !== message) {
        byId("why-text").replaceChildren(element("p", { class: "summary" }, message));
      }
    },
  });

  constructor() {
    document.addEventListener("click", ({ target }) => {
      const job = jobAt(target);
      if (job || target === byId("close")) {
        choose({ job });
      }
    });
    this.dialog.addEventListener("close", () => {
      if (!this.dialog.open) {
        choose({ job: "" });
      }
    });
    this.dialog.addEventListener("cancel", (event) => {
      event.preventDefault(); // or a refresh could open it again before the address has followed
      choose({ job: "" });
    });
  }

  refresh(): void {
    const job = chosen("job");
    if (job !== "") {
      if (!this.dialog.open) {
        this.opener = job;
        this.dialog.showModal();
      }
      this.answer.ask({ job });
    } else if (this.dialog.open) {
      this.dialog.close();
      this.answer.forget();
      if (!document.activeElement?.matches("main [data-job]")) {
        document
          .querySelector<HTMLElement>(
            `section:not([hidden]) [data-job="${CSS.escape(this.opener)}"]`,
          )
          ?.focus({ preventScroll: true });
      }
    }
  }
}
