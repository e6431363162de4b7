// All that the user has chosen is in the address, as in #queue?search=fft&job=12. Views only follow it.

export interface Address {
  view: string;
  choices: URLSearchParams;
}

export function address(): Address {
  const [, view, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return {
    view: view === undefined || view === "" ? "map" : view,
    choices: new URLSearchParams(query),
  };
}

export function chosen(name: string): string {
  return address().choices.get(name) ?? "";
}

export function linkTo(view: string, choices: Record<string, string> | URLSearchParams): string {
  const query = new URLSearchParams(choices).toString();
  return `#${view}${query && "?"}${query}`;
}

/** An empty value drops its choice. Back undoes it, and a whole search at once. */
export function choose(changes: Record<string, string>): void {
  const { view, choices } = address();
  const goesOnTyping = Boolean(changes.search) && choices.has("search");
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") {
      choices.delete(name);
    } else {
      choices.set(name, value);
    }
  }
  const link = linkTo(view, choices);
  if (link !== location.hash) {
    history[goesOnTyping ? "replaceState" : "pushState"](null, "", link);
    dispatchEvent(new HashChangeEvent("hashchange"));
  }
}

/** A box whose text is the address's `search`. */
export class SearchBox {
  readonly input = document.createElement("input");

  constructor(label: string, placeholder: string) {
    Object.assign(this.input, { type: "search", placeholder });
    this.input.setAttribute("aria-label", label);
    this.input.addEventListener("input", () => {
      choose({ search: this.input.value, offset: "" });
    });
  }

  follow(): string {
    const search = chosen("search");
    if (this.input.value !== search) {
      this.input.value = search;
    }
    return search;
  }
}
