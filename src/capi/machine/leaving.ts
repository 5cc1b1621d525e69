import type {
  FinalizerContext,
  Finalizing,
  ObjectContext,
  RelatedObjects,
  Wait,
} from "../../engine/contract/index.js";
import type { Provider } from "../fleet/provider.js";
import { refTo } from "../provider/references.js";
import type { Machine } from "../schema/index.js";
import { findWorkload } from "../workload.js";
import { healthOf, type Infrastructure } from "./health.js";
import { noteHosts } from "./joining.js";
import { enterStage, nextStage, type Leaving, type MachineState, type NodeState } from "./state.js";
import { limitsOf, type Limits } from "./timeouts.js";

// Takes a Machine that is being deleted through its stages. The task ends each that calls the cluster, and this the others.

/** How long a control-plane VM that may be in the middle of its join is given to end it, since it adds itself to etcd. */
const joinSeconds = 600;

/** With no VM in sight: for its token to be revoked, and its Node looked for. The reply to the create may have been lost. */
const searchSeconds = 60;

/** Cluster API gives up after ten seconds, which an API server that has just lost its etcd member can outlast. */
const nodeDeletionSeconds = 300;

export async function leave(
  provider: Provider,
  { manifest, state: last }: ObjectContext<Machine, MachineState>,
  related: RelatedObjects,
  context: FinalizerContext,
): Promise<Finalizing<MachineState>> {
  const { now, msOf, isOwnedGone } = context;
  const state = structuredClone(last);
  const { node } = state;
  const workload = await findWorkload(related, manifest.spec.clusterName);
  const hasBegun = node?.hasBootData === true || node?.tokenRenewsAt !== undefined;
  // A Cluster's delete that has yet to reach the control plane may still be withdrawn.
  const isEnding = workload?.controlPlane.status.phase === "Deleting";
  if (!node || !hasBegun || !workload?.kubernetes.isInitialized || isEnding) return { state, isDone: true };

  const ref = refTo(manifest, manifest.spec.infrastructureRef);
  const infrastructure: Infrastructure | undefined = await related.get(ref, ref.name);
  const { addresses, vmState, resources = [] } = infrastructure?.status ?? {};
  // A VM may have joined before its create has been seen to end.
  const madeId = infrastructure?.manifest.spec?.providerID ?? provider.providerIdAmong(resources);
  const providerID = madeId ?? provider.providerIdAmong(infrastructure?.resourceIds ?? []);
  noteHosts(node, { addresses, providerID }, now);
  const isLost = healthOf(infrastructure, state.vitals, context).health === "lost";
  const hasVm = !isLost && (vmState ?? madeId ?? node.name) !== undefined;
  const limits = await limitsOf(manifest, related);
  const secondsFor: Record<Leaving["stage"], number> = {
    join: node.role === "worker" || node.isJoined || !hasVm ? 0 : joinSeconds,
    drain: hasVm ? limits.drain : isLost ? 0 : searchSeconds,
    volumes: hasVm ? limits.volumes : 0,
    etcd: node.role === "worker" ? 0 : Infinity,
    infrastructure: isOwnedGone ? 0 : Infinity,
    // An etcd member that is left behind counts against the quorum for good.
    node: node.role === "worker" ? (limits.node ?? nodeDeletionSeconds) : Infinity,
    done: Infinity,
  };

  if (!node.leaving) enterStage(node, "join", now);
  const endOf = ({ stage, since }: Leaving): number => since + msOf(secondsFor[stage]);
  // A stage has a last try once its time is up, since all of that may have passed in a pause or a freeze.
  const isOver = (one: Leaving): boolean => secondsFor[one.stage] === 0 || (one.triedAt ?? 0) >= endOf(one);
  while (node.leaving && isOver(node.leaving)) nextStage(node, now);

  const { leaving = { stage: "done", since: now } } = node;
  const { stage } = leaving;
  if (stage === "infrastructure" || stage === "done") return { state, isDone: stage === "done" };
  const wait = waitAt(stage, node, ref.name, limits);
  return { state, wait, isDone: false, taskDueAt: Math.min(node.dueAt, endOf(leaving)) };
}

function waitAt(
  stage: Exclude<Leaving["stage"], "infrastructure" | "done">,
  { lack }: NodeState,
  infrastructure: string,
  { fleet }: Limits,
): Wait {
  const force = `To have its VM go at once, delete AzureMachine ${infrastructure}`;
  const orTimeout = (field: string): string =>
    fleet === undefined ? `${force}.` : `${force}, or give ${fleet} a ${field}.`;
  const [reason, doing, advice] = {
    join: [
      "WaitingForJoin",
      "Waiting for its join to end, which may add it to etcd",
      "It goes on after ten minutes.",
    ],
    drain: [
      "DrainingNode",
      "Draining its Node",
      `Let the pods that it names go. ${orTimeout("nodeDrainTimeout")}`,
    ],
    volumes: [
      "WaitingForVolumeDetach",
      "Waiting for its Node's volumes to be detached",
      orTimeout("nodeVolumeDetachTimeout"),
    ],
    etcd: [
      "RemovingEtcdMember",
      "Taking it out of etcd",
      "Mend the other control-plane machines, or delete those that are beyond that.",
    ],
    node: [
      "DeletingNode",
      "Deleting its Node",
      "The status of the control plane says whether the cluster answers.",
    ],
  }[stage] as [string, string, string];
  return {
    reason,
    message: lack === undefined ? doing : `${doing}: ${lack}`,
    deadline: { usualSeconds: 200, advice },
  };
}
