import { expect, test } from "vitest";
import { generate } from "../../../src/kubernetes/pki/certificates.js";
import { list, scale, vms } from "../../support/fleets.js";
import {
  bootDataOf,
  controlPlane,
  expectWhole,
  install,
  foundations,
  joinTemplate,
  machinesOf,
  mend,
  namesOf,
  noCapacity,
  newer,
  rehearse,
  report,
  tokens,
  withKubernetes,
  workers,
} from "../../support/kubernetes.js";
import { azureMachine, machine, secret } from "../../support/manifests.js";
import { World } from "../../support/world.js";

const tokenIn = (data) => /token: "?([a-z0-9]{6}\.[a-z0-9]{16})/.exec(data)?.[1];
const fileFrom = (name, key) => ({ files: [{ path: "/etc/given", contentFrom: { secret: { name, key } } }] });
const setOf = async (world) => (await list(world, "MachineSet"))[0];

test("each machine joins with a token of its own, and no key or token is stored or shown in the clear", async () => {
  const world = await withKubernetes([controlPlane(3), workers(2)]);
  const [first, ...others] = bootDataOf(world).values();
  const given = others.map(tokenIn);
  expect(new Set(given).size).toBe(4);
  const keyLine = /PRIVATE KEY-----\s+(\S{64})/.exec(first)[1];

  const secrets = await list(world, "Secret");
  expect(secrets.map(({ metadata }) => metadata.name)).toEqual([
    "demo-ca",
    "demo-etcd",
    "demo-proxy",
    "demo-sa",
  ]);
  const all = JSON.stringify([
    await Promise.all(["objects", "secrets"].map((table) => world.rows(table))),
    world.invocations,
    world.logs,
    world.events(),
    secrets,
    await list(world, "Machine"),
  ]);
  expect(all).toContain("KubeadmControlPlane");
  for (const value of [keyLine, ...given.map((token) => token.split(".")[1])])
    expect(all).not.toContain(value);
});

test("a token is renewed while its machine waits for capacity", async () => {
  const world = await withKubernetes([controlPlane(), workers(0)]);
  world.cloud.fail(noCapacity);
  await world.apply(workers(1));
  await world.clock.advance(4200);
  expect(report(world).nodes).toHaveLength(1);
  const [{ data }, ...more] = tokens(world);
  expect(more).toEqual([]);
  expect(Date.parse(atob(data.expiration)) - world.clock.now()).toSatisfy((ms) => ms > 0 && ms <= 900_000);

  world.cloud.mend();
  await world.untilPhase(workers(), "Ready");
  await expectWhole(world);
});

test("a VM that never joins is not ready, its token ends, and its delete leaves nothing", async () => {
  const world = await withKubernetes([controlPlane(), workers(0)]);
  rehearse(world, { fault: "never-joins" });
  await world.apply(workers(1));
  await world.clock.advance(4200);
  const [stuck] = await machinesOf(world, "md");
  expect(stuck.status).toMatchObject({
    ready: false,
    problem: { code: "Stalled", advice: expect.stringContaining("boot log") },
  });
  expect(tokens(world)).toEqual([]);

  await world.remove(stuck);
  await world.untilPhase(workers(), "Ready");
  await expectWhole(world);
});

test("a first machine whose init fails is replaced by the user's delete, and never has a rival", async () => {
  const world = await World.create();
  rehearse(world, { fault: "never-joins" });
  await world.apply(...foundations(), controlPlane(3), workers(1));
  await world.clock.advance(1200);
  expect(vms(world)).toHaveLength(1);
  expect((await world.get(controlPlane())).status).toMatchObject({
    initialized: false,
    problem: expect.anything(),
  });

  await world.remove((await machinesOf(world, "cp"))[0]);
  await world.provision(controlPlane(3), workers(1));
  await expectWhole(world);
});

test("init is not run again once every control-plane VM has gone", async () => {
  const world = await withKubernetes([controlPlane()]);
  await world.remove({ kind: "AzureMachine", metadata: { name: (await namesOf(world, "cp"))[0] } });
  await world.clock.advance(1500);
  expect([...bootDataOf(world).values()].filter((data) => data.includes("kubeadm init"))).toHaveLength(1);
  expect((await world.get(controlPlane())).status).toMatchObject({
    ready: false,
    problem: expect.anything(),
  });
});

test("a user's own authority is the cluster's, and a bad one is named before any VM is made", async () => {
  const world = await World.create();
  const [own, other] = await Promise.all([1, 2].map(() => generate("ca", world.clock.now())));
  const supplied = (key) => secret("demo-ca", { "tls.crt": own.certificate, "tls.key": key });
  await world.apply(supplied(other.key), ...foundations(), controlPlane());
  expect((await world.untilPhase(controlPlane(), "Failed")).status.problem.message).toMatch(
    /^Secret demo-ca /,
  );
  expect(vms(world)).toEqual([]);

  await world.provision(supplied(own.key), controlPlane());
  expect([...bootDataOf(world).values()][0]).toContain(own.certificate.split("\n")[1]);
});

test("to delete or edit an authority's Secret does not lock the control plane out", async () => {
  const world = await withKubernetes([controlPlane(), workers(0)]);
  await world.command("delete", secret("demo-ca"));
  await world.apply(secret("demo-etcd", { "tls.crt": "a", "tls.key": "b" }));
  await world.provision(controlPlane(3), workers(1));
  await expectWhole(world);
});

test("a file's Secret is waited for, and an authority's key is given to no worker", async () => {
  const world = await withKubernetes([controlPlane(), workers(0)]);
  await world.apply(joinTemplate(fileFrom("extra", "text")), workers(1));
  await world.clock.advance(300);
  expect((await machinesOf(world, "md"))[0].status.message).toContain("Secret extra");
  await world.provision(secret("extra", { text: "from the secret" }), workers(1));
  expect([...bootDataOf(world).values()].at(-1)).toContain("from the secret");

  await world.apply(joinTemplate(fileFrom("demo-ca", "tls.key")), workers(2));
  const { status } = await world.until(await setOf(world), ({ status }) => status.problem);
  expect(status.problem.message).toContain("only for control-plane machines");
  expect(vms(world)).toHaveLength(2);
});

test("azure.json is made for each machine, unless the user has supplied it", async () => {
  const config = fileFrom("small-azure-json", "azure.json");
  const world = await withKubernetes([controlPlane(1, { config })]);
  await world.provision(
    secret("small-azure-json", { "azure.json": "mine" }),
    joinTemplate(config),
    workers(1),
  );
  const [made, supplied] = bootDataOf(world).values();
  expect(made).toContain('"vnetName": "demo-vnet"');
  expect(supplied).toContain("mine");
  expect(supplied).not.toContain("vnetName");
});

test("a Machine of the user's own joins by its KubeadmConfig, but not as a control plane", async () => {
  const world = await withKubernetes([controlPlane()]);
  const { apiVersion, spec } = joinTemplate();
  const lone = (name, labels = {}) => [
    { apiVersion, kind: "KubeadmConfig", metadata: { name }, spec: spec.template.spec },
    azureMachine(name, {}, { labels }),
    machine(
      name,
      { version: "v1.33.4", bootstrap: { configRef: { apiVersion, kind: "KubeadmConfig", name } } },
      labels,
    ),
  ];
  expect((await world.provision(...lone("extra"))).status.nodeRef).toEqual({ name: "extra" });

  const intruder = lone("rival", { "cluster.x-k8s.io/control-plane": "" });
  await world.apply(...intruder);
  await world.untilPhase(intruder[2], "Failed");
  expect(vms(world)).toHaveLength(2);
});

test("no worker is made that is newer than the control plane", async () => {
  const world = await withKubernetes([controlPlane()]);
  await world.apply(workers(1, { version: newer }));
  const { status } = await world.until(workers(), (object) => object.status.problem);
  expect(status.problem.message).toContain("cannot join a control plane at v1.33.4");
  expect(vms(world)).toHaveLength(1);
});

test("an API server that does not answer is a problem, replaces nothing, and holds new workers back", async () => {
  const world = await withKubernetes([controlPlane(3), workers(1)]);
  const before = [...bootDataOf(world).keys()];
  rehearse(world, { fault: "unreachable" });
  await world.apply(workers(2));
  await world.clock.advance(1200);
  expect((await world.get(controlPlane())).status.problem.message).toContain(
    report(world).endpoint.split(":")[0],
  );
  expect([...bootDataOf(world).keys()]).toEqual(before);

  mend(world);
  await scale(world, workers(), 2);
  await world.untilPhase(controlPlane(), "Ready");
  await expectWhole(world);
});

test("with Secrets of their names, fleets boot with those, and Kubernetes is left alone for good", async () => {
  const own = [
    secret("cp", { value: "#!/bin/sh\nk3s server" }),
    secret("join", { value: "#!/bin/sh\nk3s agent" }),
  ];
  const world = await withKubernetes([...own, controlPlane(), workers(1)]);
  expect([...bootDataOf(world).values()].sort()).toEqual(["#!/bin/sh\nk3s agent", "#!/bin/sh\nk3s server"]);
  for (const fleet of [controlPlane(), await setOf(world)])
    expect((await world.get(fleet)).status.bootstrap).toBe("Secret");

  for (const one of own) await world.remove(one);
  await world.apply(controlPlane(3, { version: newer }), workers(2));
  await world.clock.advance(1200);
  expect(vms(world)).toHaveLength(2);
  expect(await list(world, "Secret")).toEqual([]);
  expect(world.invocations.filter(({ name }) => /_(node|kubernetes)$/.test(name))).toEqual([]);
});

test("the only control-plane machine is replaced if it is deleted before it has seen its Node", async () => {
  const world = await World.create();
  install(world, "cni", "cloud-provider");
  await world.apply(...foundations(), controlPlane(1));
  await world.clock.advanceUntil(() => vms(world).length > 0, 600);
  const [first] = await machinesOf(world, "cp");
  await world.until(first, ({ status }) => status.message.includes("its Node to join"));
  await world.command("pause", first);
  await world.until(controlPlane(), ({ status }) => status.initialized);
  await world.command("delete", first);
  await world.command("resume", first);

  await world.untilGone(first);
  await world.untilPhase(controlPlane(), "Ready");
  await expectWhole(world);
  expect(report(world).inits).toBe(1);
});
