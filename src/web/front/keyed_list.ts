// Children that are made anew only when what they show has changed, so that focus and scroll stay.

const focusable = "a, button";

export class KeyedList<Item> {
  private shown = new Map<string, { content: string; child: HTMLElement }>();

  constructor(
    private readonly parent: HTMLElement,
    private readonly keyOf: (item: Item) => string,
    private readonly draw: (item: Item) => HTMLElement,
  ) {}

  show(items: Item[]): void {
    const restoreFocus = this.noteFocus();
    const before = this.shown;
    this.shown = new Map(
      items.map((item) => {
        const [key, content] = [this.keyOf(item), JSON.stringify(item)];
        const old = before.get(key);
        return [key, old?.content === content ? old : { content, child: this.draw(item) }];
      }),
    );
    for (const [key, old] of before) {
      if (this.shown.get(key) !== old) {
        old.child.remove();
      }
    }
    let place = this.parent.firstChild;
    for (const { child } of this.shown.values()) {
      if (child === place) {
        place = child.nextSibling;
      } else {
        this.parent.insertBefore(child, place);
      }
    }
    restoreFocus();
  }

  /** Focus goes to the same job in the same child, or else to what has taken its place. */
  private noteFocus(): () => void {
    const focused = document.activeElement;
    const entries = [...this.shown];
    const position = entries.findIndex(([, { child }]) => child.contains(focused));
    const key = entries[position]?.[0];
    return () => {
      if (key === undefined || this.parent.contains(document.activeElement)) {
        return;
      }
      const { children } = this.parent;
      const child = this.shown.get(key)?.child ?? children[Math.min(position, children.length - 1)];
      const controls = [...(child?.querySelectorAll<HTMLElement>(focusable) ?? [])];
      const job = focused?.getAttribute("data-job");
      (controls.find((one) => one.getAttribute("data-job") === job) ?? controls[0])?.focus({
        preventScroll: true,
      });
    };
  }
}
