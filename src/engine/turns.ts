import { kindOf, type Engine } from "./engine.js";
import type { Turn } from "./orchestrator.js";
import type { LiveObject, LiveRecord, Pass } from "./record.js";
import { remainingSteps } from "./steps.js";

/** An object at rest costs nothing: it sleeps until it is signalled, or for a day. */
export const restMs = 24 * 60 * 60 * 1000;

/** One that waits for another is signalled too. This only bounds the harm of a signal that was lost. */
export const waitForOthersMs = 10 * 60 * 1000;

/** Undefined when no step is left. */
export function workingTurn(engine: Engine, { ref, live }: LiveRecord, pass: Pass): Turn | undefined {
  const steps = remainingSteps(kindOf(engine, ref), live, pass);
  const [step] = steps;
  if (!step) return undefined;

  // A signal that changed nothing must not cut short a wait that the cloud asked for.
  if (pass.notBefore !== undefined && pass.notBefore > engine.clock.now()) {
    return { state: "waiting", until: pass.notBefore, reason: live.reports[step.service]?.message, step };
  }
  return { state: "working", pass: pass.id, steps };
}

/** A write that is still on the wire could land after a pause was reported, or after a read had found nothing. */
export function leaseTurn(leases: LiveObject["leases"]): Turn | undefined {
  if (leases.length === 0) return undefined;
  const until = Math.max(...leases.map((lease) => lease.until));
  return { state: "waiting", until, reason: "Waiting for a call that may be under way" };
}
