// What the server sends. map.cpp, job_rows.cpp and cli/page_budgets.cpp write it.

export type DeviceState = "held" | "free" | "unused" | "stranded" | "unavailable" | "sick";

export interface Device {
  kind: "GPU" | "FPGA";
  index: number;
  type: string;
  state: DeviceState;
  job: number | null;
}

export interface Socket {
  cores: number;
  held: [job: number, cores: number][];
  kept: number;
  devices: Device[];
}

export interface ClusterNode {
  name: string;
  state: string;
  reason: string;
  available: boolean;
  shards: number;
  shards_held: number;
  memory: number;
  memory_held: number;
  sockets: Socket[];
}

/** The one with id 0 stands for the jobs that the user may not see. */
export interface Holder {
  id: number;
  label: string;
  user: string;
  name: string;
  project: string;
  end: string;
}

export interface Card {
  node: string;
  index: number;
  pci: string;
  type: string;
  shell: string;
  image: string;
  temperature: number | null;
  fault: string;
  available: boolean;
  job: number | null;
}

export interface ClusterMap {
  cluster: string;
  has_budgets: boolean;
  hides_jobs: boolean;
  hides_nodes: boolean;
  queues: string[];
  waiting: number;
  running: number;
  nodes: ClusterNode[];
  cards: Card[];
  holders: Holder[];
}

export interface News {
  user: string;
  failure: string;
  age: number | null;
  seen: string;
  interval: number;
  version: number;
  map: ClusterMap | null;
}

export interface Job {
  id: number;
  label: string;
  name: string;
  comment: string;
  user: string;
  project: string;
  queue: string;
  stage: "waiting" | "running" | "ended";
  state: string;
  where: string;
  time: string;
}

export interface JobPage {
  total: number;
  offset: number;
  page: number;
  jobs: Job[];
}

export interface Why {
  job: string;
  name: string;
  summary: string;
  needs: string | null;
  obstacles: { node: string | null; text: string; jobs: string[] }[];
  remedy: {
    text: string;
    command: string | null;
    options: string[] | null;
    warning: string | null;
  } | null;
  notes: string[];
}

export interface Figures {
  granted: number;
  used: number;
  held: number;
  available: number;
}

export interface Balance extends Figures {
  project: string;
  pool: string;
  unit: string;
  burn_rate: number;
  shared: number;
  caps: Record<string, Figures>;
  with_below: Figures | null;
}

export interface Grant {
  amount: number;
  first: string | null;
  last: string | null;
  shared: boolean;
}

export interface Timeline {
  pool: string;
  today: string;
  grants: Grant[];
  days: { date: string; granted: number; used: number; passed_up: number }[];
  ending: { date: string; lost: number } | null;
}

export interface Overview {
  balances: Balance[];
  above: string[];
  /** Each account's parent. */
  below: Record<string, string>;
  timelines: Timeline[];
  unfunded: { job: string; project: string; user: string; pool: string; amount: number }[];
}

/** Throws an Error whose message is for the user. */
export async function request(path: string, query: Record<string, string>): Promise<Response> {
  const response = await fetch(`${path}?${new URLSearchParams(query).toString()}`, {
    signal: AbortSignal.timeout(15_000),
  }).catch(() => {
    throw new Error(
      "mortise web does not answer: see that it still runs, and that any tunnel to it is open",
    );
  });
  if (response.status === 400) {
    throw new Error(((await response.json()) as { error: string }).error);
  }
  if (!response.ok) {
    throw new Error("this address is no longer served: open the one that mortise web printed last");
  }
  return response;
}

export async function get<Reply>(path: string, query: Record<string, string> = {}): Promise<Reply> {
  return (await (await request(`api/${path}`, query)).json()) as Reply;
}

export function messageOf(failure: unknown): string {
  const text = failure instanceof Error ? failure.message : String(failure);
  return `${text}.`;
}
