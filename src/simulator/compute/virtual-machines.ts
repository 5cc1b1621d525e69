import type { Cloud } from "../core/cloud.js";
import { badRequest, invalidParameter, notAllowed, notFound } from "../core/errors.js";
import { countingEtag } from "../core/etags.js";
import { sameName } from "../core/ids.js";
import type { ResourceType } from "../core/resource-type.js";
import { render } from "../core/view.js";
import { recorded } from "../durations.js";
import { kinds } from "../kinds.js";
import { checkChanges } from "./vm-changes.js";
import { diskIdsOf, osTypeOf, provideDisks, removeDisksMarkedForDeletion } from "./vm-disks.js";
import { assignIdentity } from "./vm-identity.js";
import { attachNics, removeNicsMarkedForDeletion, reserveNics } from "./vm-nics.js";
import { createOsProfile } from "./vm-os-profile.js";
import { vmSchema, type OsProfile, type Vm, type VmProperties } from "./vm-schema.js";
import { checkFitsSize, requireSize } from "./vm-size-rules.js";

export const virtualMachines: ResourceType<VmProperties> = {
  kind: kinds.vm,
  schema: vmSchema,
  tracked: true,
  names: /^[a-z0-9]([\w.-]{0,62}\w)?$/i,
  nextEtag: countingEtag,
  lifecycle: {
    create: { status: 201, seconds: recorded.vmCreate, retryAfter: 10, pollRetryAfter: 35 },
    update: { status: 200, seconds: recorded.vmPut },
    patch: { status: 200, seconds: recorded.vmPatch },
    delete: { status: 202, seconds: recorded.vmDelete, retryAfter: 10, pollRetryAfter: 30 },
  },

  build(cloud, draft, existing) {
    const size = requireSize(draft);
    if (existing) checkChanges(draft, existing);
    checkPlacement(draft);
    const osProfile = existing ? existing.properties.osProfile : firstOsProfile(draft);
    const sets = joinAvailabilitySet(cloud, draft);
    const nics = attachNics(cloud, draft, size, existing);
    const storageProfile = provideDisks(cloud, draft, existing);
    const { identity, claims } = assignIdentity(draft.envelope.identity, existing?.envelope.identity);

    const vm: Vm = {
      ...draft,
      envelope: { ...draft.envelope, identity },
      properties: {
        ...draft.properties,
        hardwareProfile: { ...draft.properties.hardwareProfile, vmSize: size.name },
        storageProfile,
        osProfile,
        timeCreated: existing?.properties.timeCreated ?? cloud.timestamp(),
      },
      uses: [...sets, ...nics, ...diskIdsOf(storageProfile), ...claims],
    };
    checkFitsSize(vm, size);
    return vm;
  },

  view(cloud, { id, guid, properties: { osProfile } }) {
    const extensions = cloud.resources.children(id, kinds.extension).map((each) => render(cloud, each));
    return {
      resources: extensions.length > 0 ? extensions : undefined,
      properties: {
        vmId: guid,
        osProfile: osProfile && { ...osProfile, customData: undefined },
        instanceView: undefined,
      },
    };
  },

  beforeRemoval(cloud, vm) {
    removeDisksMarkedForDeletion(cloud, vm);
    removeNicsMarkedForDeletion(cloud, vm);
  },

  afterRefusedCreate: reserveNics,
};

function firstOsProfile({ properties }: Vm): OsProfile | undefined {
  if (properties.storageProfile.osDisk.createOption !== "Attach") {
    return createOsProfile(properties.osProfile, osTypeOf(properties));
  }
  if (properties.osProfile) throw invalidParameter("osProfile", "A VM with an attached OS disk takes none.");
  return undefined;
}

function checkPlacement({ envelope: { zones = [] }, properties }: Vm): void {
  const { availabilitySet, virtualMachineScaleSet, priority = "Regular" } = properties;
  if (zones.length > 1) throw invalidParameter("zones", "A VM lies in one zone at most.");
  if (availabilitySet && (zones.length > 0 || virtualMachineScaleSet)) {
    throw badRequest("BadRequest", "A VM in an availability set can be in neither a zone nor a scale set.");
  }
  if (availabilitySet && priority !== "Regular")
    throw notAllowed("A Spot VM cannot be in an availability set.");
  if (priority === "Regular" && (properties.evictionPolicy ?? properties.billingProfile)) {
    throw invalidParameter("priority", "Only a Spot VM takes an eviction policy or a maximum price.");
  }
}

function joinAvailabilitySet(cloud: Cloud, vm: Vm): string[] {
  const id = vm.properties.availabilitySet?.id;
  if (id === undefined) return [];
  const set = cloud.resources.get(id, kinds.availabilitySet);
  if (!set) throw notFound("NotFound", `The availability set ${id} was not found.`);
  if (!sameName(set.parent, vm.parent) || set.location !== vm.location) {
    throw invalidParameter(
      "availabilitySet.id",
      "The set must be in the VM's own resource group and region.",
    );
  }
  if (!sameName(set.envelope.sku?.name, "Aligned")) {
    throw notAllowed(
      `A VM with managed disks needs an Aligned availability set, and '${set.name}' is not one.`,
    );
  }
  return [set.id];
}
