import { renderedBootData } from "../../capi/provider/bootstrap.js";
import { readyConditionOf, type NodeInfo } from "../api/workload-cluster.js";
import { Unrenderable } from "../boot/request.js";
import { render } from "./render.js";
import { findNode, type NodeScope } from "./scope.js";
import { renewToken, revokeToken, tokenOf } from "./token.js";

/** A VM that has not used its token by then never will. One that waits for capacity has no such limit. */
const joinWithinMs = 60 * 60 * 1000;

const [shortestSeconds, longestSeconds] = [10, 300];

/** Takes a machine one step further, from its boot data to its Node. */
export async function join(scope: NodeScope): Promise<void> {
  const { node, clock, msOf, update } = scope;
  if (!node.hasBootData) return writeBootData(scope);
  if (node.isJoined) return revokeToken(scope);

  const now = clock.now();
  const { vmReadyAt = Infinity, tokenRenewsAt = Infinity } = node;
  if (tokenRenewsAt <= now) await (now < vmReadyAt + joinWithinMs ? renewToken(scope) : revokeToken(scope));
  if (node.vmReadyAt === undefined) return;

  // The control plane says what is wrong with an API server that has yet to answer.
  const found = scope.workload.kubernetes.isInitialized ? await findNode(scope) : undefined;
  const lack = found ? await lackOf(scope, found) : "its Node to join";
  const seconds = Math.min(Math.max(shortestSeconds, (now - vmReadyAt) / 20_000), longestSeconds);
  await update((state) => Object.assign(state, { lack, dueAt: now + msOf(seconds) }));
  if (lack !== undefined) return;
  // Its infrastructure object has its own copy.
  await scope.machine.secrets.replace(renderedBootData, undefined);
  await update((state) => (state.isJoined = true));
  await revokeToken(scope);
}

/** The token is in the cluster before any VM can have it. */
async function writeBootData(scope: NodeScope): Promise<void> {
  const { machine, node, update } = scope;
  let data: string;
  try {
    data = await render(scope, await tokenOf(scope));
  } catch (error) {
    if (!(error instanceof Unrenderable)) throw error;
    const advice = "Correct the kubeadm configuration that it was made from, or the Secrets that this names.";
    const problem = {
      code: "InvalidConfiguration",
      message: `Its boot data cannot be made: ${error.message}`,
      advice,
    } as const;
    return update((state) => (state.unrenderable = { problem, inputs: node.inputs ?? "" }));
  }
  if (node.role !== "init") await renewToken(scope);
  await machine.secrets.keep(renderedBootData, data);
  await update((state) => Object.assign(state, { hasBootData: true, unrenderable: undefined }));
}

/** The words follow "Waiting for". */
async function lackOf({ api, node }: NodeScope, found: NodeInfo): Promise<string | undefined> {
  const pods = node.role === "worker" ? [] : (await api.unhealthyComponents()).get(found.name);
  if (!pods) return `Node ${found.name} to become one of the control plane`;
  if (pods.length > 0) return `${pods.join(", ")} on Node ${found.name}`;
  const isReady = readyConditionOf(found)?.status === "True";
  return isReady || !(await api.hasReadyNode(found.os)) ? undefined : `Node ${found.name} to be ready`;
}
