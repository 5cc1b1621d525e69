import { availabilitySets } from "./compute/availability-sets.js";
import { disks } from "./compute/disks.js";
import { extensions } from "./compute/extensions.js";
import { virtualMachines } from "./compute/virtual-machines.js";
import type { ResourceType } from "./core/resource-type.js";
import { loadBalancers } from "./network/load-balancers.js";
import { networkInterfaces } from "./network/network-interfaces.js";
import { publicIPAddresses } from "./network/public-ip-addresses.js";
import { securityGroups } from "./network/security-groups.js";
import { virtualNetworks } from "./network/virtual-networks.js";
import { resourceGroups } from "./resource-groups.js";
import { roleAssignments } from "./role-assignments.js";

/** Every type that is simulated. The parts of a type, such as a network's subnets, come with it. */
export const catalogue: ResourceType[] = [
  resourceGroups,
  virtualNetworks,
  securityGroups,
  publicIPAddresses,
  loadBalancers,
  networkInterfaces,
  availabilitySets,
  disks,
  virtualMachines,
  extensions,
  roleAssignments,
];
