// The frame of the page: its views, and the loop that keeps them fresh.
import { address } from "./address";
import { type ClusterMap, type News, get, messageOf } from "./api";
import { BudgetsView } from "./budgets";
import { CardsView } from "./cards";
import { byId, setText } from "./dom";
import { MapView } from "./map";
import { QueueView } from "./queue";
import { followTheme } from "./theme";
import { WhyDialog } from "./why";

const millisecondsBetweenPolls = 1500;

const budgets = new BudgetsView();
const views = new Map<string, { refresh(map: ClusterMap, user: string): void }>([
  ["map", new MapView()],
  ["queue", new QueueView()],
  ["cards", new CardsView()],
  ["budgets", budgets],
]);
const why = new WhyDialog();

let map: ClusterMap | undefined;
let news: News | undefined;

function show(): void {
  const current = views.has(address().view) ? address().view : "map";
  const offered: Record<string, boolean | undefined> = {
    map: true,
    queue: true,
    cards: map && map.cards.length > 0,
    budgets: map?.has_budgets,
  };
  for (const tab of document.querySelectorAll<HTMLAnchorElement>("nav a")) {
    const name = tab.hash.slice(1);
    tab.hidden = !offered[name];
    tab.setAttribute("aria-current", name === current ? "page" : "false");
    byId(`${name}-view`).hidden = name !== current || !map;
  }
  if (map) {
    views.get(current)?.refresh(map, news?.user ?? "");
  }
  why.refresh();
}

function sayStale(cause: string): void {
  const state = news?.seen
    ? `Stale: this is the cluster as it was at ${news.seen}.`
    : "There is nothing to show yet.";
  byId("stale").hidden = cause === "";
  document.body.classList.toggle("stale", cause !== "");
  setText(byId("stale"), cause && `${state} ${cause}`);
}

async function poll(): Promise<void> {
  try {
    news = await get<News>("map", { known: String(news?.version ?? 0) });
    map = news.map ?? map;
    setText(byId("user"), news.user);
    setText(byId("cluster"), map?.cluster ?? "");
    document.title = `${map?.cluster ?? ""} \u2013 Mortise`;
    const isLate = news.age === null || news.age > 2 * news.interval + 5;
    const delay = isLate ? "slurmctld is slow to answer, or down." : "";
    sayStale(news.failure ? messageOf(news.failure) : delay);
    show();
  } catch (failure) {
    sayStale(messageOf(failure));
  }
}

/** A page that nobody sees asks for nothing, and so lets the server rest. */
async function keepFresh(): Promise<never> {
  for (;;) {
    if (!document.hidden) {
      await poll();
    }
    await new Promise((resume) =>
      setTimeout(resume, document.hidden ? 200 : millisecondsBetweenPolls),
    );
  }
}

addEventListener("hashchange", show);
followTheme(() => {
  budgets.redraw();
});
void keepFresh();
