import { z } from "zod";
import { isLoopbackUrl, settingNames } from "../protocol/settings.js";

export interface Settings {
  /** The SQLite file that holds the records. */
  storeFile: string;
  /** 32 bytes, from which the keys that protect secrets are derived. */
  secretKey: Uint8Array;
  /** The connection string of the namespace that has the queues and the topic. */
  serviceBus: string;
  /** A simulator's address, which then takes the place of Azure. */
  simulator?: string;
  speed: number;
  defaultSubscriptionId?: string;
}

const required = z.string("is required");

const environment = z
  .object({
    [settingNames.storeFile]: required,
    [settingNames.secretKey]: required
      .transform((key) => Buffer.from(key, "base64"))
      .refine((key) => key.length === 32, "must be 32 bytes in base64"),
    [settingNames.serviceBus]: required,
    [settingNames.simulator]: z
      .string()
      .refine(isLoopbackUrl, "must be an HTTP URL on a loopback address")
      .optional(),
    [settingNames.speed]: z.coerce.number("must be a number").positive("must be above 0").default(1),
    [settingNames.defaultSubscriptionId]: z.guid("must be a GUID").optional(),
  })
  .refine((values) => values[settingNames.speed] === 1 || values[settingNames.simulator] !== undefined, {
    path: [settingNames.speed],
    error: "is only for a simulator: Azure must be polled at the pace that it asks for",
  });

/** Reads the app's settings, and names every one that is wrong. An empty setting counts as absent. */
export function readSettings(variables: Record<string, string | undefined>): Settings {
  const { data, error } = environment.safeParse(
    Object.fromEntries(Object.entries(variables).filter(([, value]) => value)),
  );
  if (error) {
    const faults = error.issues.map(({ path, message }) => `${path.join(".")} ${message}`);
    throw new Error(`Millwright's settings are wrong: ${faults.join("; ")}`);
  }
  return {
    storeFile: data[settingNames.storeFile],
    secretKey: data[settingNames.secretKey],
    serviceBus: data[settingNames.serviceBus],
    simulator: data[settingNames.simulator],
    speed: data[settingNames.speed],
    defaultSubscriptionId: data[settingNames.defaultSubscriptionId],
  };
}
