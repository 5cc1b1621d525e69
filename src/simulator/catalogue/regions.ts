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
  { name: "chinanorth3", zones: threeZones, faultDomains: 2 },
  { name: "eastus", zones: threeZones, faultDomains: 3 },
  { name: "eastus2", zones: threeZones, faultDomains: 3 },
  { name: "japaneast", zones: threeZones, faultDomains: 2 },
  { name: "northcentralus", zones: [], faultDomains: 3 },
  { name: "northeurope", zones: threeZones, faultDomains: 3 },
  { name: "southcentralus", zones: threeZones, faultDomains: 3 },
  { name: "southeastasia", zones: threeZones, faultDomains: 2 },
  { name: "uksouth", zones: threeZones, faultDomains: 2 },
  { name: "usgovvirginia", zones: threeZones, faultDomains: 2 },
  { name: "westcentralus", zones: [], faultDomains: 2 },
  { name: "westeurope", zones: threeZones, faultDomains: 3 },
  { name: "westus", zones: [], faultDomains: 3 },
  { name: "westus2", zones: threeZones, faultDomains: 2 },
  { name: "westus3", zones: threeZones, faultDomains: 3 },
];
