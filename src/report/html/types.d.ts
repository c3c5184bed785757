// The data that data.rs and maps.rs put in the page.

type Status = "pass" | "fail" | "error" | "xfail" | "skip";
type Fact = [label: string, text: string];

interface PageData {
  verdict: "pass" | "fail" | "error";
  duration: string;
  shard: string | null;
  devices: string[];
  ranNowhere: number;
  groups: Group[];
  texts: string[];
  /** The ids of the smallest failure of each sort in each group. */
  featured: number[];
  /** By id, for as many results as fit. */
  details: Record<number, Detail | undefined>;
}

interface Group {
  case: string;
  runner: string;
  separation: string | null;
  axes: { name: string; values: string[] }[];
  rows: [
    id: number,
    variant: string,
    status: Status,
    text: number,
    at: (number | null)[],
    percentUsed: string | null,
    duration: string,
  ][];
}

/** A row of a group, unpacked. */
interface Result {
  id: number;
  group: Group;
  name: string;
  status: Status;
  text: string;
  /** For each of the group's axes, which of its values this variant has. */
  at: (number | null)[];
  percentUsed: string | null;
  duration: string;
  detail: Detail | undefined;
}

interface Detail {
  device: string | null;
  findings: Finding[];
  facts: Fact[];
  log: string | null;
}

interface Finding {
  kind: string;
  message: string;
  facts: Fact[];
  sketch: string | null;
  histogram: Histogram | null;
  maps: Maps | null;
}

interface Histogram {
  unit: string;
  bars: [from: string, count: number][];
}

interface Maps {
  shape: number[];
  complex: boolean;
  planes: Plane[];
}

interface Plane {
  title: string;
  width: number;
  cell: [rows: number, columns: number];
  cells: Cell[];
}

/** It ends after `golden` if the bits are the same. `wrong` is -1 where the mask is false. */
type Cell = [index: number, golden: string, actual?: string, error?: string, wrong?: number];
