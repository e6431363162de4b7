// A project's place in the tree of accounts, and its jobs that wait for funds.
import { linkTo } from "./address";
import { amount } from "./amounts";
import type { Balance, Overview } from "./api";
import { element, jobButton, table } from "./dom";

const mostRows = 100;

function more(count: number, command: string): HTMLElement | false {
  return (
    count > mostRows &&
    element("p", { class: "note" }, `And ${String(count - mostRows)} more: see \`${command}\`.`)
  );
}

export function drawTree(
  project: string,
  { above, below }: Overview,
  balances: Balance[],
): HTMLElement | false {
  const line = [...above].reverse().filter((name) => name !== "root");
  const rows: [string, number][] = line.map((name, depth) => [name, depth]);
  const children = new Map<string, string[]>();
  for (const [child, parent] of Object.entries(below)) {
    const shownParent = parent in below ? parent : project;
    children.set(shownParent, [...(children.get(shownParent) ?? []), child]);
  }
  const descend = (name: string, depth: number): void => {
    rows.push([name, depth]);
    children.get(name)?.forEach((child) => {
      descend(child, depth + 1);
    });
  };
  descend(project, line.length);
  const pools = [...new Set(balances.map(({ pool }) => pool))];
  const drawRow = ([name, depth]: [string, number]): HTMLElement => {
    const own = balances.filter((balance) => balance.project === name);
    const link = element("a", { href: linkTo("budgets", { project: name }) }, name);
    const head = element(
      "th",
      { scope: "row", class: "account" },
      name === project || (own.length === 0 && line.includes(name)) ? name : link,
    );
    head.style.setProperty("--depth", String(depth));
    const cells = pools.map((pool) => own.find((balance) => balance.pool === pool));
    return element(
      "tr",
      name === project ? { "aria-current": "true" } : {},
      head,
      ...cells.map((one) =>
        element(
          "td",
          {},
          one ? `${amount(one.used)} used, ${amount(one.available)} available` : "",
        ),
      ),
    );
  };
  return (
    rows.length > 1 &&
    element(
      "section",
      { "aria-label": "Accounts" },
      table(["Account", ...pools], element("tbody", {}, ...rows.slice(0, mostRows).map(drawRow))),
      more(rows.length, "mortise balance"),
    )
  );
}

export function drawUnfunded({ unfunded }: Overview): HTMLElement | false {
  const rows = unfunded
    .slice(0, mostRows)
    .map(({ job, project, user, pool, amount: needed }) =>
      element(
        "tr",
        { class: "job" },
        element("th", { scope: "row" }, jobButton(job, { class: "link" }, job)),
        ...[project, user, `${amount(needed)} of ${pool}`].map((text) => element("td", {}, text)),
      ),
    );
  return (
    rows.length > 0 &&
    element(
      "section",
      { "aria-label": "Jobs that wait for funds" },
      table(["Waits for funds", "Project", "User", "Needs"], element("tbody", {}, ...rows)),
      more(unfunded.length, "mortise holds"),
    )
  );
}
