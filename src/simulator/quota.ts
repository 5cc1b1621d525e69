import type { Vm } from "./compute/vm-schema.js";
import type { Cloud } from "./core/cloud.js";
import { assumed, documented } from "./core/errors.js";
import { isWithin, sameName, subscriptionOf } from "./core/ids.js";
import type { Resource } from "./core/resource.js";
import { kinds } from "./kinds.js";

/** The limit of whatever has not been set. */
const ample = 1_000_000;

// Azure's names. A family's quota has the name of the family.
const regionalCores = "cores";
const spotCores = "lowPriorityCores";
const publicIps = "PublicIPAddresses";

/** Quota is counted for each subscription in each region. */
interface Scope {
  subscription: string;
  location: string;
}

export function quotaNames(cloud: Cloud): string[] {
  return [regionalCores, spotCores, ...cloud.offerings.families, publicIps];
}

/** Documented: a deallocated VM still counts, and a Spot VM counts against its own quota alone. */
export function checkCoreQuota(cloud: Cloud, vm: Vm, existing: Vm | undefined): void {
  const scope = scopeOf(vm);
  const held = existing ? coresOf(cloud, existing) : new Map<string, number>();
  for (const [name, cores] of coresOf(cloud, vm)) {
    const limit = limitOf(cloud, scope, name);
    const more = cores - (held.get(name) ?? 0);
    if (limit === undefined || more <= 0) continue;
    const used = coresInUse(cloud, scope).get(name) ?? 0;
    if (used + more <= limit) continue;
    // Clients have nothing but these phrases to tell this refusal by.
    const quota = { [regionalCores]: "Total Regional Cores", [spotCores]: "LowPriorityCores" }[name];
    throw documented.notAllowed(
      `This would mean exceeding approved ${quota ?? `${name} Cores`} quota. Location: ${scope.location}, ` +
        `Current Limit: ${limit}, Current Usage: ${used}, Additional Required: ${more}.`,
    );
  }
}

export function checkPublicIpQuota(cloud: Cloud, publicIp: Resource): void {
  const scope = scopeOf(publicIp);
  const limit = limitOf(cloud, scope, publicIps);
  if (limit === undefined || publicIpsInUse(cloud, scope) < limit) return;
  throw assumed.badRequest(
    "PublicIPCountLimitReached",
    `The subscription may have ${limit} public IP addresses in ${scope.location}.`,
  );
}

/** The entries of a provider's `usages`. */
export function usagesOf(cloud: Cloud, provider: "compute" | "network", scope: Scope): object[] {
  const cores = coresInUse(cloud, scope);
  const names = provider === "network" ? [publicIps] : quotaNames(cloud).filter((name) => name !== publicIps);
  return names.map((name) => ({
    name: { value: name, localizedValue: name },
    unit: "Count",
    currentValue: name === publicIps ? publicIpsInUse(cloud, scope) : (cores.get(name) ?? 0),
    limit: limitOf(cloud, scope, name) ?? ample,
  }));
}

/** Of those that apply, the one that was set last. */
function limitOf(cloud: Cloud, scope: Scope, name: string): number | undefined {
  return cloud.rehearsal.conditions.quotas.findLast(
    ({ name: limited, location = scope.location, subscription }) =>
      limited === name &&
      location === scope.location &&
      (subscription === undefined || sameName(`/subscriptions/${subscription}`, scope.subscription)),
  )?.limit;
}

/** What a VM takes of each quota. */
function coresOf(cloud: Cloud, { location, properties }: Vm): Map<string, number> {
  const size = cloud.offerings.findSize(location, properties.hardwareProfile.vmSize);
  if (!size) return new Map();
  const names = (properties.priority ?? "Regular") === "Regular" ? [regionalCores, size.family] : [spotCores];
  return new Map(names.map((name) => [name, size.cpus]));
}

function coresInUse(cloud: Cloud, scope: Scope): Map<string, number> {
  const totals = new Map<string, number>();
  for (const vm of within(scope, cloud.resources.ofKind(kinds.vm))) {
    for (const [name, cores] of coresOf(cloud, vm)) totals.set(name, (totals.get(name) ?? 0) + cores);
  }
  return totals;
}

function publicIpsInUse(cloud: Cloud, scope: Scope): number {
  return within(scope, cloud.resources.ofKind(kinds.publicIp)).length;
}

function within<Item extends Resource>({ subscription, location }: Scope, resources: Item[]): Item[] {
  return resources.filter(
    (resource) => resource.location === location && isWithin(resource.id, subscription),
  );
}

function scopeOf({ id, location }: Resource): Scope {
  return { subscription: subscriptionOf(id), location };
}
