// One project's budgets, and its statement.
import { choose, chosen } from "./address";
import { Answer } from "./answer";
import { type Balance, type Overview, messageOf, request } from "./api";
import { addOptions, byId, element, option, setText } from "./dom";
import { drawTree, drawUnfunded } from "./family";
import { plot } from "./plot";
import { drawPool } from "./pool";

const millisecondsBetweenReadings = 10_000;

async function download(project: string, by: string): Promise<void> {
  const href = URL.createObjectURL(await (await request("statement.csv", { project, by })).blob());
  element("a", { href, download: `${project}-by-${by}.csv` }).click();
  URL.revokeObjectURL(href);
}

export class BudgetsView {
  private readonly project = element("select", { "aria-label": "Project" });
  private readonly grouping = element(
    "select",
    { "aria-label": "Lines of the statement" },
    ...["month", "day", "user", "job", "entry"].map((by) => option(by, `by ${by}`)),
  );
  private readonly download = element(
    "button",
    { type: "button", id: "download" },
    "Download the statement",
  );
  private readonly controls = element(
    "div",
    { class: "controls", hidden: "" },
    this.project,
    this.download,
    this.grouping,
  );
  private readonly note = element("p", { class: "note", role: "status" });
  private readonly content = element("div");
  private readonly plots: { destroy(): void }[] = [];
  private balances: Balance[] = [];
  private overview?: Overview;

  private readonly projects = new Answer<Balance[]>(
    "balances",
    {
      clear: () => undefined,
      show: (balances) => {
        this.balances = balances;
        addOptions(
          this.project,
          balances.map((line) => line.project),
        );
        this.sayIfNoProject("No project of yours has a budget.");
        this.draw(this.overview);
        this.refresh();
      },
      fail: (message) => {
        this.sayIfNoProject(message);
      },
    },
    millisecondsBetweenReadings,
  );

  private readonly ofProject = new Answer<Overview>(
    "overview",
    {
      clear: () => {
        setText(this.note, "Looking\u2026");
        this.draw(undefined);
      },
      show: (overview) => {
        setText(this.note, "");
        this.draw(overview);
      },
      fail: (message, isStale) => {
        setText(this.note, message + (isStale ? " These figures are stale." : ""));
      },
    },
    millisecondsBetweenReadings,
  );

  constructor() {
    byId("budgets-view").append(this.controls, this.note, this.content);
    this.project.addEventListener("input", () => {
      choose({ project: this.project.value });
    });
    this.download.addEventListener("click", () => {
      const project = this.selected();
      download(project, this.grouping.value).catch((failure: unknown) => {
        setText(this.note, `There is no statement of ${project}: ${messageOf(failure)}`);
      });
    });
  }

  refresh(): void {
    this.projects.ask({});
    const project = this.selected();
    this.controls.hidden = project === "";
    if (project !== "") {
      addOptions(this.project, [project]);
      if (this.project.value !== project) {
        this.project.value = project;
      }
      this.ofProject.ask({ project });
    }
  }

  /** A canvas does not follow the theme by itself. */
  redraw(): void {
    this.draw(this.overview);
  }

  private selected(): string {
    return chosen("project").toLowerCase() || (this.project.options[0]?.value ?? "");
  }

  private sayIfNoProject(text: string): void {
    if (this.selected() === "") {
      setText(this.note, text);
    }
  }

  private draw(overview: Overview | undefined): void {
    this.overview = overview;
    for (const old of this.plots.splice(0)) {
      old.destroy();
    }
    this.content.replaceChildren();
    if (!overview) {
      return;
    }
    const pools = element("div", { class: "pools" });
    const project = overview.balances[0]?.project ?? "";
    const known = [...overview.balances, ...this.balances];
    this.content.append(
      element("div", {}, pools, drawUnfunded(overview), drawTree(project, overview, known)),
    );
    for (const timeline of overview.timelines) {
      const balance = overview.balances.find(({ pool }) => pool === timeline.pool);
      const [pool, canvas] = balance ? drawPool(balance, timeline) : [];
      pools.append(pool ?? "");
      if (balance && canvas) {
        this.plots.push(plot(canvas, balance.unit, timeline));
      }
    }
  }
}
