import type { MachineState, NodeState } from "../../capi/machine/state.js";
import type { Machine } from "../../capi/schema/index.js";
import { findWorkload } from "../../capi/workload.js";
import {
  done,
  type ObjectContext,
  type Outcome,
  type RelatedObjects,
  type Retry,
  type Step,
} from "../../engine/contract/index.js";
import { KubernetesError } from "../api/workload-cluster.js";
import { sessionOf, type KubernetesDependencies } from "../session.js";
import { join } from "./join.js";
import { leave } from "./leave.js";
import type { NodeScope } from "./scope.js";

/** An API server is away for moments in every rollout. */
const retry: Retry = { firstSeconds: 5, longestSeconds: 60 };

/** A Machine's side of its cluster. */
export async function tendNode(
  dependencies: KubernetesDependencies,
  machine: ObjectContext<Machine, MachineState>,
  related: RelatedObjects,
  step: Step<MachineState>,
): Promise<Outcome> {
  const { node } = step.state;
  const update = (change: (node: NodeState) => unknown): Promise<void> =>
    step.update(({ state }) => state.node && change(state.node));
  const workload = await findWorkload(related, machine.manifest.spec.clusterName);
  const triedAt = dependencies.clock.now();
  const noteTry = ({ leaving }: NodeState): unknown =>
    leaving && leaving.stage === node?.leaving?.stage && (leaving.triedAt = triedAt);
  try {
    if (!node || !workload)
      throw new KubernetesError({
        code: "Missing",
        message: "Its cluster has no control plane",
        advice: "Delete the Machine.",
      });
    const session = await sessionOf(dependencies, related, workload);
    const scope: NodeScope = { ...dependencies, ...session, machine, workload, related, step, node, update };
    await (node.leaving ? leave(scope, node.leaving) : join(scope));
    return done;
  } catch (error) {
    if (!(error instanceof KubernetesError)) throw error;
    return { state: "failed", problem: error.problem, retry };
  } finally {
    if (node?.leaving) await update(noteTry);
  }
}
