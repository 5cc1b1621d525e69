import { azureAccess, loopbackHttpClient, simulatorAccess, type Access } from "../azure/arm/access.js";
import type { Store } from "../store/store.js";
import { systemClock, type Clock } from "../time/clock.js";
import { serviceBusSender, type Send } from "./service-bus.js";
import type { Settings } from "./settings.js";

/** All that the app needs of the world outside it. */
export interface Ports {
  clock: Clock;
  store: Store;
  azure: Access;
  send: Send;
}

/** The real ones, as the settings choose them. None connects to anything until it is used. */
export async function openPorts({
  storeFile,
  simulator,
  serviceBus,
  defaultSubscriptionId,
}: Settings): Promise<Ports> {
  // On demand, because the driver is native code.
  const { SqliteStore } = await import("../store/sqlite.js");
  return {
    clock: systemClock,
    store: new SqliteStore(storeFile),
    azure:
      simulator === undefined
        ? azureAccess(defaultSubscriptionId)
        : simulatorAccess(loopbackHttpClient(simulator), defaultSubscriptionId),
    send: serviceBusSender(serviceBus),
  };
}
