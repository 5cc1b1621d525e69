import { describe, expect, test } from "vitest";
import {
  location,
  named,
  network,
  nic,
  nicBody,
  publicIpBody,
  subnet,
  vnet,
  vnetBody,
  withGroup,
  withNetwork,
} from "./world.js";

const publicIp = network("publicIPAddresses/ip");
const prefixes = { addressPrefixes: ["10.0.0.0/24", "fd00::/64"] };
const addSubnet = (world, name, addressPrefix) =>
  world.put(`${vnet}/subnets/${name}`, { properties: { addressPrefix } });

describe("writes that meet in one network", () => {
  test("while one subnet is written the others are Updating, and take no NIC", async () => {
    const world = await withNetwork();
    addSubnet(world, "more", "10.0.1.0/24");
    expect([vnet, subnet].map((id) => world.properties(id).provisioningState)).toEqual([
      "Updating",
      "Updating",
    ]);
    expect(world.put(nic, nicBody()).outcome).toBe("429 RetryableError");
    await world.clock.advance(3);
    expect(world.put(nic, nicBody()).outcome).toBe("201");
  });

  test("a subnet's write overtakes its network's, and carries that out too", async () => {
    const world = await withGroup();
    const first = world.put(vnet, vnetBody());
    const second = addSubnet(world, "late", "10.0.1.0/24");
    expect([await world.endOf(first), await world.endOf(second)]).toEqual(["Canceled", "Succeeded"]);
    expect(world.properties(vnet).provisioningState).toBe("Succeeded");
  });

  test("a network's write overtakes a subnet's, and drops the subnet that it does not list", async () => {
    const world = await withNetwork();
    const stale = world.get(vnet).body;
    const overtaken = addSubnet(world, "lost", "10.0.1.0/24");
    world.put(vnet, stale);
    expect(await world.endOf(overtaken)).toBe("Canceled");
    expect(world.properties(vnet).subnets.map(({ name }) => name)).toEqual(["nodes"]);
  });

  test("a write that changes only tags is finished when it is answered", async () => {
    const world = await withNetwork();
    const reply = world.put(vnet, { ...world.get(vnet).body, tags: { a: "1" } });
    expect(reply.body.properties.provisioningState).toBe("Succeeded");
    expect(reply.headers).not.toHaveProperty("retry-after");
  });
});

describe.each([
  ["routeTable", network("routeTables/routes"), "400 InUseRouteTableCannotBeDeleted"],
  ["natGateway", network("natGateways/nat"), "400 CannotDeleteNatGatewayAssociatedToSubnet"],
])("a subnet's %s", (property, id, inUse) => {
  test("must exist, names the subnet, and stays until a PUT leaves it out", async () => {
    const world = await withNetwork();
    const attached = { properties: { ...prefixes, [property]: { id } } };
    expect(world.put(subnet, attached).outcome).toBe("400 InvalidResourceReference");
    await world.make(id, { location });
    await world.make(subnet, attached);
    expect([world.properties(id).subnets, world.delete(id).outcome]).toEqual([[{ id: subnet }], inUse]);

    await world.make(subnet, { properties: prefixes });
    expect(world.delete(id).outcome).toBe("202");
  });
});

test("a NAT gateway takes only a Standard address, and holds it", async () => {
  const world = await withGroup();
  const gateway = network("natGateways/nat");
  const body = { location, properties: { publicIpAddresses: [{ id: publicIp }] } };
  await world.make(publicIp, { location });
  expect(world.put(gateway, body).status).toBe(400);
  await world.make(publicIp, publicIpBody());
  await world.make(gateway, body);
  expect(world.properties(publicIp).natGateway).toEqual({ id: gateway });
  expect(world.delete(publicIp).outcome).toBe("400 PublicIPAddressCannotBeDeleted");
});

test.each([
  [{ addressPrefix: "Storage", nextHopType: "Internet" }, "201"],
  [{ addressPrefix: "10.1.0.0/16", nextHopType: "VirtualAppliance" }, "400 MissingNextHopIpAddress"],
  [
    { addressPrefix: "10.1.0.0/16", nextHopType: "None", nextHopIpAddress: "10.0.0.4" },
    "400 NextHopIpAddressNotAllowed",
  ],
  [{ addressPrefix: "10.1.0.1/16", nextHopType: "None" }, "400 InvalidCIDRNotation"],
  [{ addressPrefix: "0.0.0.0/0", nextHopType: "None" }, "400 RouteConflict"],
])("a second route of %j gets %s", async (properties, outcome) => {
  const world = await withGroup();
  const table = network("routeTables/routes");
  const routes = named({ out: { addressPrefix: "0.0.0.0/0", nextHopType: "Internet" } });
  await world.make(table, { location, properties: { routes } });
  expect(world.put(`${table}/routes/second`, { properties }).outcome).toBe(outcome);
});

test("a peering is Connected once it is mutual, needs ranges apart, and outlasts a PUT that does not mention it", async () => {
  const world = await withNetwork();
  const hub = network("virtualNetworks/hub");
  const hubBody = (prefix) => ({ location, properties: { addressSpace: { addressPrefixes: [prefix] } } });
  const peer = (from, id) =>
    world.put(`${from}/virtualNetworkPeerings/peer`, { properties: { remoteVirtualNetwork: { id } } });
  const state = () => world.properties(vnet).virtualNetworkPeerings[0].properties.peeringState;

  await world.make(hub, hubBody("10.0.0.0/8"));
  expect(peer(vnet, hub).outcome).toBe("400 VnetAddressSpacesOverlap");
  await world.make(hub, hubBody("172.16.0.0/16"));
  await world.endOf(peer(vnet, hub));
  expect(state()).toBe("Initiated");
  await world.endOf(peer(hub, vnet));
  await world.make(vnet, vnetBody());
  expect(state()).toBe("Connected");
  await world.remove(hub);
  expect(state()).toBe("Disconnected");
});

test.each([
  ["AzureBastionSubnet", "10.0.1.0/26", "201", "400 InUseSubnetCannotBeDeleted"],
  ["AzureBastionSubnet", "10.0.1.0/27", "400 InvalidBastionSubnet", "202"],
  ["bastion", "10.0.1.0/26", "400 InvalidBastionSubnet", "202"],
])("a bastion in the subnet %s of %s gets %s", async (name, prefix, outcome, subnetDelete) => {
  const world = await withNetwork();
  const id = `${vnet}/subnets/${name}`;
  addSubnet(world, name, prefix);
  await world.make(publicIp, publicIpBody());
  const ipConfigurations = named({ ip: { subnet: { id }, publicIPAddress: { id: publicIp } } });
  expect(world.put(network("bastionHosts/b"), { location, properties: { ipConfigurations } }).outcome).toBe(
    outcome,
  );
  expect(world.delete(id).outcome).toBe(subnetDelete);
});
