import type { Manifest } from "../manifests/index.js";
import type { MillwrightObject, ObjectStatus, Phase, ServiceStatus } from "../protocol/objects.js";
import { conditionsOf } from "./conditions.js";
import type { Kind } from "./kind.js";
import { revisionOf, type LiveObject } from "./record.js";
import { checkpointOf } from "./steps.js";

/** The object as users see it. */
export function viewOf(kind: Kind, live: LiveObject): MillwrightObject {
  const manifest = completed(kind, live.manifest, live.memory);
  return {
    ...manifest,
    metadata: {
      ...manifest.metadata,
      uid: live.uid,
      generation: live.generation,
      creationTimestamp: new Date(live.created.at).toISOString(),
      deletionTimestamp: live.deletion && new Date(live.deletion.at).toISOString(),
    },
    status: statusOf(kind, live),
  };
}

export function completed(kind: Kind, manifest: Manifest, memory: unknown): Manifest {
  return memory === undefined ? manifest : (kind.complete?.(manifest, memory) ?? manifest);
}

export function statusOf(kind: Kind, live: LiveObject): ObjectStatus {
  const { pass, memory } = live;
  const services = servicesOf(kind, live);
  const failure = pass?.end?.state === "failed" ? pass.end : undefined;
  return {
    phase: phaseOf(live),
    ready: live.ready && !live.deletion,
    paused: live.pause?.stopped ?? false,
    observedGeneration: live.observedGeneration,
    message: messageOf(live, services),
    ...(memory === undefined ? {} : kind.observations?.({ ...live, memory }, phaseOf(live))),
    problem: pass?.problem,
    failureReason: failure?.reason,
    failureMessage: failure && pass?.problem?.message,
    conditions: conditionsOf(kind, live),
    services,
    resources: live.resources.filter(({ made }) => made).map(({ id }) => id),
  };
}

export function phaseOf(live: LiveObject): Phase {
  const { deletion, pass } = live;
  if (deletion) return "Deleting";
  if (!pass) return "Pending";
  // From the moment of an edit or a refresh, so that nobody takes the last pass's end for the answer to it.
  if (!pass.end || pass.revision !== revisionOf(live)) return "Provisioning";
  return pass.end.state === "ready" ? "Ready" : "Failed";
}

function servicesOf(kind: Kind, { deletion, pass, reports }: LiveObject): ServiceStatus[] {
  const inOrder = deletion ? kind.services.toReversed() : kind.services;
  return inOrder.map(({ name }) => {
    const report = reports[name];
    if (report?.deleting !== (deletion !== undefined)) return { name, state: "pending" };

    // That a service was done in an earlier pass says nothing of this one.
    const isFinished = report.state === "done" || report.state === "skipped";
    const isCurrent = pass?.checkpoints.includes(checkpointOf(deletion ? "delete" : "reconcile", name));
    if (isFinished && !isCurrent) return { name, state: "pending" };
    return { name, state: report.state, message: report.message };
  });
}

function messageOf(
  { pause, deletion, wait, pass }: LiveObject,
  services: ServiceStatus[],
): string | undefined {
  if (pause?.stopped) return `Paused ${pause.cause}${deletion ? ", which holds back the delete" : ""}`;
  return (
    wait?.message ?? pass?.problem?.message ?? services.find(({ state }) => state === "running")?.message
  );
}
