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

/** Opens the job's explanation: why.ts listens for it. */
export function jobButton(
  job: number | string,
  attributes: Record<string, string>,
  ...children: Child[]
): HTMLElement {
  return element("button", { type: "button", "data-job": String(job), ...attributes }, ...children);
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

export function clock(seconds: number): string {
  const time = new Date(seconds * 1000);
  const isToday = time.toDateString() === new Date().toDateString();
  return time.toLocaleString("en-GB", {
    ...(isToday ? {} : { day: "numeric", month: "short" }),
    hour: "2-digit",
    minute: "2-digit",
  });
}

/** Children that are made anew only when what they show has changed, so that focus and scroll stay. */
export class KeyedList<Item> {
  private shown = new Map<string, HTMLElement>();

  constructor(
    private readonly parent: HTMLElement,
    private readonly draw: (item: Item) => HTMLElement,
  ) {}

  show(items: Item[]): void {
    const focused = this.parent.contains(document.activeElement)
      ? document.activeElement?.getAttribute("data-job")
      : null;
    const next = new Map<string, HTMLElement>();
    for (const item of items) {
      const key = JSON.stringify(item);
      next.set(key, this.shown.get(key) ?? this.draw(item));
    }
    for (const [key, child] of this.shown) {
      if (!next.has(key)) {
        child.remove();
      }
    }
    let place = this.parent.firstChild;
    for (const child of next.values()) {
      if (child === place) {
        place = child.nextSibling;
      } else {
        this.parent.insertBefore(child, place);
      }
    }
    this.shown = next;
    if (focused && !this.parent.contains(document.activeElement)) {
      this.parent
        .querySelector<HTMLElement>(`[data-job="${CSS.escape(focused)}"]`)
        ?.focus({ preventScroll: true });
    }
  }
}
