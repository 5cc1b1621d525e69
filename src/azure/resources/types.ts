import * as compute from "./compute.js";
import * as management from "./management.js";
import * as network from "./network.js";
import type { ResourceType } from "./resource-type.js";

const types: ResourceType[] = Object.values({ ...management, ...network, ...compute });

/** The type of a resource that Millwright has recorded. */
export function typeOf(id: string): ResourceType {
  const type = types.find(({ collection }) => collection === id.split("/").at(-2));
  if (!type) throw new Error(`This version of Millwright does not know the type of ${id}`);
  return type;
}
