// Light or dark: the user's choice, or else the system's.
import { byId } from "./dom";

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

export function followTheme(onChange: () => void): void {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const set = (wanted?: string): void => {
    const theme = chosenTheme(wanted) ?? (prefersDark.matches ? "dark" : "light");
    document.documentElement.dataset.theme = theme;
    byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
    onChange();
  };
  prefersDark.addEventListener("change", () => {
    set();
  });
  byId("theme").addEventListener("click", () => {
    set(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  });
  set();
}
