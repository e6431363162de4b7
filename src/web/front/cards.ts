// The FPGA cards, as their nodes report them.
import type { Card, ClusterMap, Holder } from "./api";
import { KeyedList, byId, element, jobButton, table } from "./dom";

function drawRow([card, holder]: [Card, Holder | undefined]): HTMLElement {
  const held = holder?.id
    ? jobButton(holder.id, { class: "state running" }, `job ${holder.label}`)
    : "another user";
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, `${card.node} F${String(card.index)}`),
    element(
      "td",
      { class: card.fault ? "fault" : "" },
      card.fault ? `\u00d7 ${card.fault}` : "well",
    ),
    element("td", {}, card.job === null ? "idle" : held),
    element("td", { class: "text" }, card.image || "none known"),
    element("td", {}, card.temperature === null ? "" : `${String(card.temperature)} \u00b0C`),
    element("td", {}, card.type),
    element("td", {}, element("code", {}, card.shell)),
    element("td", {}, element("code", {}, card.pci)),
  );
}

export class CardsView {
  private readonly rows: KeyedList<[Card, Holder | undefined]>;

  constructor() {
    const body = element("tbody");
    this.rows = new KeyedList(body, drawRow);
    byId("cards-view").append(
      table(["Card", "Health", "Held by", "Image", "Temperature", "Type", "Shell", "PCI"], body),
    );
  }

  refresh(map: ClusterMap): void {
    const holders = new Map(map.holders.map((holder) => [holder.id, holder]));
    this.rows.show(map.cards.map((card) => [card, holders.get(card.job ?? -1)]));
  }
}
