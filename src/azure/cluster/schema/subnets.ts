import { z } from "zod";
import { rules, unique, unlessZero } from "../../../manifests/index.js";
import { address, cidr } from "../../schema/addresses.js";
import { publicIP } from "./load-balancers.js";
import { location, resourceName, zone } from "../../schema/names.js";
import { securityGroup } from "./security-group.js";

const serviceEndpoint = z.strictObject({
  service: z.string().regex(/^Microsoft(\.[A-Za-z0-9]+)+$/, "must be a service like Microsoft.Storage"),
  locations: z
    .array(z.string().regex(/^(\*|[A-Za-z0-9 ]+)$/, 'must be "*" or an Azure region, like eastus'))
    .optional(),
});

const privateLinkConnection = z.strictObject({
  name: z.string().optional(),
  privateLinkServiceID: z.string().optional(),
  groupIDs: z.array(z.string()).optional(),
  requestMessage: z.string().optional(),
});

const privateEndpoint = z.strictObject({
  name: resourceName(),
  location: unlessZero(location),
  privateLinkServiceConnections: z.array(privateLinkConnection).optional(),
  customNetworkInterfaceName: z.string().optional(),
  privateIPAddresses: z.array(address).optional(),
  applicationSecurityGroups: z.array(z.string()).optional(),
  manualApproval: z.boolean().optional(),
});

const natGateway = z.strictObject({
  id: unlessZero(z.string()),
  name: unlessZero(resourceName()),
  ip: publicIP.optional(),
  zones: z.array(zone).optional(),
});

export const subnet = z.strictObject({
  id: unlessZero(z.string()),
  name: unlessZero(resourceName()),
  role: z.enum(["control-plane", "node", "cluster", "bastion"]),
  cidrBlocks: z.array(cidr).optional(),
  serviceEndpoints: z
    .array(serviceEndpoint)
    .superRefine(rules(unique("service")))
    .optional(),
  securityGroup: securityGroup.optional(),
  routeTable: z.strictObject({ id: unlessZero(z.string()), name: unlessZero(resourceName()) }).optional(),
  natGateway: natGateway.optional(),
  privateEndpoints: z.array(privateEndpoint).optional(),
});

export type SubnetSpec = z.output<typeof subnet>;
