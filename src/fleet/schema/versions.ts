import type { ZodType } from "zod";

/** The two versions differ only in the form of references and in fields that have no effect, so one schema reads both. */
export function inBothVersions<T>(schema: ZodType<T>): Record<string, ZodType<T>> {
  return { "cluster.x-k8s.io/v1beta1": schema, "cluster.x-k8s.io/v1beta2": schema };
}
