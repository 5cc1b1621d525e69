const dnsLabel = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const word = /^[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$/;

export const longestName = 253;

/** A DNS subdomain, as Kubernetes asks of most objects' names. */
export function isObjectName(name: string): boolean {
  return name.length <= longestName && name.split(".").every((part) => dnsLabel.test(part));
}

export function isNamespace(name: string): boolean {
  return name.length <= 63 && dnsLabel.test(name);
}

export function isLabelValue(value: string): boolean {
  return value === "" || (value.length <= 63 && word.test(value));
}

/** The key of a label or annotation: `name` or `prefix/name`. */
export function isQualifiedName(key: string): boolean {
  const slash = key.indexOf("/");
  const name = key.slice(slash + 1);
  const prefixIsValid = slash === -1 || isObjectName(key.slice(0, slash));
  return prefixIsValid && name !== "" && isLabelValue(name);
}
