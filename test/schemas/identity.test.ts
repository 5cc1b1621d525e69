import { expect, test } from "vitest";
import { complaintsOf, errorsOf, manifestOf, warnedPathsOf } from "../manifests/reading.js";
import { identity } from "./samples.js";

test.each([
  { type: "WorkloadIdentity", allowedNamespaces: {}, clientSecret: {} },
  { type: "UserAssignedMSI", allowedNamespaces: { list: ["default"] } },
  { type: "ServicePrincipal", clientSecret: { name: "login", namespace: "default" } },
  { type: "ServicePrincipalCertificate", clientSecret: { name: "login" } },
])("an identity of type $type is accepted with what it needs", (spec) => {
  expect(manifestOf(identity(spec)).spec).toMatchObject(spec);
});

test("the type, client and tenant are required", () => {
  expect(complaintsOf({ ...identity(), spec: {} })).toEqual([
    "spec.type: is required",
    "spec.clientID: is required",
    "spec.tenantID: is required",
  ]);
});

test("a service principal needs its secret", () => {
  expect(complaintsOf(identity({ type: "ServicePrincipal" }))).toEqual([
    "spec.clientSecret.name: is required when type is ServicePrincipal",
  ]);
});

test("a tenant cannot alter the URL that tokens come from", () => {
  expect(errorsOf(identity({ tenantID: "a/../b" }))).toMatchObject([{ path: "spec.tenantID" }]);
});

test("an identity gets a warning that this version does not act as it", () => {
  expect(warnedPathsOf(identity())).toEqual(["spec"]);
});
