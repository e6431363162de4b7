// The FPGA cards, as their nodes report them.
import { linkTo } from "./address";
import type { Card, ClusterMap, Holder } from "./api";
import { byId, element, jobButton, table } from "./dom";
import { KeyedList } from "./keyed_list";

function nameOf(card: Card): string {
  return `${card.node} F${String(card.index)}`;
}

function drawRow([card, holder]: [Card, Holder | undefined]): HTMLElement {
  const held = holder?.id
    ? jobButton(holder.label, { class: "state running" }, `job ${holder.label}`)
    : "another user";
  return element(
    "tr",
    {},
    element(
      "th",
      { scope: "row" },
      element("a", { href: linkTo("map", { search: card.node }) }, nameOf(card)),
    ),
    element(
      "td",
      { class: card.fault ? "fault" : "" },
      card.fault ? `\u00d7 ${card.fault}` : "well",
    ),
    element(
      "td",
      {},
      card.job !== null ? held : card.available && !card.fault ? "idle" : "out of service",
    ),
    element("td", { class: "text name" }, card.image || "no known image"),
    element(
      "td",
      { class: "minor" },
      card.temperature === null ? "" : `${String(card.temperature)} \u00b0C`,
    ),
    element("td", { class: "minor" }, card.type),
    element("td", { class: "minor" }, element("code", {}, card.shell)),
    element("td", { class: "minor" }, element("code", {}, card.pci)),
  );
}

export class CardsView {
  private readonly rows: KeyedList<[Card, Holder | undefined]>;

  constructor() {
    const body = element("tbody");
    this.rows = new KeyedList(body, ([card]) => nameOf(card), drawRow);
    byId("cards-view").append(
      table(["Card", "Health", "Use", "Image", "Temperature", "Type", "Shell", "PCI"], body),
    );
  }

  refresh(map: ClusterMap): void {
    const holders = new Map(map.holders.map((holder) => [holder.id, holder]));
    this.rows.show(map.cards.map((card) => [card, holders.get(card.job ?? -1)]));
  }
}
