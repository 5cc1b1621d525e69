import type { NetworkStatus, KindStatus, SshClosed } from "../../api/objects.js";
import type { Failure, Tags } from "../../engine/contract/index.js";
import type { Account } from "../arm/access.js";
import type { Choice, Refusal } from "./capacity/offering.js";
import type { CarriedOver, Command, Replacement, Restart } from "./commands/state.js";
import type { PendingEdit } from "./edits/pending-edit.js";
import type { FoundVm } from "./vm/found-vm.js";
import type { Power } from "./power/schedule.js";

export type Role = "control-plane" | "node";

/** Where a machine lives and what it is called. All but `pools`, `sshClosed` and `isCutOff` is decided once, before its first resource is made. */
export interface Placement {
  account: Account;
  /** The owner tag values of the machine, and of its cluster, which owns what machines share. */
  owner: string;
  clusterOwner: string;
  clusterName: string;
  /** The name of the AzureCluster. */
  infrastructureName: string;
  /** The ID of the resource group. */
  group: string;
  location: string;
  extendedLocation?: { name: string; type: string };
  zones: string[];
  vmName: string;
  /** By the name that would follow from the VM's: that of a NIC or public IP for which another object had it. */
  renamed?: Record<string, string>;
  role: Role;
  ipv6: boolean;
  /** One for each entry of `networkInterfaces`. */
  subnets: { name: string; id: string }[];
  /** The IDs of the backend pools that the first NIC joins. */
  pools: string[];
  /** The balancer that forwards SSH to a control-plane machine. */
  sshBalancer?: NetworkStatus["loadBalancers"][number];
  /** It has a public address for SSH, and its subnet has no rule that lets SSH in. */
  sshClosed?: SshClosed;
  /** Nothing gives it a way out to the Internet. */
  isCutOff?: true;
}

/** What the VM is created with, beyond its spec. It follows the manifests until the VM exists. */
export interface Launch {
  zone?: string;
  /** The ID of the availability set. */
  availabilitySet?: string;
  kubernetesVersion?: string;
  /** The year of the default Windows image. */
  windowsServer?: string;
  adminUser: string;
  /** The name under which the bootstrap data is kept. */
  bootstrapData?: string;
  /** The same for the password, if a Secret gives it. */
  adminPassword?: string;
}

export interface SeenVm {
  size?: string;
  zone?: string;
  /** What it was made from, if the manifest names an image. */
  image?: string;
  isSpot?: true;
  powerState?: KindStatus["powerState"];
  /** Millwright itself has deallocated it, or has adopted it in that state. */
  isParked?: true;
  /** For a spot VM: when it was made, and when it was last found running again. An eviction before either is over. */
  createdAt?: number;
  restartedAt?: number;
  outage?: Outage;
  /** It is stopped and still allocated: when that was first seen, and whether the history has it. */
  stop?: { since: number; isTold?: true };
  principalId?: string;
}

export interface MachineState {
  placement: Placement;
  launch: Launch;
  clusterTags: Tags;
  /** Until it is ready after a restore: all that its manifests have asked for. A write since the backup may have applied them. */
  mayHaveTags?: Tags;
  /** Chosen once for a spec that leaves them out. */
  generatedSshKey?: string;
  roleAssignmentName?: string;
  /** It is a member of a set, which replaces it if its VM is lost. */
  isReplaceable?: true;
  /** Its boot data has joined or made a Kubernetes cluster, which no second VM may do again. */
  isNode?: true;
  /** It or its Machine is protected, so it is not deleted if its VM is lost. */
  isProtected?: true;
  power?: Power;
  /** Set from an edit to its identities until the VM has them: those that are to go. */
  droppedIdentities?: string[];
  /** What to do about a VM that is stopped, beyond reporting it. */
  onStopped?: "deallocate" | "delete";
  restart?: Restart;
  rebuild?: Command;
  /** While a rebuild is to come: the launch as the manifests now have it. */
  nextLaunch?: Launch | Failure;
  /** Its pools have changed since it was placed. */
  hasOtherPools?: true;
  pendingEdit?: PendingEdit;
  /** The nameSuffix of each data disk that an edit has dropped, by the LUN that it had. */
  formerLuns?: Record<string, string>;

  // The services learn the rest.

  publicIP?: string;
  sshPort?: number;
  /** By the name of the NIC. */
  ipConfigurations?: Record<string, { address: string; isPublic: boolean }[]>;
  /** The names of those with accelerated networking, which not every size can carry. */
  acceleratedNics?: string[];
  /** The zone of the disks that are older than the VM. */
  diskZone?: string;
  found?: FoundVm & { isRebuilt?: true };
  choice?: Choice;
  /** What Azure has had no room for in this run of attempts, by the key of the candidate. */
  refusals?: Record<string, Refusal>;
  replacement?: Replacement & { launch: Launch };
  /** When the latest rebuild to have done away with a VM was sent. */
  rebuiltAt?: number;
  carriedOver?: CarriedOver;
  /** What is left of the last VM must go before another is made. */
  isClearing?: true;
  /** Set once the VM has been seen in working order. */
  vm?: SeenVm;
  loss?: Loss;
  /** The last check of the declared disks found one that is not as declared. */
  hasDiskFault?: true;
  /** The sizes and types that its disks have where the manifest says otherwise, by the path of the field. */
  diskValues?: Record<string, unknown>;
  lastAppliedTags?: Tags;
  /** From an edit of the SSH key until the VM has only the last: those of Millwright's keys that the VM of that fingerprint may have. */
  keyRotation?: { vm?: string; keys: string[] };
  /** For the VM of that fingerprint: since when cloud-init has been waited for, or that it has finished well. */
  cloudInit?: { vm: string; askedAt?: number; hasFinished?: true };
}

/** How a VM that had run was lost behind Millwright's back. */
export type Loss = "deleted" | "evicted";

/** A time for which a spot VM is deallocated, and not by Millwright. */
export interface Outage {
  /** When it was first seen. */
  since: number;
  /** What the log says. `unknown` once it has said nothing for so long that it never will. */
  cause?: "evicted" | "deallocated" | "unknown";
  /** Azure's code, if the log could not be read. */
  refusal?: string;
}
