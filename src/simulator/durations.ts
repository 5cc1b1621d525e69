/** Seconds that operations take: the medians of traffic that public projects recorded against Azure. */
export const recorded = {
  groupDelete: 296,
  networkCreate: 3,
  networkDelete: 16,
  securityGroupCreate: 3,
  publicIpCreate: 1,
  publicIpDelete: 0,
  /** Most writes to a balancer or a NIC are finished when the reply comes. */
  immediateWrite: 0,
  /** The median of those updates that were not. */
  busyBalancerUpdate: 67,
  attachedNicUpdate: 71,
  balancerDelete: 10,
  diskWrite: 0,
  diskDelete: 0,
  vmCreate: 74,
  vmPut: 5,
  vmPatch: 4,
  vmDelete: 41,
  extensionCreate: 52,
  extensionDelete: 21,
};

/** Seconds for what has no recorded median. Each borrows the nearest figure that there is. */
export const assumed = {
  networkUpdate: recorded.networkCreate,
  subnetWrite: recorded.networkCreate,
  subnetDelete: recorded.networkDelete,
  securityGroupChange: recorded.securityGroupCreate,
  natRuleDelete: recorded.balancerDelete,
  extensionUpdate: recorded.extensionCreate,
  /** The shorter of the two waits that Azure asks for. */
  nicDelete: 4,
};

/** How long a NIC is held for a VM whose create was refused. Azure's error message gives the figure. */
export const nicReservationSeconds = 180;
