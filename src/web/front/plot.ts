// A pool's spending against its grants, which step up as they begin and down as they expire.
import { Chart, registerables } from "chart.js";

import type { Timeline } from "./api";

Chart.register(...registerables);

export function plot(
  canvas: HTMLCanvasElement,
  unit: string,
  { days, today }: Timeline,
): { destroy(): void } {
  const colour = (name: string): string =>
    getComputedStyle(document.documentElement).getPropertyValue(name);
  Chart.defaults.color = colour("--muted");
  const grid = { color: colour("--rule") };
  const datasets = [
    {
      label: "Used",
      data: days.map((day) => (day.date <= today ? day.used : null)),
      borderColor: colour("--accent"),
      backgroundColor: colour("--wash"),
      stepped: true,
      fill: true,
    },
    {
      label: "At this rate",
      data: days.map((day) => (day.date >= today ? day.used : null)),
      borderColor: colour("--accent"),
      borderDash: [2, 4],
    },
    {
      label: "Paid from above",
      data: days.map((day) => (day.date <= today ? day.passed_up : null)),
      borderColor: colour("--warning"),
      stepped: true,
    },
    {
      label: "Granted",
      data: days.map((day) => day.granted),
      borderColor: colour("--ink"),
      stepped: true,
    },
  ];
  return new Chart(canvas, {
    type: "line",
    data: {
      labels: days.map((day) => day.date),
      datasets: datasets.filter((set) => set.data.some(Boolean)),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      elements: { point: { radius: 0 }, line: { borderWidth: 2, backgroundColor: "transparent" } },
      plugins: { legend: { position: "bottom", labels: { boxHeight: 0 } } },
      scales: {
        x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } },
        y: { grid, beginAtZero: true, grace: "5%", title: { display: true, text: unit } },
      },
    },
  });
}
