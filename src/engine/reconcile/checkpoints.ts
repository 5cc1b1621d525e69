import type { Failure, Outcome } from "../contract/outcome.js";
import type { ScheduledStep, StepResult } from "../state/activities.js";
import { after, type Engine } from "../state/engine.js";
import { kindOf } from "../state/kinds.js";
import { expiryOf } from "../state/expiry.js";
import { checkpointOf, type LiveRecord, type Pass } from "../state/record.js";
import { addHistory } from "../state/records.js";
import { backoffSeconds, soon } from "./backoff.js";
import { failPass, report, showProblem, skipIdleSteps } from "./pass.js";
import { runsDueAt } from "./periodic-tasks.js";
import { waitInPass } from "./wait-timing.js";

/** Stores what became of one step of a pass: a checkpoint, a wait, or a failure with its back-off. */
export function advancePass(
  engine: Engine,
  record: LiveRecord,
  pass: Pass,
  step: ScheduledStep,
  shownAt: string,
  outcome: Outcome,
): StepResult {
  const { live } = record;
  const checkpoint = checkpointOf(step.action, step.service);
  const now = engine.clock.now();
  const deleting = live.deletion !== undefined;
  if (outcome.state !== "waiting") Object.assign(pass, { waitedSeconds: undefined, progress: undefined });

  switch (outcome.state) {
    case "done":
    case "skipped":
      pass.checkpoints.push(checkpoint);
      Object.assign(pass, { checkpointedAt: now, notBefore: undefined });
      if ((pass.stumbledAt ?? checkpoint) === checkpoint)
        Object.assign(pass, { setbacks: 0, problem: undefined, stumbledAt: undefined });
      if (pass.problem?.code === "Stalled") delete pass.problem;
      report(live, shownAt, { state: outcome.state, deleting }, now);
      skipIdleSteps(kindOf(engine, record.ref), live, pass, now);
      live.dueAt = now;
      return { state: "done" };
    case "waiting": {
      const { reason } = outcome;
      const hasStalled = waitInPass(engine, record, pass, shownAt, outcome);
      const { notBefore: until = now } = pass;
      live.dueAt = until;
      report(live, shownAt, { state: "running", deleting, message: reason }, now);
      // Only `nextSteps` delivers the outbox, ends a lifetime, or starts the periodic tasks that a stall holds up.
      const endsSooner = (expiryOf(engine, record)?.at ?? Infinity) < until;
      if (runsDueAt(engine, record) < until) return { state: "stopped" };
      const mustStop = record.outbox.events.length > 0 || endsSooner || hasStalled;
      return mustStop ? { state: "stopped" } : { state: "waiting", until, reason };
    }
    case "failed": {
      const culprit = outcome.service ?? shownAt;
      if (culprit !== shownAt) report(live, shownAt, { state: "done", deleting }, now);
      storeFailure(engine, record, pass, culprit, outcome);
      // Under a new ID, so that every resource is read again.
      if (outcome.startsOver && !pass.end && !deleting && !live.release)
        Object.assign(pass, { id: ++live.passCount, checkpoints: [], stumbledAt: checkpoint });
      return { state: "stopped" };
    }
  }
}

function storeFailure(
  engine: Engine,
  record: LiveRecord,
  pass: Pass,
  service: string,
  failure: Failure,
): void {
  const retry = failure.retry ?? ((record.live.deletion ?? record.live.release) && soon);
  if (!retry) {
    failPass(engine, record, pass, failure, service);
    return;
  }
  const { code, cloudCode, resource } = failure.problem;
  const isRepeat = pass.problem?.code === code && pass.problem.cloudCode === cloudCode;
  const message = showProblem(engine, record, pass, failure, service);
  pass.notBefore = after(engine, backoffSeconds(retry, ++pass.setbacks));
  if (pass.problem) pass.problem.retryAt = new Date(pass.notBefore).toISOString();
  if (isRepeat) return;
  addHistory(record, engine.clock.now(), { action: "Retrying", service, resource, message });
}
