export { clusterSchema } from "./cluster.js";
export type { Cluster } from "./cluster.js";
export { machineSchema } from "./machine.js";
export type { Machine } from "./machine.js";
export type { Reference } from "./references.js";
