import { instanceView } from "../compute/instance-view.js";
import type { Cloud } from "../core/cloud.js";
import { reply, type Call, type SimulatorResponse } from "../core/http.js";
import type { Resource } from "../core/resource.js";
import { render, replyWith, type Body } from "../core/view.js";
import { kinds } from "../kinds.js";
import { requireExisting, resolve } from "./targets.js";

export function getResource(cloud: Cloud, call: Call): SimulatorResponse {
  const resource = requireExisting(cloud, resolve(cloud, call.path));
  return replyWith(200, renderAsAsked(cloud, call, resource));
}

export function headResource(cloud: Cloud, call: Call): SimulatorResponse {
  return reply(resolve(cloud, call.path).existing ? 204 : 404);
}

export function getInstanceView(cloud: Cloud, call: Call): SimulatorResponse {
  const vmPath = call.path.slice(0, call.path.lastIndexOf("/"));
  return reply(200, instanceView(cloud, requireExisting(cloud, resolve(cloud, vmPath))));
}

export function renderAsAsked(cloud: Cloud, call: Call, resource: Resource): Body {
  const body = render(cloud, resource);
  const expand = call.url.searchParams.get("$expand")?.toLowerCase();
  if (resource.type !== kinds.vm.name || expand !== "instanceview") return body;
  return { ...body, properties: { ...body.properties, instanceView: instanceView(cloud, resource) } };
}
