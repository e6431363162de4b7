// The frame of the page: its views, its theme, and the loop that keeps it fresh.
import { type ClusterMap, type News, get, messageOf } from "./api";
import { BudgetsView } from "./budgets";
import { CardsView } from "./cards";
import { byId, clock } from "./dom";
import { MapView } from "./map";
import { QueueView } from "./queue";
import { WhyDialog } from "./why";

const millisecondsBetweenPolls = 1500;

const budgets = new BudgetsView();
const views: Record<string, { refresh(map: ClusterMap): void | Promise<void> }> = {
  map: new MapView(),
  queue: new QueueView(),
  cards: new CardsView(),
  budgets,
};
const why = new WhyDialog();

let map: ClusterMap | undefined;
let version = 0;
/** When the cluster was as the page shows it, in seconds since 1970. */
let seenAt = 0;
let isRefreshing = false;

async function showView(): Promise<void> {
  const current = Object.keys(views).find((name) => `#${name}` === location.hash) ?? "map";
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
    await views[current]?.refresh(map);
  }
}

function sayStale(cause: string): void {
  const text =
    cause &&
    `${map ? `Stale: this is the cluster as it was at ${clock(seenAt)}.` : "There is nothing to show yet."} ${cause}`;
  const banner = byId("stale");
  banner.hidden = text === "";
  document.body.classList.toggle("stale", text !== "");
  if (banner.textContent !== text) {
    banner.textContent = text;
  }
}

/** Apart from the poll, which a slow mortised must not hold up. */
async function refreshDetails(): Promise<void> {
  if (!isRefreshing) {
    isRefreshing = true;
    await Promise.allSettled([showView(), why.refresh()]);
    isRefreshing = false;
  }
}

async function poll(): Promise<void> {
  try {
    const news = await get<News>("map", { known: String(version) });
    map = news.map ?? map;
    version = news.version;
    seenAt = Date.now() / 1000 - (news.age ?? 0);
    byId("user").textContent = news.user;
    byId("cluster").textContent = map?.cluster ?? "";
    document.title = `${map?.cluster ?? ""} \u2013 Mortise`;
    const isLate = news.age === null || news.age > 2 * news.interval + 5;
    sayStale(
      news.failure
        ? messageOf(news.failure)
        : isLate
          ? "slurmctld is slow to answer, or down."
          : "",
    );
    void refreshDetails();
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

function setTheme(theme: string): void {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  budgets.forget();
  void showView();
}

/** Saves it, if one is given. A browser may forbid storage. */
function chosenTheme(theme?: string): string | undefined {
  try {
    if (theme) {
      localStorage.setItem("theme", theme);
    }
    return localStorage.getItem("theme") ?? undefined;
  } catch {
    return theme;
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const followTheme = (theme?: string): void => {
  setTheme(chosenTheme(theme) ?? (prefersDark.matches ? "dark" : "light"));
};
prefersDark.addEventListener("change", () => {
  followTheme();
});
byId("theme").addEventListener("click", () => {
  followTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
});
addEventListener("hashchange", () => void showView());
followTheme();
void keepFresh();
