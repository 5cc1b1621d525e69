import { z } from "zod";
import { principalClaim } from "./compute/vm-identity.js";
import { badRequest, conflict } from "./core/errors.js";
import { guid, lastSegment, sameName } from "./core/ids.js";
import type { ResourceType } from "./core/resource-type.js";
import { kinds } from "./kinds.js";

const schema = z.looseObject({
  roleDefinitionId: z.string(),
  principalId: z.string(),
  principalType: z.string().default("ServicePrincipal"),
  createdOn: z.string().optional(),
});

export type AssignmentProperties = z.infer<typeof schema>;

export const roleAssignmentsPath = `/providers/${kinds.roleAssignment.name}`;

export function scopeOf(assignmentId: string): string {
  return assignmentId.slice(0, assignmentId.lastIndexOf(roleAssignmentsPath));
}

export const roleAssignments: ResourceType<AssignmentProperties> = {
  kind: kinds.roleAssignment,
  schema,
  lifecycle: { create: { status: 201 }, update: { status: 201 }, delete: { status: 200, echoes: true } },

  build(cloud, draft, existing) {
    const { principalId, roleDefinitionId } = draft.properties;
    const scope = scopeOf(draft.id);
    const role = lastSegment(roleDefinitionId);
    requireGuid(draft.name, "InvalidRoleAssignmentId", "role assignment name");
    requireGuid(principalId, "InvalidPrincipalId", "principal ID");
    requireGuid(role, "InvalidRoleDefinitionId", "role definition ID");

    // A name is unique across scopes, and a grant across names.
    const name = `assignment ${draft.name}`;
    const grant = `grant ${principalId} ${role} ${scope}`;
    const [namesake] = cloud.resources.users(name);
    const [granter] = cloud.resources.users(grant);
    if (namesake && namesake !== granter) {
      throw badRequest(
        "RoleAssignmentUpdateNotPermitted",
        "The principal, role and scope of a role assignment cannot be changed.",
      );
    }
    if (granter && !sameName(granter.id, draft.id)) {
      throw conflict("RoleAssignmentExists", "The role assignment already exists.");
    }
    if (!cloud.resources.isUsed(principalClaim(principalId))) {
      throw badRequest("PrincipalNotFound", `Principal ${principalId} does not exist in the directory.`);
    }

    const updatedOn = cloud.timestamp();
    const createdOn = existing?.properties.createdOn ?? updatedOn;
    return {
      ...draft,
      properties: { ...draft.properties, scope, createdOn, updatedOn },
      uses: [name, grant],
    };
  },

  view: () => ({ properties: { provisioningState: undefined } }),
};

function requireGuid(value: string, code: string, what: string): void {
  if (!guid.test(value)) throw badRequest(code, `The ${what} '${value}' is not a GUID.`);
}
