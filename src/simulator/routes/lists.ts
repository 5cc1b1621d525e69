import { skusIn } from "../compute/skus.js";
import type { Cloud } from "../core/cloud.js";
import { badRequest } from "../core/errors.js";
import { reply, type Call, type SimulatorResponse } from "../core/http.js";
import { isWithin, sameName, subscriptionOf } from "../core/ids.js";
import type { Resource } from "../core/resource.js";
import { render } from "../core/view.js";
import { kinds } from "../kinds.js";
import { findRegion, regions } from "../regions.js";
import { roleAssignmentsPath, scopeOf } from "../role-assignments.js";
import { renderAsAsked } from "./reads.js";
import { requireGroup, requireScope, requireType, resolveCollection } from "./targets.js";

/** Azure does not say how large its pages are. */
const pageSize = 100;

export function listCollection(cloud: Cloud, call: Call): SimulatorResponse {
  return page(call, membersOf(cloud, call.path), (resource) => renderAsAsked(cloud, call, resource));
}

function membersOf(cloud: Cloud, path: string): Resource[] {
  const typeName = /^\/subscriptions\/[^/]+\/providers\/(.+)$/i.exec(path)?.[1];
  if (typeName !== undefined) {
    const { kind } = requireType(cloud, typeName);
    return cloud.resources.ofKind(kind).filter(({ id }) => isWithin(id, subscriptionOf(path)));
  }
  const { type, parent } = resolveCollection(cloud, path);
  return cloud.resources.children(parent.id, type.kind);
}

export function listGroups(cloud: Cloud, call: Call): SimulatorResponse {
  const groups = cloud.resources.children(subscriptionOf(call.path), kinds.group);
  return page(call, groups, (group) => render(cloud, group));
}

/** ARM knows only of resources that have a location, and nothing of their properties. */
export function listGroupContents(cloud: Cloud, call: Call): SimulatorResponse {
  const contents = cloud.resources.descendants(requireGroup(cloud, call.path).id);
  const tracked = contents.filter((resource) => cloud.typeOf(resource).tracked);
  tracked.sort((one, other) => one.serial - other.serial);
  return page(call, tracked, (resource) => {
    const { properties, etag, resources, ...summary } = render(cloud, resource);
    return summary;
  });
}

/** Lists those at, above and below the scope. */
export function listRoleAssignments(cloud: Cloud, call: Call): SimulatorResponse {
  const scope = call.path.slice(0, -roleAssignmentsPath.length);
  requireScope(cloud, scope);
  const filter = call.url.searchParams.get("$filter") ?? "";
  const includesBelow = !/atScope\(\)/i.test(filter);
  const principal = /(?:principalId eq |assignedTo\()'([^']*)'/i.exec(filter)?.[1];

  const assignments = cloud.resources.ofKind(kinds.roleAssignment).filter(({ id, properties }) => {
    const inScope = isWithin(scope, scopeOf(id)) || (includesBelow && isWithin(id, scope));
    return inScope && (principal === undefined || sameName(properties.principalId, principal));
  });
  return page(call, assignments, (assignment) => render(cloud, assignment));
}

export function listSkus(_cloud: Cloud, call: Call): SimulatorResponse {
  const filter = call.url.searchParams.get("$filter");
  if (filter === null) return reply(200, { value: regions.flatMap(skusIn) });
  const location = /^location eq '([^']*)'$/i.exec(filter.trim())?.[1];
  if (location === undefined) throw badRequest("InvalidFilter", "The only filter is location eq '<region>'.");
  const region = findRegion(location);
  return reply(200, { value: region ? skusIn(region) : [] });
}

/** The link names the last resource given, not an offset, so a delete between two pages hides nothing. */
function page(call: Call, inOrderMade: Resource[], show: (resource: Resource) => object): SimulatorResponse {
  const after = Number(call.url.searchParams.get("$skiptoken") ?? 0);
  if (!Number.isInteger(after))
    throw badRequest("InvalidSkipToken", "The $skiptoken is not from a nextLink.");
  const remaining = inOrderMade.filter(({ serial }) => serial > after);
  const shown = remaining.slice(0, pageSize);
  const value = shown.map(show);
  if (shown.length === remaining.length) return reply(200, { value });

  const next = new URL(call.url);
  next.searchParams.set("$skiptoken", String(shown.at(-1)?.serial));
  return reply(200, { value, nextLink: next.href });
}
