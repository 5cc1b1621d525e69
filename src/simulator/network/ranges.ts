import ipaddr from "ipaddr.js";
import { assumed } from "../core/errors.js";

export type IpVersion = "IPv4" | "IPv6";

/** A block of addresses, both ends included. */
export interface Range {
  version: IpVersion;
  prefixLength: number;
  first: bigint;
  last: bigint;
}

const bytesIn = { IPv4: 4, IPv6: 16 };

export function parseCidr(cidr: string): Range {
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(cidr) && !ipaddr.IPv6.isValidCIDR(cidr)) {
    throw assumed.badRequest(
      "InvalidAddressPrefixFormat",
      `The address prefix '${cidr}' is not in CIDR form.`,
    );
  }
  const [address, prefixLength] = ipaddr.parseCIDR(cidr);
  const version = address.kind() === "ipv4" ? "IPv4" : "IPv6";
  const size = 1n << BigInt(bytesIn[version] * 8 - prefixLength);
  const first = toNumber(address);
  if (first % size !== 0n) {
    const start = formatAddress(version, first - (first % size));
    throw assumed.badRequest(
      "InvalidCIDRNotation",
      `The prefix '${cidr}' should be ${start}/${prefixLength}.`,
    );
  }
  return { version, prefixLength, first, last: first + size - 1n };
}

export function parseAddress(version: IpVersion, text: string): bigint {
  const isValid = version === "IPv4" ? ipaddr.IPv4.isValidFourPartDecimal(text) : ipaddr.IPv6.isValid(text);
  if (!isValid) throw assumed.badRequest("InvalidIPAddressFormat", `'${text}' is not an ${version} address.`);
  return toNumber(ipaddr.parse(text));
}

export function formatAddress(version: IpVersion, address: bigint): string {
  const hex = address.toString(16).padStart(bytesIn[version] * 2, "0");
  return ipaddr.fromByteArray([...Buffer.from(hex, "hex")]).toString();
}

export function contains(outer: Range, inner: Range): boolean {
  return outer.version === inner.version && outer.first <= inner.first && inner.last <= outer.last;
}

export function overlap(one: Range, other: Range): boolean {
  return contains(one, other) || contains(other, one);
}

/** The lowest address that is free. As in an Azure subnet, the first four and the last are never given out. */
export function firstFree(range: Range, isFree: (address: bigint) => boolean): bigint | undefined {
  for (let address = range.first; address <= range.last; address++) {
    if (!isReserved(range, address) && isFree(address)) return address;
  }
  return undefined;
}

export function isReserved(range: Range, address: bigint): boolean {
  return address < range.first + 4n || address === range.last;
}

function toNumber(address: ipaddr.IPv4 | ipaddr.IPv6): bigint {
  return BigInt(`0x${Buffer.from(address.toByteArray()).toString("hex")}`);
}

/** Such as `Storage` or `AzureCloud.eastus`, which may stand where a prefix does. Any such word is taken for one. */
export function isServiceTag(text: string): boolean {
  return /^[a-z][a-z0-9.]*$/i.test(text);
}
