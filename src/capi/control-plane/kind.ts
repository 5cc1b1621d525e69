import type {
  FindManifest,
  FleetKind,
  FleetResult,
  RelatedObjects,
  Wait,
} from "../../engine/contract/index.js";
import {
  isControlPlane,
  isProtected,
  labels,
  secretSchema,
  type FieldIssue,
  type TemplateMetadata,
} from "../../manifests/index.js";
import { isOrphanOf } from "../adoption.js";
import { deleteMachines, fleetKind, pending, waitForNextCluster } from "../fleet/fleet-kind.js";
import { memberOf, type Member } from "../fleet/member.js";
import { parentNameOf } from "../fleet/names.js";
import { OwnedMachines } from "../fleet/owned-machines.js";
import { findOwnerCluster, type OwnerCluster } from "../fleet/owner-cluster.js";
import type { Provider } from "../fleet/provider.js";
import { machinesAmong, recoverMachines } from "../fleet/recovery.js";
import { countsOf, fleetStatus } from "../fleet/status.js";
import type { SyncScope } from "../fleet/types.js";
import { warnIfMissing } from "../fleet/warnings.js";
import { waitingFor } from "../provider/readiness.js";
import { clusterRefsOf } from "../provider/references.js";
import {
  clusterSchema,
  controlPlaneSchema,
  infrastructureRefOf,
  machineSetSchema,
  type ControlPlane,
} from "../schema/index.js";
import { clusterStateOf, type LoadKubernetes } from "../workload.js";
import { syncWithKubeadm } from "./kubeadm.js";
import { hasKubeadmConfig, needsRollout } from "./members.js";
import { factoryWithSecret, initSecretOf, syncWithSecret } from "./own-boot-data.js";
import type { ControlPlaneState, KubernetesState } from "./state.js";

type Scope = SyncScope<ControlPlane, ControlPlaneState>;

export function createKind({
  provider,
  kubernetes,
}: {
  provider: Provider;
  kubernetes: LoadKubernetes;
}): FleetKind<ControlPlane, ControlPlaneState> {
  return {
    ...fleetKind<ControlPlane, ControlPlaneState>(provider, {
      schema: controlPlaneSchema,
      protectsMembers: ({ spec }) => isProtected(spec.machineTemplate),
      references: (controlPlane) => ({ owners: clusterRefsOf(controlPlane) }),
      warnings: (controlPlane, find) => warningsOnApply(provider, controlPlane, find),
      sync: syncControlPlane,
      checksMachines: true,
      task: { name: "kubernetes", run: async (...call) => (await kubernetes()).controlPlane(...call) },
      recover: ({ ref, manifest: { spec }, state }, related, _, gone) =>
        recoverMachines({ ref, replicas: spec.replicas, clusterName: state?.clusterName }, related, gone),
    }),
    // Its boot data has `kubeadm init`, and no other machine is made until that has run.
    isSuperseded: (state, member, unrecorded) =>
      member === state?.kubernetes?.initMachine &&
      machinesAmong(unrecorded, state.clusterName).some(
        ({ name, hasVm }) => hasVm && parentNameOf(name) === parentNameOf(member),
      ),
    watched: (state) => (state.kubernetes ? [state.counts, clusterStateOf(state)] : state.counts),
    status: ({ state }) => ({
      ...fleetStatus(state),
      bootstrap: state.kubernetes ? "Kubeadm" : "Secret",
      initialized: state.kubernetes && (state.kubernetes.isInitialized ?? false),
      version: state.kubernetes?.version,
      nextSteps: state.kubernetes?.health?.nextSteps.length ? state.kubernetes.health.nextSteps : undefined,
    }),
  };
}

async function warningsOnApply(
  provider: Provider,
  controlPlane: ControlPlane,
  find: FindManifest,
): Promise<FieldIssue[]> {
  const { metadata, spec } = controlPlane;
  const template = infrastructureRefOf(controlPlane).name;
  const init = await find(secretSchema, initSecretOf(controlPlane));
  const needsNoSecret = init ? spec.replicas === 1 : hasKubeadmConfig(controlPlane);
  return [
    ...(await warnIfMissing(find, provider.templateSchema, template, ["spec", "machineTemplate"])),
    ...(needsNoSecret ? [] : await warnIfMissing(find, secretSchema, metadata.name, [])),
  ];
}

async function syncControlPlane(scope: Scope): Promise<FleetResult<ControlPlaneState>> {
  const { provider, object, related, context } = scope;
  const { ref, manifest: controlPlane } = object;
  const declaredOwner = await related.declaredOwner(clusterSchema);
  const clusterName =
    object.state?.clusterName ??
    declaredOwner?.ref.name ??
    controlPlane.metadata.labels?.[labels.clusterName];
  if (clusterName === undefined) {
    const wait = waitingFor("Cluster", `a Cluster to refer to it, or for the label ${labels.clusterName}`);
    return pending(context.isDeleting ? undefined : wait);
  }
  const cluster = await findOwnerCluster(provider, related, ref, clusterName);
  const early = waitForNextCluster(cluster, object.state, context);
  if (early) return early;

  const propagated = propagatedMetadata(controlPlane, clusterName);
  const owned = new OwnedMachines(scope, cluster, propagated);
  const isSettled = object.state?.kubernetes?.initMachine !== undefined;
  // A machine that it has not made could not be told from a stranger in etcd.
  const machines = await owned.find(
    clusterName,
    (machine) => !isSettled && isControlPlane(machine) && isOrphanOf(clusterName, machine),
  );
  const members = machines.map((machine) => memberOf(machine, propagated, 0, context));
  const isFresh =
    members.length === 0 && !object.state?.serial && !owned.hasOrphans && declaredOwner !== undefined;
  const kubernetes =
    isSettled || (isFresh && (await wantsKubeadm(scope))) ? kubernetesOf(object.state) : undefined;

  if (context.isDeleting) {
    const state = { ...owned.stateWith(countsOf(members, () => false)), kubernetes };
    const wait =
      cluster.isBeingDeleted && members.length > 0 ? await waitForWorkers(cluster, related) : undefined;
    return wait ? { ...pending(wait), state } : deleteMachines(owned, members, state);
  }
  if (kubernetes) return syncWithKubeadm(scope, owned, members, kubernetes);

  const factory = await factoryWithSecret(scope, owned, members);
  const isUpToDate = (member: Member): boolean =>
    !needsRollout(member, controlPlane, context) && factory.matchesContent(member);
  return syncWithSecret(scope, owned, factory, members, owned.stateWith(countsOf(members, isUpToDate)));
}

/** For one that has yet to make a machine. A Secret of its name is the user's own boot data. */
async function wantsKubeadm({ object: { ref, manifest }, related }: Scope): Promise<boolean> {
  if (!hasKubeadmConfig(manifest)) return false;
  const secrets = [
    await related.get(secretSchema, ref.name),
    await related.get(secretSchema, initSecretOf(manifest)),
  ];
  return secrets.every((secret) => !secret || secret.status.phase === "Deleting");
}

function kubernetesOf(state: ControlPlaneState | undefined): KubernetesState {
  return structuredClone(state?.kubernetes) ?? { request: { nodes: [] }, applied: {} };
}

function propagatedMetadata(
  { metadata, spec: { machineTemplate } }: ControlPlane,
  clusterName: string,
): TemplateMetadata {
  return {
    annotations: machineTemplate.metadata?.annotations,
    labels: {
      ...machineTemplate.metadata?.labels,
      [labels.clusterName]: clusterName,
      [labels.controlPlane]: "",
      [labels.controlPlaneName]: metadata.name,
    },
  };
}

/** When a whole cluster goes, the control plane outlasts its workers. */
async function waitForWorkers(
  { clusterName }: OwnerCluster,
  related: RelatedObjects,
): Promise<Wait | undefined> {
  const sets = await related.all(machineSetSchema);
  const populated = sets.find(
    ({ manifest, status }) => manifest.spec.clusterName === clusterName && status.replicas,
  );
  // Read again, so as to be woken when it has gone.
  const set = populated && (await related.get(machineSetSchema, populated.ref.name));
  return set && waitingFor("Workers", `the delete of MachineSet ${set.ref.name}`);
}
