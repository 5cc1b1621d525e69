import { warnIfMissing } from "../capi/fleet/warnings.js";
import { clusterRefsOf, refTo } from "../capi/provider/references.js";
import { done, type FindManifest, type FleetKind } from "../engine/contract/index.js";
import { secretSchema, type FieldIssue } from "../manifests/index.js";
import type { PoolDependencies, PoolProvider } from "./dependencies.js";
import { ignoredOptions } from "./machine-factory.js";
import { explain } from "./plan.js";
import { runnerPoolSchema, type RunnerPool } from "./schema.js";
import type { PoolState } from "./state.js";
import { poolStatus } from "./status.js";
import { syncPool } from "./sync.js";
import { runRound } from "./task.js";
import { webhook } from "./webhook.js";

export function createKind({ runners }: { runners: PoolDependencies }): FleetKind<RunnerPool, PoolState> {
  const { provider } = runners;
  return {
    sort: "parent",
    role: "fleet",
    schema: runnerPoolSchema,
    references: (pool) => ({ owners: clusterRefsOf(pool) }),
    warnings: (pool, find) => warningsOnApply(provider, pool, find),
    sync: (pool, related, context) => syncPool(provider, pool, related, context),
    task: {
      name: "forge",
      run: (pool, related, step) => runRound(runners, pool, related, step).then(() => done),
    },
    webhook,
    // Its machines come and go with jobs, so one that is gone since a backup needs nobody's word.
    recover: ({ ref }, _related, _context, gone) => {
      const names = [...gone].filter(([, { isUnmade }]) => !isUnmade).map(([name]) => name);
      const machines = names.map((name) => ({ ...ref, kind: provider.machineSchema.kind, name }));
      return Promise.resolve({
        instructions: machines.map((ref) => ({ action: "delete", ref })),
        isShort: false,
      });
    },
    deletesMembersAlone: true,
    protectsMembers: () => false,
    watched: () => undefined,
    // A template learns from this which clusters use it.
    nudges: ({ manifest }) => [
      refTo(manifest, { kind: provider.templateSchema.kind, name: manifest.spec.template }),
    ],
    explain: (before, after) => explain(provider, before, after),
    status: ({ state }) => poolStatus(state),
  };
}

async function warningsOnApply(
  { templateSchema }: PoolProvider,
  { spec }: RunnerPool,
  find: FindManifest,
): Promise<FieldIssue[]> {
  const path = ["spec", "template"];
  const template = await find(templateSchema, spec.template);
  const options = { ...template?.metadata.annotations, ...template?.spec.template.metadata?.annotations };
  const ignored = ignoredOptions.filter((key) => options[key] !== undefined);
  const message = `has ${ignored.join(", ")}, which a runner does not get: it lives as long as its job, and no longer`;
  return [
    ...(await warnIfMissing(find, templateSchema, spec.template, path)),
    ...(await warnIfMissing(find, secretSchema, spec.forge.secretName, ["spec", "forge", "secretName"])),
    ...(ignored.length > 0 ? [{ path, message }] : []),
  ];
}
