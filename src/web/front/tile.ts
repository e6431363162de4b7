// One node, as its sockets, cores and devices.
import { linkTo } from "./address";
import type { ClusterNode, Device, DeviceState, Holder, Socket } from "./api";
import { type Child, counted, element, jobButton } from "./dom";

/** A state has a sign and a pattern as well as a colour. */
export const deviceStates: Record<DeviceState, { sign: string; meaning: string }> = {
  held: { sign: "", meaning: "held" },
  free: { sign: "", meaning: "idle" },
  unused: { sign: "\u2013", meaning: "idle in a held block" },
  stranded: { sign: "!", meaning: "stranded" },
  sick: { sign: "\u00d7", meaning: "sick" },
  unavailable: { sign: "", meaning: "out of service" },
};

export interface Tile {
  node: ClusterNode;
  holders: (Holder & { isFound?: boolean })[];
}

function describe(holder: Holder): string {
  return holder.id === 0
    ? "jobs that you may not see"
    : `job ${holder.label} (${holder.user}, ${holder.name})${holder.end ? ` until ${holder.end}` : ""}`;
}

/** A held part opens its job. Neighbouring ids get hues far apart. */
function part(
  kind: string,
  meaning: string,
  holder: Tile["holders"][0] | undefined,
  ...text: Child[]
): HTMLElement {
  const title = holder ? `${meaning}: ${describe(holder)}` : meaning;
  const attributes = {
    class: holder?.isFound ? `${kind} found` : kind,
    title,
    "aria-label": title,
  };
  if (!holder || holder.id === 0) {
    return element("span", { ...attributes, role: "img" }, ...text);
  }
  const button = jobButton(holder.label, attributes, ...text);
  button.style.setProperty("--hue", String((holder.id * 137.5) % 360));
  return button;
}

/** The style hides a piece that does not fit, and so never cuts a number. A member's index goes last. */
function pieces(label: string): HTMLElement[] {
  return label
    .split(/(?=_)/)
    .reverse()
    .map((piece) => element("span", {}, piece));
}

function drawDevice(device: Device, holders: Tile["holders"]): HTMLElement {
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
        ...pieces(holder?.label ?? (state === "kept" ? "K" : "")),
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

export function drawTile(tile: Tile): HTMLElement {
  const { node } = tile;
  const gibibytes = (size: number): string => (size / 1024).toFixed(0);
  const types = new Map<string, number>();
  for (const { type } of node.sockets.flatMap((socket) => socket.devices)) {
    types.set(type, (types.get(type) ?? 0) + 1);
  }
  const inventory = [...types].map(([type, count]) => `${String(count)} \u00d7 ${type}`);
  if (node.shards > 0) {
    inventory.push(`${String(node.shards_held)}/${String(node.shards)} shards`);
  }
  return element(
    "article",
    { class: node.available ? "node" : "node out", "aria-label": node.name },
    element(
      "h3",
      {},
      element("a", { href: linkTo("map", { search: node.name }) }, node.name),
      element(
        "small",
        {},
        node.available
          ? `${gibibytes(node.memory_held)}/${gibibytes(node.memory)} GiB`
          : node.state,
      ),
    ),
    element("p", { class: "note inventory" }, inventory.join(", ")),
    element(
      "div",
      { class: node.sockets.length > 3 ? "sockets many" : "sockets" },
      ...node.sockets.map((socket) => drawSocket(socket, tile)),
    ),
    node.reason !== "" && element("p", { class: "reason" }, node.reason),
  );
}

export function legend(): HTMLElement {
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
