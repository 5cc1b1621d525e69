import type { MachineState, NodeState } from "../../capi/machine/state.js";
import type { Machine } from "../../capi/schema/index.js";
import type { Workload } from "../../capi/workload.js";
import type { ObjectContext, RelatedObjects, Step } from "../../engine/contract/index.js";
import type { NodeInfo } from "../api/workload-cluster.js";
import type { KubernetesDependencies, Session } from "../session.js";

/** What one run of a Machine's task works with. */
export interface NodeScope extends KubernetesDependencies, Session {
  machine: ObjectContext<Machine, MachineState>;
  workload: Workload;
  related: RelatedObjects;
  step: Step<MachineState>;
  /** As it was when the run began. */
  node: Readonly<NodeState>;
  update: (change: (node: NodeState) => unknown) => Promise<void>;
}

/** By then a Node that is named after the host would be there, and the longer search is worth making. */
const searchAfterMs = 3 * 60 * 1000;

/** One that has a provider ID must have the machine's. */
export function isNodeOf(machine: NodeState, { name, providerID }: NodeInfo): boolean {
  return providerID === undefined
    ? machine.hosts.includes(name)
    : providerID.toLowerCase() === machine.providerID?.toLowerCase();
}

/** Notes its name, by which the control plane accounts for an etcd member, also that of a machine which is leaving. */
export async function findNode(scope: NodeScope): Promise<NodeInfo | undefined> {
  const found = await searchForNode(scope);
  if (found && scope.node.name === undefined) await scope.update((node) => (node.name = found.name));
  return found;
}

async function searchForNode({ api, node, clock }: NodeScope): Promise<NodeInfo | undefined> {
  for (const name of node.name === undefined ? node.hosts : [node.name]) {
    const found = await api.node(name);
    if (found && (node.name !== undefined || isNodeOf(node, found))) return found;
  }
  const isLate = clock.now() >= (node.vmReadyAt ?? Infinity) + searchAfterMs;
  return node.name === undefined && node.providerID !== undefined && isLate
    ? (await api.nodes()).find((one) => isNodeOf(node, one))
    : undefined;
}
