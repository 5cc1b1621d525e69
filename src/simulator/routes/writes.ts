import { z } from "zod";
import { mergePatch, parse, readBody, type Json } from "../core/bodies.js";
import type { Cloud } from "../core/cloud.js";
import { finishDueOperations, remove, setState } from "../core/completion.js";
import { ArmError } from "../core/errors.js";
import { checkPreconditions } from "../core/etags.js";
import { reply, type Call, type SimulatorResponse } from "../core/http.js";
import { groupOf } from "../core/ids.js";
import { groupBeingDeleted, providerOf } from "../core/providers.js";
import type { Resource } from "../core/resource.js";
import type { Step } from "../core/resource-type.js";
import { isLongRunning, pollingHeaders, runningOn, startOperation } from "../core/starting.js";
import { store } from "../core/storing.js";
import { tagsSchema } from "../core/tags.js";
import { render, replyWith } from "../core/view.js";
import { kinds } from "../kinds.js";
import { retag } from "./tags.js";
import { requireExisting, resolve, type Target } from "./targets.js";

const tagsPatchSchema = z.object({ tags: tagsSchema.optional() });

export function putResource(cloud: Cloud, call: Call): SimulatorResponse {
  const target = resolve(cloud, call.path);
  admitWrite(cloud, call, target);
  return write(cloud, call, target, readBody(call), putStep(cloud, target));
}

export function patchResource(cloud: Cloud, call: Call): SimulatorResponse {
  const target = resolve(cloud, call.path);
  const existing = requireExisting(cloud, target);
  if (!target.type.tracked) throw new ArmError(405, "MethodNotAllowed", `${existing.type} takes no PATCH.`);
  admitWrite(cloud, call, target);
  const patch = readBody(call);
  // Unlike any other object in a patch, the tags replace the whole set.
  const { tags = existing.envelope.tags } = parse(tagsPatchSchema, patch, "InvalidRequestContent");

  const step = target.type.lifecycle.patch;
  if (step) return write(cloud, call, target, { ...mergePatch(render(cloud, existing), patch), tags }, step);
  if (tags) retag(cloud, existing, tags);
  return replyWithLatest(cloud, existing, 200);
}

export function deleteResource(cloud: Cloud, call: Call): SimulatorResponse {
  const target = resolve(cloud, call.path);
  if (!target.existing && target.type.kind !== kinds.group) return reply(204);
  const resource = requireExisting(cloud, target);
  const step = target.type.lifecycle.delete;
  checkPreconditions(cloud, call, target.type, target);
  const running = runningOn(cloud, target.type, target);
  if (running?.action === "delete") return reply(step.status, undefined, pollingHeaders(call, running, step));
  for (const each of [resource, ...cloud.partsOf(resource)]) cloud.typeOf(each).checkUnused?.(cloud, each);

  if (!isLongRunning(step)) {
    const echo = step.echoes ? render(cloud, resource) : undefined;
    remove(cloud, resource);
    return reply(step.status, echo);
  }
  setState(cloud, resource, "Deleting");
  const operation = startOperation(cloud, call, resource, step);
  return reply(step.status, undefined, pollingHeaders(call, operation, step));
}

/** A refusal for throttling, rights or a server's fault never reached the provider, and leaves no trace. */
export function noteRefusedPut(cloud: Cloud, call: Call, refusal: ArmError): void {
  if (refusal.status !== 400 && refusal.status !== 409) return;
  try {
    const { type, id, existing } = resolve(cloud, call.path);
    if (!existing) type.afterRefusedCreate?.(cloud, id, readBody(call));
  } catch (error) {
    // Nor does a request that cannot be understood.
    if (!(error instanceof ArmError)) throw error;
  }
}

function admitWrite(cloud: Cloud, call: Call, target: Target): void {
  const group = cloud.resources.get(groupOf(target.id), kinds.group);
  if (group?.state === "Deleting") throw groupBeingDeleted(group.id);
  checkPreconditions(cloud, call, target.type, target);
  const running = runningOn(cloud, target.type, target);
  if (running?.action === "delete") throw providerOf(running.type).busy(running, running.type);
}

function putStep(cloud: Cloud, { type, existing }: Target): Step {
  const { create, update } = type.lifecycle;
  if (!existing) return create;
  const retriesCreate = existing.state === "Failed" && !existing.provisioned;
  if (retriesCreate) return { ...create, status: update.status };
  return type.slowUpdate?.(cloud, existing) ?? update;
}

function write(cloud: Cloud, call: Call, target: Target, body: Json, step: Step): SimulatorResponse {
  const resource = cloud.resources.transaction(() => {
    const stored = store(cloud, target.type, target, body);
    const whole = cloud.wholeOf(stored);
    cloud.typeOf(whole).checkParts?.(cloud, whole);
    return stored;
  });
  if (!isLongRunning(step)) {
    setState(cloud, resource, "Succeeded");
    return replyWithLatest(cloud, resource, step.status);
  }

  const provider = providerOf(resource.type);
  setState(cloud, resource, target.existing ? "Updating" : provider.creating);
  const operation = startOperation(cloud, call, resource, step);
  if (provider.finishesBeforeReplying && !operation.error) finishDueOperations(cloud);
  return replyWithLatest(cloud, resource, step.status, pollingHeaders(call, operation, step));
}

function replyWithLatest(
  cloud: Cloud,
  resource: Resource,
  status: number,
  headers?: Record<string, string>,
): SimulatorResponse {
  return replyWith(status, render(cloud, cloud.resources.get(resource.id) ?? resource), headers);
}
