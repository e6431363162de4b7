// The cluster's figures, and its nodes.
import { SearchBox } from "./address";
import type { ClusterMap } from "./api";
import { byId, element, figureList } from "./dom";
import { find } from "./find";
import { KeyedList } from "./keyed_list";
import { type Tile, drawTile, legend } from "./tile";

function figures(map: ClusterMap): [string, string][] {
  const sockets = map.nodes.flatMap((node) => node.sockets);
  const devices = sockets.flatMap((socket) => socket.devices);
  const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
  const of = (held: number, all: number): string =>
    `${held.toLocaleString("en")} of ${all.toLocaleString("en")}`;
  const result: [string, string][] = [
    [
      "cores held",
      of(
        sum(sockets.flatMap((socket) => socket.held.map(([, count]) => count))),
        sum(sockets.map((socket) => socket.cores)),
      ),
    ],
  ];
  for (const kind of ["GPU", "FPGA"]) {
    const own = devices.filter((device) => device.kind === kind);
    if (own.length > 0) {
      result.push([
        `${kind}s held`,
        of(own.filter((device) => device.job !== null).length, own.length),
      ]);
    }
  }
  for (const state of ["stranded", "sick"]) {
    const count = devices.filter((device) => device.state === state).length;
    if (count > 0) {
      result.push([state, String(count)]);
    }
  }
  return [
    ...result,
    ["jobs running", map.running.toLocaleString("en")],
    ["waiting", map.waiting.toLocaleString("en")],
  ];
}

function noteFor(map: ClusterMap, shown: number): string {
  if (map.hides_nodes) {
    return "You may not see this cluster's nodes.";
  }
  if (shown === 0) {
    return "No node matches. A job that waits or has ended is in the queue.";
  }
  if (map.hides_jobs) {
    return "Other users' jobs are private here. What they hold is grey.";
  }
  return map.running === 0 ? "No job is running." : "";
}

export class MapView {
  private readonly summary = element("div");
  private readonly search = new SearchBox("Find nodes", "Node, device, job or user");
  private readonly note = element("p", { class: "note" });
  private readonly grid = element("div", { class: "grid" });
  private readonly tiles = new KeyedList<Tile>(this.grid, (tile) => tile.node.name, drawTile);
  private shown?: { map: ClusterMap; search: string };

  constructor() {
    byId("map-view").append(
      this.summary,
      element("div", { class: "controls" }, this.search.input, legend()),
      this.note,
      this.grid,
    );
  }

  refresh(map: ClusterMap): void {
    const search = this.search.follow();
    if (map === this.shown?.map && search === this.shown.search) {
      return;
    }
    this.shown = { map, search };
    this.summary.replaceChildren(figureList(figures(map)));
    const tiles = find(map, search);
    this.tiles.show(tiles);
    this.grid.classList.toggle(
      "marks",
      tiles.some((tile) => tile.holders.some((holder) => holder.isFound)),
    );
    this.grid.classList.toggle("single", tiles.length === 1);
    this.note.textContent = noteFor(map, tiles.length);
  }
}
