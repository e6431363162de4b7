// Each node as its sockets, cores and devices.
import type { ClusterMap, ClusterNode, Device, DeviceState, Holder, Socket } from "./api";
import { KeyedList, byId, clock, counted, element, jobButton } from "./dom";

/** A state has a sign and a pattern as well as a colour. */
const deviceStates: Record<DeviceState, { sign: string; meaning: string }> = {
  held: { sign: "", meaning: "held" },
  free: { sign: "", meaning: "idle" },
  unused: { sign: "\u2013", meaning: "idle in a held block" },
  stranded: { sign: "!", meaning: "stranded" },
  sick: { sign: "\u00d7", meaning: "sick" },
  unavailable: { sign: "", meaning: "out of service" },
};

interface Tile {
  node: ClusterNode;
  holders: Holder[];
}

function describe(holder: Holder): string {
  return holder.id === 0
    ? "jobs that you may not see"
    : `job ${holder.label} (${holder.user}, ${holder.name})${holder.end ? ` until ${clock(holder.end)}` : ""}`;
}

/** A held part opens its job. Neighbouring ids get hues far apart. */
function part(
  kind: string,
  meaning: string,
  holder: Holder | undefined,
  text: string,
): HTMLElement {
  const title = holder ? `${meaning}: ${describe(holder)}` : meaning;
  const attributes = { class: kind, title, "aria-label": title };
  if (!holder || holder.id === 0) {
    return element("span", { ...attributes, role: "img" }, text);
  }
  const button = jobButton(holder.id, attributes, text);
  button.style.setProperty("--hue", String((holder.id * 137.5) % 360));
  return button;
}

function drawDevice(device: Device, holders: Holder[]): HTMLElement {
  const { sign, meaning } = deviceStates[device.state];
  return part(
    `device ${device.kind.toLowerCase()} ${device.state}`,
    `${device.kind} ${String(device.index)} (${device.type}), ${meaning}`,
    holders.find((holder) => holder.id === device.job),
    `${device.kind.charAt(0)}${String(device.index)}${sign}`,
  );
}

function drawSocket(socket: Socket, { node, holders }: Tile): HTMLElement {
  const cores = element("div", { class: "cores" });
  const add = (count: number, state: string, meaning: string, holder?: Holder): void => {
    if (count > 0) {
      const run = part(
        `run ${state}`,
        `${counted(count, "core")} ${meaning}`,
        holder,
        holder?.label ?? (state === "kept" ? "K" : ""),
      );
      run.style.setProperty("--cores", String(count));
      cores.append(run);
    }
  };
  let idle = socket.cores - socket.kept;
  for (const [job, count] of socket.held) {
    add(
      count,
      "held",
      "held",
      holders.find((holder) => holder.id === job),
    );
    idle -= count;
  }
  if (node.available) {
    add(idle, "free", "idle");
    add(socket.kept, "kept", "kept for idle devices");
  } else {
    add(idle + socket.kept, "unavailable", "out of service");
  }
  const devices = socket.devices.map((device) => drawDevice(device, holders));
  return element(
    "div",
    { class: "socket" },
    cores,
    devices.length > 0 && element("div", { class: "devices" }, ...devices),
  );
}

function drawTile(tile: Tile): HTMLElement {
  const { node } = tile;
  const gibibytes = (size: number): string => (size / 1024).toFixed(0);
  return element(
    "article",
    { class: node.available ? "node" : "node out", "aria-label": node.name },
    element(
      "h3",
      {},
      node.name,
      element(
        "small",
        {},
        node.available
          ? `${gibibytes(node.memory_held)}/${gibibytes(node.memory)} GiB`
          : node.state,
      ),
    ),
    ...node.sockets.map((socket) => drawSocket(socket, tile)),
    node.reason !== "" && element("p", { class: "reason" }, node.reason),
  );
}

function legend(): HTMLElement {
  const entry = (kind: string, text: string, meaning: string): HTMLElement =>
    element("li", {}, element("span", { class: kind, "aria-hidden": "true" }, text), meaning);
  return element(
    "ul",
    { class: "legend", "aria-label": "Legend" },
    entry("device gpu free", "G", "idle GPU"),
    entry("device fpga free", "F", "idle FPGA"),
    entry("device held", "7", "held, in its job's colour"),
    entry("device kept", "K", "kept core"),
    ...(["unused", "stranded", "sick", "unavailable"] as const).map((state) =>
      entry(`device ${state}`, deviceStates[state].sign, deviceStates[state].meaning),
    ),
  );
}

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

export class MapView {
  private readonly summary = element("dl", { class: "figures" });
  private readonly search = element("input", {
    type: "search",
    placeholder: "Node, device, job or user",
    "aria-label": "Find nodes",
  });
  private readonly note = element("p", { class: "note" });
  private readonly tiles: KeyedList<Tile>;
  private map?: ClusterMap;

  constructor() {
    const grid = element("div", { class: "grid" });
    this.tiles = new KeyedList(grid, drawTile);
    byId("map-view").append(
      this.summary,
      element("div", { class: "controls" }, this.search, legend()),
      this.note,
      grid,
    );
    this.search.addEventListener("input", () => {
      this.draw();
    });
  }

  refresh(map: ClusterMap): void {
    if (map !== this.map) {
      this.map = map;
      this.summary.replaceChildren(
        ...figures(map).map(([name, value]) =>
          element("div", {}, element("dt", {}, name), element("dd", {}, value)),
        ),
      );
      this.draw();
    }
  }

  private draw(): void {
    const known = new Map(this.map?.holders.map((holder) => [holder.id, holder]));
    const words = this.search.value.toLowerCase().split(" ");
    const tiles = (this.map?.nodes ?? [])
      .map((node) => {
        const jobs = node.sockets.flatMap((socket) => [
          ...socket.held.map(([job]) => job),
          ...socket.devices.map((device) => device.job),
        ]);
        return { node, holders: [...new Set(jobs)].flatMap((job) => known.get(job ?? -1) ?? []) };
      })
      .filter(({ node, holders }) => {
        const devices = node.sockets.flatMap((socket) =>
          socket.devices.map((one) => `${one.kind} ${one.type} ${deviceStates[one.state].meaning}`),
        );
        const text = [
          node.name,
          node.state,
          ...devices,
          ...holders.map((one) => `${one.label} ${one.user} ${one.name}`),
        ]
          .join(" ")
          .toLowerCase();
        return words.every((word) => text.includes(word));
      });
    this.tiles.show(tiles);
    this.note.textContent = this.noteFor(tiles.length);
  }

  private noteFor(shown: number): string {
    if (this.map?.hides_nodes) {
      return "You may not see this cluster's nodes.";
    }
    if (shown === 0) {
      return "No node matches.";
    }
    if (this.map?.hides_jobs) {
      return "Other users' jobs are private here. What they hold is grey.";
    }
    return this.map?.running === 0 ? "No job is running." : "";
  }
}
