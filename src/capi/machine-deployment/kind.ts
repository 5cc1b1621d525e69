import type { ChildChanges, FleetKind, FleetResult, Instruction } from "../../engine/contract/index.js";
import { annotations, isProtected } from "../../manifests/index.js";
import { adopts, isLeaving } from "../adoption.js";
import { fleetKind, pending, waitForNextCluster, waitingForDeletes } from "../fleet/fleet-kind.js";
import { memberName, prefixOf } from "../fleet/names.js";
import { findOwnerCluster } from "../fleet/owner-cluster.js";
import { unrecordedMachines } from "../fleet/recovery.js";
import { restartAdvice, upToDateCondition, zonesBalancedCondition } from "../fleet/status.js";
import { deleteUnusedTemplates, storedTemplatesOf } from "../fleet/templates.js";
import type { FleetState, SyncScope } from "../fleet/types.js";
import { workerWarnings } from "../fleet/warnings.js";
import type { Provider } from "../fleet/provider.js";
import { clusterRefsOf } from "../provider/references.js";
import {
  machineDeploymentSchema,
  machineSetSchema,
  rolloutSettingsOf,
  spreadsZones,
  type MachineDeployment,
} from "../schema/index.js";
import { MachineSetFactory, ownedSetOf, type OwnedSet, type RelatedSet } from "./owned-sets.js";
import { allAtOnce } from "./plan.js";
import { recoverDeployment, unrecordedSetOf, wouldDouble } from "./recovery.js";
import { decideRollout, restart, type RolloutDecision } from "./rollout.js";
import { availableCondition, countsOver, waitOf } from "./status.js";

interface DeploymentState extends FleetState {
  revision?: number;
}

type DeploymentScope = SyncScope<MachineDeployment, DeploymentState>;

export function createKind({
  provider,
}: {
  provider: Provider;
}): FleetKind<MachineDeployment, DeploymentState> {
  return fleetKind<MachineDeployment, DeploymentState>(provider, {
    schema: machineDeploymentSchema,
    fastForward: allAtOnce,
    protectsMembers: ({ spec }) => isProtected(spec.template),
    references: (deployment) => ({ owners: clusterRefsOf(deployment, deployment.spec.clusterName) }),
    warnings: (deployment, find) => workerWarnings(provider, deployment, find),
    sync: syncMachineDeployment,
    recover: recoverDeployment,
    wouldDouble,
    complete(deployment, { revision }) {
      if (!revision) return deployment;
      const all = { ...deployment.metadata.annotations, [annotations.revision]: String(revision) };
      return { ...deployment, metadata: { ...deployment.metadata, annotations: all } };
    },
  });
}

async function syncMachineDeployment(scope: DeploymentScope): Promise<FleetResult<DeploymentState>> {
  const { provider, object, related, context } = scope;
  const { ref, manifest: deployment, state: last } = object;
  const cluster = await findOwnerCluster(provider, related, ref, deployment.spec.clusterName);
  const early = waitForNextCluster(cluster, last, context);
  if (early) return early;

  const templates = await storedTemplatesOf(provider, deployment, related);
  const found: RelatedSet[] = await related.members(machineSetSchema, prefixOf(ref.name));
  const sets = found.map(ownedSetOf);
  const decision = decideRollout(deployment, sets, context.now, context.restartedAt);
  const { clusterName, infrastructure } = cluster;
  const counts = countsOver(sets, decision.current);
  const state = { serial: 0, ...last, clusterName, infrastructure, counts };

  if (context.isDeleting) {
    const result = { ...pending(waitingForDeletes(sets.map(({ name }) => `MachineSet ${name}`))), state };
    if (sets.length === 0)
      return { ...result, changes: await deleteUnusedTemplates(deployment, templates, related, state) };
    const instructions = sets.filter(({ isDeleting }) => !isDeleting).map(deletionOf);
    return {
      ...result,
      changes: instructions.length > 0 ? { instructions, state, history: [] } : undefined,
    };
  }

  const factory = new MachineSetFactory(deployment, decision, context.refreshes);
  const changes = cluster.isBeingDeleted
    ? undefined
    : ((await adoptionChanges(scope, factory, state)) ??
      (await rolloutChanges(scope, decision, factory, state)));
  const wait =
    (cluster.isBeingDeleted ? cluster.wait : undefined) ??
    waitOf(deployment, decision, sets, counts, changes !== undefined);
  const { after } = rolloutSettingsOf(deployment);
  const { current } = decision;
  const isSpread = spreadsZones(deployment) && deployment.spec.template.spec.failureDomain === undefined;
  return {
    state,
    wait,
    conditions: [
      availableCondition(counts, decision.bounds),
      upToDateCondition(counts, wait ? "The rollout replaces them" : restartAdvice(ref)),
      ...(isSpread ? [zonesBalancedCondition(counts, Object.keys(cluster.failureDomains))] : []),
    ],
    isPending: counts.replicas === 0 && changes === undefined && current?.set.status.phase === "Pending",
    problem:
      wait && (current?.set.status.problem ?? found.find(({ status }) => status.problem)?.status.problem),
    hasFailed: changes === undefined && current?.set.status.phase === "Failed",
    size: sets.length,
    lookAgainAt: after !== undefined && after > context.now ? after : undefined,
    changes,
  };
}

async function adoptionChanges(
  { object, related }: DeploymentScope,
  factory: MachineSetFactory,
  state: DeploymentState,
): Promise<ChildChanges<DeploymentState> | undefined> {
  const all: RelatedSet[] = await related.all(machineSetSchema);
  const orphans = all.filter(
    ({ manifest, status }) => !isLeaving(status) && adopts(object.manifest, manifest),
  );
  if (orphans.length === 0) return undefined;
  return {
    state,
    instructions: orphans.map((orphan) => factory.adopt(orphan)),
    history: orphans.map(({ ref }) => ({ action: "Adopted", message: `Adopting MachineSet ${ref.name}` })),
  };
}

async function rolloutChanges(
  { object, related }: DeploymentScope,
  decision: RolloutDecision<OwnedSet>,
  factory: MachineSetFactory,
  state: DeploymentState,
): Promise<ChildChanges<DeploymentState> | undefined> {
  const { create, current, revision, sizes, expired } = decision;
  const changes: ChildChanges<DeploymentState> = {
    instructions: [],
    history: [],
    state: { ...state, revision },
  };
  if (create) {
    const usual = memberName({ name: object.ref.name, uid: object.uid }, changes.state.serial++);
    const unrecorded = await unrecordedMachines(related, state.clusterName);
    const name = unrecordedSetOf(object.ref.name, [...sizes.keys()], unrecorded) ?? usual;
    const fields = create.because.filter((field) => field !== restart);
    const why = fields.length > 0 ? `the change to ${fields.join(" and ")}` : `a ${restart}`;
    const cause = create.because.length > 0 ? `, for ${why}` : "";
    changes.instructions.push(factory.create(name, create.size));
    changes.history.push({
      action: "Revised",
      message: `Revision ${revision} is the new MachineSet ${name}${cause}`,
    });
  } else if (current && current.number < revision && revision !== state.revision) {
    changes.history.push({
      action: "Revised",
      message: `Revision ${revision} goes back to MachineSet ${current.name}`,
    });
  }

  for (const [own, size] of sizes) {
    const update = own.isDeleting || expired.includes(own) ? undefined : factory.update(own, size);
    if (update) changes.instructions.push(update);
  }
  for (const own of expired) {
    changes.instructions.push(deletionOf(own));
    changes.history.push({
      action: "Removed",
      message: `Deleting MachineSet ${own.name}, which was revision ${own.number}`,
    });
  }
  return changes.instructions.length > 0 ? changes : undefined;
}

function deletionOf({ set }: OwnedSet): Instruction {
  return { action: "delete", ref: set.ref };
}
