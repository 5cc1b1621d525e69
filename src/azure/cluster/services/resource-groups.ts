import { listByResourceGroup } from "@azure/arm-resources/api/resources";
import type { Wanted } from "../../resources/converge.js";
import { resourceGroup } from "../../resources/management.js";
import { ownerOf } from "../../resources/ownership.js";
import { resourceService } from "../../resources/resource-service.js";
import { placeOf } from "../../resources/resource-type.js";
import { tagsOf, type ClusterMemory, type ClusterScope } from "../scope.js";
import { mayMakeNetwork } from "./virtual-networks.js";

/** A group's listing can trail its resources' deletes by some seconds. */
const listingLagSeconds = 15;

export const resourceGroups = resourceService<ClusterScope, ClusterMemory>({
  name: "resourceGroups",
  condition: "ResourceGroupReady",

  wanted(cluster) {
    const isShared = cluster.networkGroup.toLowerCase() === cluster.group.toLowerCase();
    const ids =
      isShared || !mayMakeNetwork(cluster) ? [cluster.group] : [cluster.group, cluster.networkGroup];
    return ids.map((id): Wanted => {
      const tags = tagsOf(cluster, { name: placeOf(id).name, role: "common" });
      const body = { location: cluster.spec.location, tags };
      return { type: resourceGroup, id, body: () => body, keptTags: tags, mayBeBorrowed: true };
    });
  },

  // Deleting a group deletes whatever is in it, whoever made that.
  async objectionToDelete({ arm, owner }, { id = "" }) {
    const contents = [];
    for await (const resource of listByResourceGroup(arm.resources, placeOf(id).name))
      contents.push(resource);

    const [first] = contents;
    if (!first) return undefined;
    if (contents.some((resource) => ownerOf(resource) === owner)) {
      return {
        state: "waiting",
        reason: "Waiting for Azure to list the group as empty",
        seconds: listingLagSeconds,
      };
    }
    return {
      state: "leave",
      reason: `it holds ${contents.length} other resources, such as ${first.id ?? ""}`,
    };
  },
});
