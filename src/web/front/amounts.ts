// Amounts of a budget, rounded so that those side by side add up.
import type { Figures } from "./api";

function written(value: number, decimals: number): string {
  return (value + 0).toLocaleString("en", { maximumFractionDigits: decimals });
}

/** Two decimals, or enough for two digits of a small amount. */
function decimalsFor(values: number[]): number {
  const least = Math.min(...values.filter((value) => value !== 0).map(Math.abs));
  return Math.min(4, Math.max(2, 1 - Math.floor(Math.log10(least))));
}

export function amount(value: number): string {
  return written(value, decimalsFor([value]));
}

/** `rest` names what else bears on the available amount, which is shown if there is any. */
export function sum(
  figures: Figures,
  rest: string,
): [name: string, value: string, isFault: boolean][] {
  const { granted, used, held, available } = figures;
  const decimals = decimalsFor([granted, used, held]);
  const rounded = (value: number): number => Number(value.toFixed(decimals));
  const other = rounded(available - (granted - used - held));
  const terms: [string, number][] = [
    ["granted", rounded(granted)],
    ...(other === 0 ? [] : [[rest, other] as [string, number]]),
    ["used", rounded(used)],
    ["held", rounded(held)],
    ["available", rounded(rounded(granted) + other - rounded(used) - rounded(held))],
  ];
  return terms.map(([name, value]) => [
    name,
    written(value, decimals),
    name === "available" && value < 0,
  ]);
}
