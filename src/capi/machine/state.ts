import type { Address, ObjectRef, Problem } from "../../api/objects.js";
import type { MachineHealth } from "./health.js";

/** What a Machine repeats of its infrastructure object, and how it stands in Kubernetes. */
export interface MachineState {
  providerID?: string;
  addresses?: Address[];
  vitals?: MachineHealth;
  /** While it has no parent: the fleets that would adopt it, which it nudges. */
  suitors?: ObjectRef[];
  /** Present if Millwright writes its boot data. */
  node?: NodeState;
  /** It has been given a Secret in place of its KubeadmConfig, which holds for good. */
  bootsWithSecret?: true;
}

export interface NodeState {
  /** Absent until its control plane has said. */
  role?: "init" | "control-plane" | "worker";
  hasBootData?: true;
  /** Why no boot data can be made, and from which versions of its inputs. */
  unrenderable?: { problem: Problem; inputs: string };
  inputs?: string;
  /** Its token may be in the cluster, and is to be renewed then. */
  tokenRenewsAt?: number;
  vmReadyAt?: number;
  /** The names that its Node could have, and its private addresses. They outlast its infrastructure object. */
  hosts: string[];
  addresses: string[];
  providerID?: string;
  /** That of its Node, once there is one. */
  name?: string;
  /** The Node is all that it can be: see `joining.ts`. It is never unset. */
  isJoined?: true;
  /** What the task last found to be lacking, and when it is to look again. */
  lack?: string;
  dueAt: number;
  leaving?: Leaving;
}

/** The stages of a delete, in order. `join` and `etcd` are only for a control-plane machine. */
const stages = ["join", "drain", "volumes", "etcd", "infrastructure", "node", "done"] as const;

export interface Leaving {
  stage: (typeof stages)[number];
  since: number;
  /** When the task last began a try at this stage. */
  triedAt?: number;
}

export function enterStage(node: NodeState, stage: Leaving["stage"], now: number): void {
  Object.assign(node, { leaving: { stage, since: now }, lack: undefined, dueAt: now });
}

export function nextStage(node: NodeState, now: number): void {
  enterStage(node, stages[stages.indexOf(node.leaving?.stage ?? "join") + 1] ?? "done", now);
}
