// One project's pools, each with its plot.
import { type Balance, type Spending, get, link, messageOf } from "./api";
import { addOptions, byId, element, option } from "./dom";
import { type Course, courseOf, plot } from "./plot";

const millisecondsBetweenReadings = 10_000;

function amount(value: number): string {
  return value.toLocaleString(
    "en",
    Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}

function outlook(balance: Balance): string {
  if (balance.granted === 0 && balance.used === 0) {
    return "Nothing has been granted.";
  }
  if (balance.used >= balance.granted) {
    return "It is spent.";
  }
  return balance.runs_out === null
    ? ""
    : `At ${amount(balance.burn_rate)} a day, it runs out on ${balance.runs_out}.`;
}

function drawPool(balance: Balance, course: Course): [HTMLElement, HTMLCanvasElement] {
  const label = `From ${course.dates[0] ?? ""} to today, use rose from ${amount(course.used[0] ?? 0)} to ${amount(balance.used)} of the ${amount(balance.granted)} ${balance.unit} granted`;
  const canvas = element("canvas", { role: "img", "aria-label": label });
  const figures = (["granted", "used", "held", "available"] as const).map((name) =>
    element(
      "div",
      balance[name] < 0 ? { class: "fault" } : {},
      element("dt", {}, name),
      element("dd", {}, amount(balance[name])),
    ),
  );
  const pool = element(
    "article",
    { class: "pool", "aria-label": balance.pool },
    element("h3", {}, balance.pool, element("small", {}, balance.unit)),
    element("dl", { class: "figures" }, ...figures),
    element("div", { class: "plot" }, canvas),
    element("p", { class: "note" }, outlook(balance)),
  );
  return [pool, canvas];
}

export class BudgetsView {
  private readonly project = element("select", { "aria-label": "Project" });
  private readonly grouping = element(
    "select",
    { "aria-label": "Lines of the statement" },
    ...["month", "day", "user", "job", "entry"].map((by) => option(by, `by ${by}`)),
  );
  private readonly download = element("a", { class: "button" }, "Download the statement");
  private readonly controls = element(
    "div",
    { class: "controls", hidden: "" },
    this.project,
    this.download,
    this.grouping,
  );
  private readonly note = element("p", { class: "note", role: "status" });
  private readonly pools = element("div", { class: "pools" });
  private plots: { destroy(): void }[] = [];
  private shown = "";
  private readAt = 0;

  constructor() {
    byId("budgets-view").append(this.controls, this.note, this.pools);
    this.controls.addEventListener("input", () => void this.load());
  }

  async refresh(): Promise<void> {
    if (Date.now() - this.readAt > millisecondsBetweenReadings) {
      await this.load();
    }
  }

  /** A canvas does not follow the theme by itself. */
  forget(): void {
    this.shown = "";
    this.readAt = 0;
  }

  private async load(): Promise<void> {
    this.readAt = Date.now();
    try {
      const balances = await get<Balance[]>("balances");
      addOptions(
        this.project,
        balances.map((line) => line.project),
      );
      const project = this.project.value;
      this.controls.hidden = project === "";
      this.download.href = link("statement.csv", { project, by: this.grouping.value });
      this.download.download = `${project}-by-${this.grouping.value}.csv`;
      if (project !== "") {
        const spending = await get<Spending>("spending", { project });
        if (project === this.project.value) {
          this.show(
            balances.filter((line) => line.project === project),
            spending,
          );
        }
      }
      this.note.textContent = project === "" ? "No project of yours has a budget." : "";
    } catch (failure) {
      this.note.textContent = messageOf(failure) + (this.shown ? " These figures are stale." : "");
    }
  }

  private show(balances: Balance[], spending: Spending): void {
    const content = JSON.stringify([balances, spending]);
    if (content === this.shown) {
      return;
    }
    this.shown = content;
    for (const old of this.plots) {
      old.destroy();
    }
    this.pools.replaceChildren();
    this.plots = balances.map((balance) => {
      const course = courseOf(balance, spending);
      const [pool, canvas] = drawPool(balance, course);
      this.pools.append(pool);
      return plot(canvas, balance, course);
    });
  }
}
