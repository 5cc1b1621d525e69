import type { Json, Reference } from "./bodies.js";
import type { Cloud } from "./cloud.js";
import { reply, type SimulatorResponse } from "./http.js";
import { lastSegment } from "./ids.js";
import type { Resource } from "./resource.js";

export type Body = Json & { properties: Json };

/** A resource as a GET gives it. */
export function render(cloud: Cloud, resource: Resource): Body {
  const type = cloud.typeOf(resource);
  const overlay = type.view?.(cloud, resource);
  const parts = (type.parts ?? []).map(({ kind }): [string, Body[]] => [
    lastSegment(kind.name),
    cloud.resources.children(resource.id, kind).map((part) => render(cloud, part)),
  ]);
  return {
    name: resource.name,
    id: resource.id,
    type: resource.type,
    location: type.tracked ? resource.location : undefined,
    etag: cloud.wholeOf(resource).etag,
    ...resource.envelope,
    ...overlay,
    properties: {
      ...resource.properties,
      provisioningState: resource.state,
      ...Object.fromEntries(parts),
      ...overlay?.properties,
    },
  };
}

export function replyWith(
  status: number,
  body: Body,
  headers: Record<string, string> = {},
): SimulatorResponse {
  return reply(status, body, typeof body.etag === "string" ? { ...headers, etag: body.etag } : headers);
}

/** Azure leaves out a list of back-references that would be empty. */
export function links(resources: Resource[]): Reference[] | undefined {
  return resources.length === 0 ? undefined : resources.map(({ id }) => ({ id }));
}
