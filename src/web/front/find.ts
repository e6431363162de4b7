// The search of the map. A node's own name and a job's own id come before any other match.
import type { ClusterMap, Holder } from "./api";
import { type Tile, deviceStates } from "./tile";

function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

function textOf(holder: Holder): string {
  return folded(`${holder.label} ${holder.user} ${holder.name} ${holder.project}`);
}

/** Also by PBS's spelling, and an array or a heterogeneous job by its own number. */
function hasId(holder: Holder, search: string): boolean {
  const id = search
    .replace(/\..*/, "")
    .replace(/_?\[(\d+)\]$/, "_$1")
    .replace("[]", "");
  return (
    /^[1-9]/.test(id) &&
    [holder.label, holder.label.split(/[_+]/)[0], String(holder.id)].includes(id)
  );
}

function allTiles(map: ClusterMap): Tile[] {
  const known = new Map(map.holders.map((holder) => [holder.id, holder]));
  return map.nodes.map((node) => {
    const jobs = node.sockets.flatMap((socket) => [
      ...socket.held.map(([job]) => job),
      ...socket.devices.map((device) => device.job),
    ]);
    return { node, holders: [...new Set(jobs)].flatMap((job) => known.get(job ?? -1) ?? []) };
  });
}

function textOfNode({ node }: Tile): string {
  const devices = node.sockets.flatMap((socket) =>
    socket.devices.map((one) => `${one.kind} ${one.type} ${deviceStates[one.state].meaning}`),
  );
  const kept = node.sockets.some((socket) => socket.kept > 0) ? "kept" : "";
  const service = node.available ? "" : "out of service";
  return folded([node.name, node.state, node.reason, kept, service, ...devices].join(" "));
}

export function find(map: ClusterMap, typed: string): Tile[] {
  const search = folded(typed).trim();
  const tiles = allTiles(map);
  const named = tiles.filter(({ node }) => folded(node.name) === search);
  if (search === "" || named.length > 0) {
    return search === "" ? tiles : named;
  }
  const isId = map.holders.some((holder) => hasId(holder, search));
  return tiles.flatMap((tile) => {
    const own = textOfNode(tile);
    const words = search.split(" ").filter((word) => !own.includes(word));
    const holders = tile.holders.map((holder) => ({
      ...holder,
      isFound: isId
        ? hasId(holder, search)
        : words.length > 0 && words.every((word) => textOf(holder).includes(word)),
    }));
    return holders.some((holder) => holder.isFound) || (!isId && words.length === 0)
      ? { ...tile, holders }
      : [];
  });
}
