import type { Cloud } from "../core/cloud.js";
import { ArmError, badRequest } from "../core/errors.js";
import type { Call, SimulatorResponse } from "../core/http.js";
import { listCollection, listGroupContents, listGroups, listRoleAssignments, listSkus } from "./lists.js";
import { pollResult, pollStatus } from "./polls.js";
import { getInstanceView, getResource, headResource } from "./reads.js";
import { getTags, patchTags } from "./tags.js";
import { deleteResource, noteRefusedPut, patchResource, putResource } from "./writes.js";

type Handler = (cloud: Cloud, call: Call) => SimulatorResponse;

interface Route {
  path: RegExp;
  methods: Partial<Record<string, Handler>>;
}

const name = "[^/]+";
const subscription = `/subscriptions/${name}`;
const group = `${subscription}/resourceGroups/${name}`;
const provider = `/providers/${name}`;
const region = `${subscription}${provider}/locations/${name}`;
const assignments = ".*/providers/Microsoft.Authorization/roleAssignments";

const resourceMethods = { GET: getResource, PUT: putResource, PATCH: patchResource, DELETE: deleteResource };

/** The first that matches is taken. */
const routes: Route[] = [
  route(`${group}(${provider}(/${name}/${name})+)?/providers/Microsoft.Resources/tags/default`, {
    GET: getTags,
    PATCH: patchTags,
  }),
  route(assignments, { GET: listRoleAssignments }),
  route(`${assignments}/${name}`, { GET: getResource, PUT: putResource, DELETE: deleteResource }),
  route(`${region}/(operations|DiskOperations)/${name}`, { GET: pollStatus }),
  route(`(${region}|${subscription})/operationResults/${name}`, { GET: pollResult }),
  route(`${subscription}/providers/Microsoft.Compute/skus`, { GET: listSkus }),
  route(`${subscription}/resourceGroups`, { GET: listGroups }),
  route(group, { ...resourceMethods, HEAD: headResource }),
  route(`${group}/resources`, { GET: listGroupContents }),
  route(`${group}/providers/Microsoft.Compute/virtualMachines/${name}/instanceView`, {
    GET: getInstanceView,
  }),
  route(`${subscription}${provider}/${name}`, { GET: listCollection }),
  route(`${group}${provider}(/${name}/${name})*/${name}`, { GET: listCollection }),
  route(`${group}${provider}(/${name}/${name})+`, resourceMethods),
];

export function answerArm(cloud: Cloud, call: Call): SimulatorResponse {
  authenticate(call);
  if (!call.url.searchParams.get("api-version")) {
    throw badRequest("MissingApiVersionParameter", "Every request needs the query parameter api-version.");
  }
  try {
    const refusal = cloud.faults.takeRefusal(call);
    if (refusal) throw refusal;
    return handlerFor(call)(cloud, call);
  } catch (error) {
    if (error instanceof ArmError && call.method === "PUT") noteRefusedPut(cloud, call, error);
    throw error;
  }
}

function authenticate({ headers }: Call): void {
  if (/^Bearer +\S/i.test(headers.authorization ?? "")) return;
  throw new ArmError(401, "AuthenticationFailed", "The Authorization header must hold a bearer token.");
}

function handlerFor({ method, path }: Call): Handler {
  const found = routes.find((candidate) => candidate.path.test(path));
  if (!found) throw new ArmError(404, "InvalidResourceType", `The simulator serves nothing at ${path}.`);
  const handler = found.methods[method];
  if (!handler)
    throw new ArmError(405, "MethodNotAllowed", `The simulator does not serve ${method} ${path}.`);
  return handler;
}

function route(pattern: string, methods: Route["methods"]): Route {
  return { path: new RegExp(`^${pattern}$`, "i"), methods };
}
