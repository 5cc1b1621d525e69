import { z } from "zod";
import {
  metadataOf,
  namespaceName,
  noEffect,
  objectName,
  rules,
  textMap,
  unlessZero,
} from "../../manifests/index.js";
import type { KindSchema, Remark } from "../../manifests/index.js";
import { infrastructureGroup } from "../schema/names.js";

const apiVersion = `${infrastructureGroup}/v1beta1`;

const labelSelector = z.strictObject({
  matchLabels: textMap.optional(),
  matchExpressions: z
    .array(
      z.strictObject({
        key: z.string(),
        operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]),
        values: z.array(z.string()).optional(),
      }),
    )
    .optional(),
});

/** A tenant's ID becomes part of the URL that tokens are asked from. */
const directoryId = /^[A-Za-z0-9][-A-Za-z0-9.]{0,252}$/;

const spec = z.strictObject({
  type: z.enum([
    "ServicePrincipal",
    "ManualServicePrincipal",
    "ServicePrincipalCertificate",
    "UserAssignedMSI",
    "WorkloadIdentity",
    "UserAssignedIdentityCredential",
  ]),
  clientID: z.string().regex(directoryId, "must be the GUID of an application or managed identity"),
  tenantID: z.string().regex(directoryId, "must be a tenant's GUID or domain name"),
  clientSecret: z
    .strictObject({ name: unlessZero(objectName), namespace: unlessZero(namespaceName) })
    .optional(),
  certPath: unlessZero(z.string()),
  resourceID: unlessZero(z.string()),
  userAssignedIdentityCredentialsPath: unlessZero(z.string()),
  userAssignedIdentityCredentialsCloudType: unlessZero(z.string()),
  allowedNamespaces: z
    .strictObject({ list: z.array(namespaceName).optional(), selector: labelSelector.optional() })
    .optional(),
});

type Spec = z.output<typeof spec>;

/** The fields that can hold the credential of each type. If a type has any, one of them is required. */
const credentialFields = {
  ServicePrincipal: ["clientSecret"],
  ManualServicePrincipal: ["clientSecret"],
  ServicePrincipalCertificate: ["clientSecret", "certPath"],
  UserAssignedMSI: [],
  WorkloadIdentity: [],
  UserAssignedIdentityCredential: ["userAssignedIdentityCredentialsPath"],
} as const;

/** CAPZ prints `clientSecret: {}` for an identity that has none. */
function isSet(identity: Spec, field: keyof Spec): boolean {
  return (field === "clientSecret" ? identity.clientSecret?.name : identity[field]) !== undefined;
}

function* hasItsCredential(identity: Spec): Iterable<Remark> {
  const fields: readonly (keyof Spec)[] = credentialFields[identity.type];
  const [usual] = fields;
  if (usual === undefined || fields.some((field) => isSet(identity, field))) return;
  const path = usual === "clientSecret" ? [usual, "name"] : [usual];
  yield { path, message: `is required when type is ${identity.type}` };
}

const azureClusterIdentity = z.strictObject({
  apiVersion: z.literal(apiVersion),
  kind: z.literal("AzureClusterIdentity"),
  metadata: metadataOf(),
  spec: spec.superRefine(rules(hasItsCredential)),
});

export type AzureClusterIdentity = z.output<typeof azureClusterIdentity>;

const unused = `${noEffect}, which acts in Azure only as the app's own identity`;

export const azureClusterIdentitySchema: KindSchema<AzureClusterIdentity> = {
  kind: "AzureClusterIdentity",
  versions: { [apiVersion]: azureClusterIdentity },
  warnings: () => [{ path: ["spec"], message: unused }],
};
