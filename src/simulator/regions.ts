import { badRequest } from "./core/errors.js";

export interface Region {
  name: string;
  zones: string[];
  /** The most that an availability set may have. */
  faultDomains: number;
}

const threeZones = ["1", "2", "3"];

export const regions: Region[] = [
  { name: "australiaeast", zones: threeZones, faultDomains: 2 },
  { name: "canadacentral", zones: threeZones, faultDomains: 3 },
  { name: "centralus", zones: threeZones, faultDomains: 3 },
  { name: "eastus", zones: threeZones, faultDomains: 3 },
  { name: "eastus2", zones: threeZones, faultDomains: 3 },
  { name: "japaneast", zones: threeZones, faultDomains: 2 },
  { name: "northcentralus", zones: [], faultDomains: 3 },
  { name: "northeurope", zones: threeZones, faultDomains: 3 },
  { name: "southcentralus", zones: threeZones, faultDomains: 3 },
  { name: "southeastasia", zones: threeZones, faultDomains: 2 },
  { name: "uksouth", zones: threeZones, faultDomains: 2 },
  { name: "westcentralus", zones: [], faultDomains: 2 },
  { name: "westeurope", zones: threeZones, faultDomains: 3 },
  { name: "westus", zones: [], faultDomains: 3 },
  { name: "westus2", zones: threeZones, faultDomains: 2 },
  { name: "westus3", zones: threeZones, faultDomains: 3 },
];

/** Azure takes a display name too: "East US" is eastus. */
export function findRegion(location: string): Region | undefined {
  const name = location.replaceAll(" ", "").toLowerCase();
  return regions.find((region) => region.name === name);
}

export function requireRegion(location: string, code = "LocationNotAvailableForResourceType"): Region {
  const region = findRegion(location);
  if (region) return region;
  const names = regions.map(({ name }) => name).join(", ");
  throw badRequest(code, `The location '${location}' is not available. The regions are ${names}.`);
}

export function checkZones(location: string, zones: string[] = []): void {
  const offered = requireRegion(location).zones;
  const missing = zones.find((zone) => !offered.includes(zone));
  if (missing === undefined) return;
  if (offered.length === 0) {
    throw badRequest("LocationNotSupportAvailabilityZones", `${location} has no availability zones.`);
  }
  throw badRequest(
    "AvailabilityZoneNotSupported",
    `${location} has no zone '${missing}'. Its zones are ${offered.join(", ")}.`,
  );
}
