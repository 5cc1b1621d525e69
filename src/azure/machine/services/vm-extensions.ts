import type { VirtualMachineExtension } from "@azure/arm-compute";
import { hiddenValue } from "../../../api/objects.js";
import type { FieldChange } from "../../../api/plan.js";
import {
  done,
  isUnfinished,
  slowly,
  type Failure,
  type Outcome,
  type OwnedResource,
} from "../../../engine/contract/index.js";
import { decodeSecretValue } from "../../../manifests/index.js";
import { needsRunningVm } from "../../arm/compute-errors.js";
import { differences } from "../../resources/compare.js";
import { childId, describe } from "../../resources/resource-type.js";
import { vmExtension } from "../../resources/types/compute.js";
import { wasSettled, type Wanted } from "../../resources/wanted.js";
import { sizeOf } from "../capacity/choice.js";
import type { VmExtension } from "../schema/index.js";
import { machineFacts, type MachineFacts, type MachineScope } from "../scope.js";
import { machineService, type MachineService, type MachineStep } from "../define-service.js";
import type { MachineState } from "../state.js";

/** Cluster API's bootstrap providers write this file when a node has joined. The extension waits five minutes for it. */
const sentinel = "/run/cluster-api/bootstrap-success.complete";

const sentinelChecks = {
  Linux: `n=0; until [ -f ${sentinel} ]; do n=$((n + 1)); [ $n -lt 60 ] || { echo "${sentinel} was never written"; exit 1; }; sleep 5; done`,
  Windows: `powershell.exe -Command "foreach ($n in 1..60) { if (Test-Path '${sentinel}') { exit 0 }; Start-Sleep 5 }; exit 1"`,
};

const extensions = machineService({
  name: "vmExtensions",
  condition: "VMExtensionsReady",
  conditionFor: (manifest, state) =>
    checksBootstrap(machineFacts(manifest, state)) ? "BootstrapSucceeded" : undefined,
  isWanted: hasExtensions,
  // Two writes to the extensions of one VM displace each other.
  oneAtATime: true,
  // They go with the VM.
  isExempt: ({ vmId }, step) => step.find(vmId)?.unwanted === true,
  // By the end of the pass the VM is off.
  isDeletedFirst: ({ state }) => state.power?.state === "deallocated" && !isOff(state),

  async wanted(machine) {
    const protectedSettings = await machine.secrets.declared();
    const declared = (machine.spec.vmExtensions ?? []).map((extension) => ({
      ...extension,
      protectedSettings: extension.protectedSettings && protectedSettings[extension.name],
    }));
    const all = [...declared, ...(await bootstrapExtension(machine))];
    return Promise.all(all.map((extension) => wantedExtension(machine, extension)));
  },
});

export const vmExtensions: MachineService = {
  ...extensions,

  async reconcile(machine, step) {
    if (staysOff(machine, step) && isUnedited(machine, step.own, step.generation)) return done;
    const outcome = startOverIfOff(await extensions.reconcile(machine, step));
    if (isUnfinished(outcome)) return outcome;

    const dropped = step.own.find(({ made, unwanted }) => made && unwanted);
    if (!dropped || !staysOff(machine, step) || step.dryRun) return outcome;
    return untilRunning(machine, `delete ${describe(vmExtension, dropped.id)}`, dropped.id);
  },

  delete: async (machine, step) => startOverIfOff(await extensions.delete(machine, step)),
};

/** Only a new pass reads the VM again, and starts it if it is meant to run. */
export function startOverIfOff(outcome: Outcome): Outcome {
  const needsStart = outcome.state === "failed" && outcome.problem.code === needsRunningVm.code;
  return needsStart ? { ...outcome, startsOver: true } : outcome;
}

/** Azure takes no write to an extension of a VM that is off. */
export function isOff({ vm }: Readonly<MachineState>): boolean {
  return (vm?.powerState ?? "running") !== "running";
}

/** In a dry run, a VM that is to be started has not been, nor has one been deallocated for an edit. */
export function staysOff({ state, vmId }: MachineFacts, step: MachineStep): boolean {
  const goesOff = state.power?.state === "deallocated" && step.dryRun?.changeTo(vmId)?.deallocatesVm === true;
  return goesOff || (isOff(state) && !(step.dryRun && state.power?.state === "running"));
}

/** What has only drifted on a VM that is off is left until it runs, and is no problem meanwhile. */
function isUnedited(machine: MachineFacts, inventory: readonly OwnedResource[], generation: number): boolean {
  const wanted = (machine.spec.vmExtensions?.length ?? 0) + Number(checksBootstrap(machine));
  return (
    inventory.length === wanted &&
    inventory.every((entry) => wasSettled(entry, generation) && !entry.hasFailed)
  );
}

/** `purpose` is such as `write extension Docker`. */
export function untilRunning({ vmName, state }: MachineFacts, purpose: string, resource: string): Failure {
  const { code, advice } = needsRunningVm;
  const power = isOff(state) ? state.vm?.powerState : undefined;
  const message = `waiting for VM ${vmName} to run, to ${purpose}. It is ${power ?? "off"}`;
  return { state: "failed", problem: { code, message, advice, resource }, retry: slowly, startsOver: true };
}

export function hasExtensions(machine: MachineFacts): boolean {
  return Boolean(machine.spec.vmExtensions?.length) || checksBootstrap(machine);
}

function checksBootstrap({ spec, account }: MachineFacts): boolean {
  const isWanted = spec.disableVMBootstrapExtension === false && !spec.disableExtensionOperations;
  return isWanted && account.environment === "AzurePublicCloud";
}

async function wantedExtension(
  machine: MachineScope,
  extension: VmExtension,
): Promise<Wanted<VirtualMachineExtension>> {
  const { vmId, location, secrets, state } = machine;
  const { name, publisher, version, settings, protectedSettings } = extension;
  const body = {
    location,
    publisher,
    typePropertiesType: name,
    typeHandlerVersion: version,
    settings,
    protectedSettings:
      protectedSettings &&
      Object.fromEntries(
        Object.entries(protectedSettings).map(([key, text]) => [key, decodeSecretValue(text)]),
      ),
  };
  const sorted = (map: Record<string, unknown> = {}): unknown[] => Object.entries(map).sort();
  // Writing an extension runs it, and protected settings cannot be read back. So a digest of what it was
  // written with goes in a field that can be, with a count that makes Azure run it again after a failure.
  const written = [publisher, version, sorted(settings), sorted(protectedSettings)];
  const digest = (await secrets.digest(written)).slice(0, 22);
  const attemptOf = ({ forceUpdateTag }: VirtualMachineExtension): number =>
    Number(forceUpdateTag?.split(".")[1]) || 0;
  const id = childId(vmId, vmExtension, name);
  return {
    type: vmExtension,
    id,
    blockedBy: isOff(state) ? untilRunning(machine, `write ${describe(vmExtension, id)}`, id) : undefined,
    body: () => ({ ...body, forceUpdateTag: `${digest}.1` }),
    differences: (actual) =>
      actual.forceUpdateTag?.startsWith(`${digest}.`) ? [] : differencesFrom(actual, extension),
    rewrite: (actual) => ({ ...body, forceUpdateTag: `${digest}.${attemptOf(actual) + 1}` }),
  };
}

/** For an extension that is known to differ. If nothing that can be read back does, its protected settings do. */
function differencesFrom(actual: VirtualMachineExtension, extension: VmExtension): FieldChange[] {
  const { name, publisher, version, settings = {} } = extension;
  const found = {
    publisher: actual.publisher,
    version: actual.typeHandlerVersion,
    settings: (actual.settings as unknown) ?? {},
  };
  const visible = differences(found, { publisher, version, settings });
  const all =
    visible.length > 0 ? visible : [{ property: "protectedSettings", from: hiddenValue, to: hiddenValue }];
  return all.map((field) => ({ ...field, path: `spec.vmExtensions[${name}].${field.property}` }));
}

/** Turns "the guest has joined its cluster" into the outcome of an operation. It is off unless the spec asks for it. */
async function bootstrapExtension(machine: MachineScope): Promise<VmExtension[]> {
  const { arm, spec, location } = machine;
  if (!checksBootstrap(machine)) return [];

  const { osType } = spec.osDisk;
  const isArmLinux = osType === "Linux" && (await arm.skus.in(location)).size(sizeOf(machine))?.isArm;
  return [
    {
      name: `CAPZ.${osType}.Bootstrapping`,
      publisher: "Microsoft.Azure.ContainerUpstream",
      version: isArmLinux ? "1.1" : "1.0",
      protectedSettings: { commandToExecute: sentinelChecks[osType] },
    },
  ];
}
