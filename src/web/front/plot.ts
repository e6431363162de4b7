// A pool's spending against its grant.
import { Chart, registerables } from "chart.js";

import type { Balance, Spending } from "./api";

Chart.register(...registerables);

const leastDays = 7;
const mostDays = 366;

export interface Course {
  dates: string[];
  /** By the end of each day, up to today. */
  used: number[];
  /** From today on, at the rate of the last days. */
  expected: (number | null)[];
}

function shifted(date: string, days: number): string {
  return new Date(Date.parse(date) + days * 86_400_000).toISOString().slice(0, 10);
}

/** It counts back from today's figure, and so begins where the grants in force began to pay. */
export function courseOf(balance: Balance, { today, days }: Spending): Course {
  const byDate = new Map(
    days.filter((day) => day.pool === balance.pool).map((day) => [day.date, day.used]),
  );
  const used = [balance.used];
  for (
    let total = balance.used;
    used.length < leastDays || (total > 1e-6 && used.length < mostDays);
  ) {
    total = Math.max(0, total - (byDate.get(shifted(today, 1 - used.length)) ?? 0));
    used.unshift(total);
  }
  const past = used.length - 1;
  const ahead = balance.burn_rate > 0 ? Math.ceil(used.length / 3) : 0;
  const offsets = Array.from({ length: used.length + ahead }, (_, position) => position - past);
  return {
    dates: offsets.map((offset) => shifted(today, offset)),
    used,
    expected:
      ahead > 0
        ? offsets.map((offset) => (offset < 0 ? null : balance.used + offset * balance.burn_rate))
        : [],
  };
}

export function plot(
  canvas: HTMLCanvasElement,
  balance: Balance,
  course: Course,
): { destroy(): void } {
  const colour = (name: string): string =>
    getComputedStyle(document.documentElement).getPropertyValue(name);
  Chart.defaults.color = colour("--muted");
  const grid = { color: colour("--rule") };
  const datasets = [
    {
      label: "Used",
      data: course.used,
      borderColor: colour("--accent"),
      backgroundColor: colour("--wash"),
      fill: true,
    },
    {
      label: "At this rate",
      data: course.expected,
      borderColor: colour("--accent"),
      borderDash: [2, 4],
    },
    {
      label: "Granted",
      data: course.dates.map(() => balance.granted),
      borderColor: colour("--ink"),
      borderDash: [8, 4],
    },
  ];
  return new Chart(canvas, {
    type: "line",
    data: { labels: course.dates, datasets: datasets.filter((set) => set.data.length > 0) },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      elements: { point: { radius: 0 }, line: { borderWidth: 2, backgroundColor: "transparent" } },
      plugins: { legend: { position: "bottom", labels: { boxHeight: 0 } } },
      scales: {
        x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } },
        y: { grid, beginAtZero: true, grace: "5%", title: { display: true, text: balance.unit } },
      },
    },
  });
}
