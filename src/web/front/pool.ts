// One pool of a project: its figures, its plot, its grants and its members' caps.
import { amount, sum } from "./amounts";
import type { Balance, Grant, Timeline } from "./api";
import { element, figureList, table } from "./dom";

function outlook(balance: Balance, { today, grants, ending }: Timeline): string {
  const rate = balance.burn_rate > 0 ? `At ${amount(balance.burn_rate)} a day, ` : "";
  const next = grants.find(({ first }) => first !== null && first > (ending?.date ?? today));
  const after = next ? ` The next grant begins on ${next.first ?? ""}.` : "";
  if (balance.granted > 0 && balance.used >= balance.granted && balance.shared <= 0) {
    return `It is spent.${after}`;
  }
  if (balance.granted === 0) {
    const coming = grants.find(({ first }) => first !== null && first > today);
    const lapsed = grants
      .flatMap(({ last }) => (last !== null && last < today ? last : []))
      .sort()
      .pop();
    return (
      [
        balance.shared > 0 && "It draws on a shared grant of an account above.",
        lapsed !== undefined && `Its last grant expired on ${lapsed}.`,
        coming && `A grant begins on ${coming.first ?? ""}.`,
      ]
        .filter(Boolean)
        .join(" ") || "Nothing has been granted."
    );
  }
  if (!ending) {
    return rate && `${rate}it lasts for more than a year.`;
  }
  return ending.lost > 0
    ? `It ends by date, on ${ending.date}. ${rate || "Unless it is used, "}${amount(ending.lost)} will lapse then.${after}`
    : `It ends by use. ${rate}it runs out on ${ending.date}.${after}`;
}

function drawGrant({ amount: size, first, last, shared }: Grant, today: string): HTMLElement {
  const stage =
    last !== null && last < today
      ? "expired"
      : first !== null && first > today
        ? "to come"
        : "in force";
  const dates = `${first === null ? "" : `from ${first} `}${last === null ? "with no end" : `until ${last}`}`;
  return element(
    "li",
    {},
    element("b", {}, amount(size)),
    ` ${dates}${shared ? ", shared" : ""} `,
    element("small", {}, stage),
  );
}

function drawCaps({ caps }: Balance): HTMLElement | false {
  const rows = Object.entries(caps).map(([user, { granted, used, held, available }]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, user),
      ...[granted, used, held, available].map((value) => element("td", {}, amount(value))),
    ),
  );
  return (
    rows.length > 0 &&
    table(["Member", "Cap", "Used", "Held", "Available"], element("tbody", {}, ...rows))
  );
}

export function drawPool(
  balance: Balance,
  timeline: Timeline,
): [HTMLElement, HTMLCanvasElement | null] {
  const { days, grants, today } = timeline;
  const label = `${balance.unit} granted and used, from ${days[0]?.date ?? ""} to ${days[days.length - 1]?.date ?? ""}`;
  const isEmpty = days.every((day) => day.granted === 0 && day.used === 0 && day.passed_up === 0);
  const canvas = isEmpty ? null : element("canvas", { role: "img", "aria-label": label });
  const below = balance.with_below;
  const pool = element(
    "article",
    { class: "pool", "aria-label": balance.pool },
    element("h3", {}, balance.pool, element("small", {}, balance.unit)),
    figureList(sum(balance, "from above")),
    element("p", { class: "outlook" }, outlook(balance, timeline)),
    canvas && element("div", { class: "plot" }, canvas),
    element(
      "ul",
      { class: "grants", "aria-label": "Grants" },
      ...grants.map((grant) => drawGrant(grant, today)),
    ),
    below &&
      element(
        "p",
        { class: "note" },
        `With the accounts below: ${sum(below, "other")
          .map(([name, value]) => `${value} ${name}`)
          .join(", ")}.`,
      ),
    drawCaps(balance),
  );
  return [pool, canvas];
}
