import { randomBytes } from "node:crypto";
import type { VirtualMachine } from "@azure/arm-compute";
import type { FieldChange } from "../../../api/plan.js";
import {
  done,
  isUnfinished,
  scrub,
  scrubOutput,
  slowly,
  soon,
  type Failure,
  type Inventory,
  type Outcome,
  type OwnedResource,
  type ProgressDeadline,
  type Write,
} from "../../../engine/contract/index.js";
import { attempt } from "../../arm/attempt.js";
import { virtualMachine } from "../../resources/types/compute.js";
import { missing } from "../../resources/ownership.js";
import type { MachineService, MachineStep } from "../define-service.js";
import type { MachineScope } from "../scope.js";
import { isOff, startOverIfOff, staysOff, untilRunning } from "../services/vm-extensions.js";
import type { MachineState } from "../state.js";
import {
  agentAdvice,
  executionOf,
  isRunning,
  markOver,
  removeRunCommand,
  resultOf,
  runCommandId,
  sendScript,
  withVm,
  type Execution,
  type Script,
  type ScriptResult,
} from "./run-command.js";

/** A script that has to be run. */
export interface Job extends Pick<Write<MachineState, unknown>, "intent" | "refused"> {
  /** What a plan shows, as a change to the VM. */
  field: FieldChange;
  /** Given back with the result, which may come after the manifest has changed again. */
  subject: string;
  script(vm: VirtualMachine): Script;
}

/** A service that does its work by a script of Millwright's own, which must be safe to run twice. */
interface ScriptServiceDescription extends Pick<MachineService, "name" | "condition" | "appliesTo"> {
  /** In the name of its run command. */
  label: string;
  /** What the script does, such as `change the SSH key`; and the same while it does. */
  purpose: string;
  waitingFor: string;
  deadline: ProgressDeadline;
  /** Undefined if the guest is as it should be. */
  job(machine: MachineScope, step: MachineStep): Promise<Job | undefined> | Job | undefined;
  /** Records what a result shows, and answers with the failure if it is one. `job` is asked again otherwise. */
  conclude(
    inventory: Inventory<MachineState>,
    result: Exclude<ScriptResult, { end: "failed" }>,
    context: Execution & { machine: MachineScope; isVmRunning: boolean },
  ): Failure | undefined;
}

/** A failure is reported only once its run command is gone, and waits here until then. */
interface Concluded extends Execution {
  failure?: Failure;
}

export function scriptService(description: ScriptServiceDescription): MachineService {
  const { name, condition, appliesTo, purpose, waitingFor, deadline } = description;
  return {
    name,
    condition,
    appliesTo,
    isListedOnlyInUse: true,

    async reconcile(machine, step) {
      const { vmId, vmName } = machine;
      const outcome = await attempt(`${purpose} in VM ${vmName}`, vmId, () =>
        (step.dryRun ? plan : advance)(description, machine, step),
      );
      if (outcome.state === "waiting")
        return outcome.isLag ? { ...outcome, deadline } : { ...outcome, reason: waitingFor, deadline };
      return startOverIfOff(outcome);
    },

    // This runs only in the machine's own delete, and a run command goes with its VM.
    async delete(_machine, step) {
      await step.update((inventory) => step.own.forEach(({ id }) => inventory.forget(id)));
      return done;
    },
  };
}

async function plan(
  description: ScriptServiceDescription,
  machine: MachineScope,
  step: MachineStep,
): Promise<Outcome> {
  const { vmId: resource } = machine;
  const job = await description.job(machine, step);
  if (job) {
    // For a VM that is made again, the script is part of the repair.
    const earlier = step.dryRun?.changeTo(resource);
    const drift = earlier?.action === "create" ? earlier.drift : undefined;
    step.dryRun?.note({ resource, action: "update", fields: [job.field], drift });
  }
  if (staysOff(machine, step)) return job ? untilRunning(machine, description.purpose, resource) : done;
  for (const { id } of step.own.filter((entry) => executionOf(entry).isOver ?? !job))
    step.dryRun?.note({ resource: id, action: "delete", fields: [], drift: true });
  return done;
}

/** One script at a time: the last is seen to its end and deleted before the next is sent, so none can overtake another. */
async function advance(
  description: ScriptServiceDescription,
  machine: MachineScope,
  step: MachineStep,
): Promise<Outcome> {
  if (step.own.length === 0 && !(await description.job(machine, step))) return done;
  return withVm(machine, step, async (vm) => {
    for (const entry of step.own) {
      const outcome = await finish(description, machine, step, entry, vm);
      if (isUnfinished(outcome)) return outcome;
    }
    if (!vm) return { ...missing(virtualMachine, machine.vmId, readsAgain), retry: soon, startsOver: true };

    const job = await description.job(machine, step);
    if (!job) return done;
    if (vm.osProfile?.allowExtensionOperations === false) return disallowed(description, machine);
    if (isOff(machine.state) || !isRunning(vm))
      return untilRunning(machine, description.purpose, machine.vmId);
    const id = runCommandId(machine, `${description.label}-${randomBytes(4).toString("hex")}`);
    return sendScript(machine, step, { id, subject: job.subject, script: job.script(vm) }, job);
  });
}

const readsAgain = "Millwright reads the VM again, and says what has become of it.";

/** Takes the result of a script that was sent, and deletes its run command. */
async function finish(
  description: ScriptServiceDescription,
  machine: MachineScope,
  step: MachineStep,
  entry: OwnedResource,
  vm: VirtualMachine | undefined,
): Promise<Outcome> {
  const { id } = entry;
  const execution = executionOf(entry);
  if (!execution.isOver) {
    const found = await resultOf(machine, step, entry, vm);
    if (found === "unsent") {
      await step.update((inventory) => inventory.forget(id));
      return done;
    }
    if ("state" in found) return found;
    const result = scrubbed(found, await machine.secrets.all());
    await step.update((inventory) => {
      const failure =
        result.end === "failed"
          ? failedInAzure(description, machine, result.reason)
          : description.conclude(inventory, result, { ...execution, machine, isVmRunning: isRunning(vm) });
      // What an earlier pass met says nothing of this one, and a VM that was stopped has a problem of its own.
      const isNews = isRunning(vm) && entry.writtenIn === step.pass;
      inventory.resource(id).properties = { ...execution, failure: isNews ? failure : undefined };
      markOver(inventory, id);
    });
  }

  const concluded = step.find(id) ?? entry;
  const removal = await removeRunCommand(machine, step, id, vm);
  const { failure } = executionOf(concluded) as Concluded;
  return removal.state === "done" && failure && concluded.writtenIn === step.pass ? failure : removal;
}

/** It is about to go into the record. */
function scrubbed(result: ScriptResult, secrets: string[]): ScriptResult {
  return "reason" in result
    ? { ...result, reason: scrub(result.reason, secrets) }
    : { ...result, stdout: scrubOutput(result.stdout, secrets), stderr: scrubOutput(result.stderr, secrets) };
}

function failedInAzure(
  { purpose }: ScriptServiceDescription,
  machine: MachineScope,
  reason: string,
): Failure {
  const message = `could not ${purpose} in VM ${machine.vmName}: ${reason}`;
  const advice = `${agentAdvice} Millwright will try again.`;
  return {
    state: "failed",
    problem: { code: "ExtensionFailed", message, advice, resource: machine.vmId },
    retry: slowly,
  };
}

/** An apply refuses this, unless the VM was adopted and the manifest does not say so. */
function disallowed({ purpose }: ScriptServiceDescription, { vmId, vmName }: MachineScope): Failure {
  const message = `cannot ${purpose} in VM ${vmName}, which allows no extension operations`;
  const advice = "Take the edit back. Or set the VM's allowExtensionOperations in Azure, and refresh.";
  return { state: "failed", problem: { code: "InvalidConfiguration", message, advice, resource: vmId } };
}

/** All that a script printed. */
export function outputOf({ stdout, stderr }: { stdout: string; stderr: string }): string {
  return `${stdout}\n${stderr}`.trim();
}
