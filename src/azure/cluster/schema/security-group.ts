import { z } from "zod";
import { integer, rules, unique, unlessZero } from "../../../manifests/index.js";
import type { Remark } from "../../../manifests/index.js";
import { isAddress, isCidr } from "../../schema/addresses.js";
import { resourceName } from "../../schema/names.js";
import { tags } from "../../schema/tags.js";

const serviceTag = /^[A-Za-z][-\w.]*$/;

const endpoint = z
  .string()
  .refine(
    (text) => text === "*" || isAddress(text) || isCidr(text) || serviceTag.test(text),
    'must be "*", an IP address, a CIDR block or a service tag',
  );

function isPortRange(text: string): boolean {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  return first !== undefined && Number(first) <= Number(last) && Number(last) <= 65_535;
}

const ports = z
  .string()
  .refine((text) => text === "*" || isPortRange(text), 'must be "*", a port, or a range like 8000-8080');

const securityRule = z.strictObject({
  name: resourceName(),
  description: z.string().max(140, "must be at most 140 characters").optional(),
  priority: integer(100, 4096),
  protocol: z.enum(["Tcp", "Udp", "Icmp", "*"]),
  direction: unlessZero(z.enum(["Inbound", "Outbound"])),
  action: unlessZero(z.enum(["Allow", "Deny"])),
  source: unlessZero(endpoint),
  sources: z.array(endpoint).optional(),
  sourcePorts: unlessZero(ports),
  destination: unlessZero(endpoint),
  destinationPorts: unlessZero(ports),
});

export type SecurityRule = z.output<typeof securityRule>;

function* oneFormOfSource({ source, sources }: SecurityRule): Iterable<Remark> {
  if (source !== undefined && sources?.length)
    yield { path: ["sources"], message: "cannot be set with source" };
}

function* distinctPriorities(securityRules: SecurityRule[]): Iterable<Remark> {
  const taken = new Set<string>();
  for (const [index, { direction = "Inbound", priority }] of securityRules.entries()) {
    const slot = `${direction} ${priority}`;
    if (taken.has(slot))
      yield { path: [index, "priority"], message: `is taken by another ${direction} rule` };
    taken.add(slot);
  }
}

export const securityGroup = z.strictObject({
  id: unlessZero(z.string()),
  name: unlessZero(resourceName()),
  tags: tags.optional(),
  securityRules: z
    .array(securityRule.superRefine(rules(oneFormOfSource)))
    .superRefine(rules<SecurityRule[]>(unique("name"), distinctPriorities))
    .optional(),
});
