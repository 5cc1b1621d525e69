import { settingNames } from "../../protocol/settings.js";

/** What manifests may name. In each list, `*` stands for any run of characters. */
export interface Limits {
  subscriptions: readonly string[];
  resourceGroups: readonly string[];
  /** The GUIDs of role definitions. */
  roles: readonly string[];
}

export const anything = "*";

export const noLimits: Limits = { subscriptions: [anything], resourceGroups: [anything], roles: [anything] };

export const limitsAdvice =
  "Keep the manifest within the limits, or have the app's operator widen that setting and then refresh.";

/** A subscription, group or role that something would use. With no value, it would reach every one. */
export interface Use {
  limit: keyof Limits;
  value?: string;
}

const words: Record<keyof Limits, { noun: string; setting: string }> = {
  subscriptions: { noun: "subscription", setting: settingNames.allowedSubscriptions },
  resourceGroups: { noun: "resource group", setting: settingNames.allowedResourceGroups },
  roles: { noun: "role", setting: settingNames.allowedRoles },
};

/** The rest of a sentence about whatever makes these uses, if one of them is outside the limits. */
export function objectionTo(uses: readonly Use[], limits: Limits): string | undefined {
  const refused = uses.find((use) => !isAllowed(use, limits));
  if (!refused) return undefined;
  const { noun, setting } = words[refused.limit];
  const deed =
    refused.value === undefined ? `is not confined to one ${noun}` : `names ${noun} ${refused.value}`;
  return `${deed}, which ${setting} does not allow`;
}

function isAllowed({ limit, value }: Use, limits: Limits): boolean {
  return limits[limit].some((entry) => entry === anything || (value !== undefined && matches(entry, value)));
}

function matches(entry: string, value: string): boolean {
  const literals = entry.split(anything).map((text) => text.replace(/[$()+.?[\\\]^{|}]/g, "\\$&"));
  // With the `u` flag, the Kelvin sign would pass for a K, and so another group for an allowed one.
  return new RegExp(`^${literals.join(".*")}$`, "i").test(value);
}
