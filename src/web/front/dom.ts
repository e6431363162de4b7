// Building the page. All text goes in as text nodes, so none is ever read as markup.

export type Child = Node | string | null | false;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

export function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) {
    throw new Error(`the page has no #${id}`);
  }
  return found;
}

/** Opens the job's explanation: why.ts listens for it. An array's last member shares its number, so it is by label. */
export function jobButton(
  job: string,
  attributes: Record<string, string>,
  ...children: Child[]
): HTMLElement {
  return element("button", { type: "button", "data-job": job, ...attributes }, ...children);
}

export function table(headings: string[], body: HTMLElement): HTMLElement {
  const row = element("tr", {}, ...headings.map((text) => element("th", { scope: "col" }, text)));
  return element("div", { class: "scroll" }, element("table", {}, element("thead", {}, row), body));
}

export function option(value: string, text = value): HTMLOptionElement {
  return element("option", { value }, text);
}

/** Adds those that it lacks, and so leaves the user's choice alone. */
export function addOptions(select: HTMLSelectElement, values: string[]): void {
  const listed = new Set([...select.options].map((one) => one.value));
  const added = [...new Set(values)].filter((value) => !listed.has(value));
  select.append(...added.map((value) => option(value)));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) {
    target.textContent = text; // which a screen reader would read again
  }
}

export function figureList(
  figures: [name: string, value: string, isFault?: boolean][],
): HTMLElement {
  return element(
    "dl",
    { class: "figures" },
    ...figures.map(([name, value, isFault]) =>
      element(
        "div",
        isFault ? { class: "fault" } : {},
        element("dt", {}, name),
        element("dd", {}, value),
      ),
    ),
  );
}
