import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { isRendered } from "../../capi/provider/bootstrap.js";
import { waitingFor, waitingForCluster, waitingForDeleting } from "../../capi/provider/readiness.js";
import { clusterSchema, machineSchema, machineSetSchema } from "../../capi/schema/index.js";
import {
  findResource,
  type ObjectContext,
  type RelatedObject,
  type RelatedObjects,
  type Resolution,
  type ResolveContext,
  type Wait,
} from "../../engine/contract/index.js";
import { isControlPlane, isProtected, labels } from "../../manifests/index.js";
import { azureClusterSchema, type AzureCluster } from "../cluster/schema/index.js";
import type { ClusterState } from "../cluster/scope.js";
import type { AzureDependencies } from "../dependencies.js";
import { mergeTags } from "../resources/tags.js";
import { awaitsRebuild, latestCommands } from "./commands/progress.js";
import { afterRefreshes } from "./edits/pending-edit.js";
import { launchOf, relaunchOf } from "./placement/launch.js";
import { withFreeNames } from "./placement/name-claims.js";
import { place, withCurrentNetwork } from "./placement/placement.js";
import { powerOf } from "./power/schedule.js";
import { onStoppedOf } from "./power/stopped.js";
import type { AzureMachine } from "./schema/index.js";
import { vmIdOf } from "./scope.js";
import { networkInterfaces } from "./services/network-interfaces.js";
import { virtualMachines } from "./services/virtual-machines.js";
import type { MachineState } from "./state.js";
import { captureRendered, captureSecrets, secretNamesOf } from "./vm/launch-secrets.js";
import { unusableSshKey, withSshKey } from "./vm/ssh-key.js";

type MachineObject = ObjectContext<AzureMachine, MachineState | undefined>;
type Cluster = RelatedObject<AzureCluster, ClusterState>;
type Unresolved = Exclude<Resolution<MachineState>, { result: "resolved" }>;

/** Finds the machine's Machine, cluster and Secrets, and settles all that must not change afterwards. */
export async function resolveMachine(
  azure: AzureDependencies,
  object: MachineObject,
  related: RelatedObjects,
  context: ResolveContext,
): Promise<Resolution<MachineState>> {
  const { manifest, resources } = object;
  const state = object.state && (await withSshKey(manifest.spec, object.state));
  const declaredOwner = await related.declaredOwner(machineSchema);
  const machine = declaredOwner?.manifest;
  const awaited = manifest.metadata.ownerReferences?.find(({ kind }) => kind === machineSchema.kind);
  if (awaited && !machine && !state)
    return waiting(waitingFor("Machine", `Machine ${awaited.name} to refer to it`));

  const clusterName =
    state?.placement.clusterName ??
    machine?.spec.clusterName ??
    manifest.metadata.labels?.[labels.clusterName];
  if (clusterName === undefined) {
    const advice = `Give it the label ${labels.clusterName}, or apply a Machine whose infrastructureRef names it.`;
    const what = `a Machine to refer to it, or for the label ${labels.clusterName}`;
    return waiting({ ...waitingFor("Machine", what), deadline: { usualSeconds: 0, advice } });
  }
  const owningCluster = await related.owner(clusterSchema, clusterName);
  const infrastructureRef = owningCluster?.manifest.spec.infrastructureRef;
  const infrastructureName = state?.placement.infrastructureName ?? infrastructureRef?.name ?? clusterName;
  const cluster = (await related.owner(azureClusterSchema, infrastructureName)) as Cluster | undefined;

  const owners = [declaredOwner, owningCluster, cluster];
  const isMember = machine?.metadata.ownerReferences?.some(({ kind }) => kind === machineSetSchema.kind);
  const isNode = isRendered(declaredOwner);
  const hasProtection = isProtected(manifest) || (machine !== undefined && isProtected(machine));
  const refreshes = owners.reduce((sum, owner) => sum + (owner?.inheritedRefreshes ?? 0), context.refreshes);
  const current = {
    isReplaceable: isMember ? (true as const) : undefined,
    isNode: isNode || state?.isNode,
    isProtected: hasProtection || undefined,
    power: powerOf(manifest, context.power, state?.power, context.now),
    pendingEdit: afterRefreshes(state?.pendingEdit, refreshes),
    onStopped: onStoppedOf(manifest, hasProtection),
    mayHaveTags: object.isRecovering
      ? mergeTags(state?.mayHaveTags, state?.clusterTags, manifest.spec.additionalTags)
      : undefined,
    ...latestCommands(state, context.commands),
  } as const;
  const known = state && { ...state, ...current };
  if (known && (awaitsRebuild(known) || isLaunched(known, resources))) {
    const nextLaunch = awaitsRebuild(known) ? relaunchOf(manifest, machine, known) : undefined;
    return resolved(manifest, { ...known, nextLaunch }, cluster, owners);
  }
  // What is read from an owner that is going would not be what its successor asks for.
  const going = owners.find((owner) => owner?.status.phase === "Deleting");
  if (going) return waiting(waitingForDeleting("Owner", going));

  // Before any wait for the cluster, so that a Secret may be edited or deleted as soon as the machine is applied.
  const names = secretNamesOf(manifest, machine);
  const lack =
    (declaredOwner && isNode ? await captureRendered(names, object.secrets, declaredOwner) : undefined) ??
    (await captureSecrets(names, object.secrets, related));
  if (lack && "problem" in lack) return { result: "failed", failure: lack, service: virtualMachines.name };

  let placement = state?.placement;
  if (!placement) {
    if (cluster?.status.phase !== "Ready")
      return waiting(waitingForCluster(`AzureCluster ${infrastructureName}`, cluster));
    const role = isControlPlane(machine ?? manifest) ? "control-plane" : "node";
    const placed = place(
      manifest,
      { role, clusterName, owner: await azure.installation.ownerTagValue(object.uid) },
      cluster,
    );
    if ("problem" in placed) return { result: "failed", failure: placed, service: networkInterfaces.name };
    placement = placed;
  }
  if (lack) return waiting(lack);

  const launch = launchOf(manifest, machine, placement);
  if ("problem" in launch) return { result: "failed", failure: launch, service: virtualMachines.name };
  if (!state) placement = await withFreeNames(azure, object, placement);
  const chosen = state ?? { clusterTags: {}, ...(await randomChoices(manifest)) };
  return resolved(manifest, { ...chosen, ...current, placement, launch }, cluster, owners);
}

/** From then on only a rebuild changes the launch. A VM that is lost is made again with the one that it had. */
function isLaunched(state: MachineState, resources: MachineObject["resources"]): boolean {
  const { loss, vm, rebuiltAt, placement } = state;
  return Boolean(loss ?? vm ?? rebuiltAt ?? findResource(resources, vmIdOf(placement))?.made);
}

/** A refresh of its Machine is a refresh of the machine. */
function resolved(
  manifest: AzureMachine,
  state: MachineState,
  cluster: Cluster | undefined,
  owners: (Pick<Cluster, "inheritedRefreshes"> | undefined)[],
): Resolution<MachineState> {
  const clusterTags = cluster ? (cluster.manifest.spec.additionalTags ?? {}) : state.clusterTags;
  const refreshes = owners.map((owner) => owner?.inheritedRefreshes ?? 0);
  const placement = withCurrentNetwork(manifest, state.placement, cluster);
  const hasOtherPools = isDeepStrictEqual(placement.pools, state.placement.pools)
    ? state.hasOtherPools
    : true;
  return {
    result: "resolved",
    state: { ...state, clusterTags, placement, hasOtherPools },
    inputs: [
      clusterTags,
      state.launch,
      refreshes,
      ...(state.power ? [state.power.word] : []),
      // The first pools are no input, so that a pass which was stored without them is not started over.
      ...(hasOtherPools ? [placement.pools] : []),
    ],
    lookAgainAt: state.power?.changesAt,
  };
}

async function randomChoices({
  spec,
}: AzureMachine): Promise<Pick<MachineState, "generatedSshKey" | "roleAssignmentName">> {
  const needsKey = spec.osDisk.osType === "Linux" && spec.sshPublicKey === undefined;
  const needsName =
    spec.systemAssignedIdentityRole !== undefined && spec.systemAssignedIdentityRole.name === undefined;
  return {
    generatedSshKey: needsKey ? await unusableSshKey() : undefined,
    roleAssignmentName: needsName ? randomUUID() : undefined,
  };
}

function waiting(wait: Wait): Unresolved {
  return { result: "waiting", wait: { ...wait, service: virtualMachines.name } };
}
