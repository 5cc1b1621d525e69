type Fields = Record<string, unknown>;

/**
 * The paths at which a resource is not as wanted. Only what was asked for is compared, since Azure adds
 * defaults and others add items of their own. Text is compared without regard to case, as Azure changes it.
 */
export function differences(wanted: unknown, actual: unknown, path = ""): string[] {
  if (wanted === undefined) return [];
  if (isListOfItems(wanted)) {
    return wanted.flatMap((item) => {
      const itemPath = `${path}[${identityOf(item)}]`;
      const match = counterpart(item, actual);
      return match ? differences(item, match, itemPath) : [itemPath];
    });
  }
  if (isFields(wanted)) {
    return Object.entries(wanted).flatMap(([name, value]) =>
      differences(value, isFields(actual) ? actual[name] : undefined, path ? `${path}.${name}` : name),
    );
  }
  return comparable(wanted) === comparable(actual) ? [] : [path];
}

/** What was read, with what is wanted laid over it. Whatever was not asked for stays, so it survives the PUT. */
export function overlay<Model>(actual: Model, wanted: Partial<Model>): Model {
  return merge(actual, wanted) as Model;
}

function merge(actual: unknown, wanted: unknown): unknown {
  if (wanted === undefined) return actual;
  if (isListOfItems(wanted) && isListOfItems(actual)) {
    const added = wanted.filter((item) => !counterpart(item, actual));
    return [...actual.map((item) => merge(item, counterpart(item, wanted))), ...added];
  }
  if (isFields(wanted) && isFields(actual)) {
    const names = Object.keys({ ...actual, ...wanted });
    return Object.fromEntries(names.map((name) => [name, merge(actual[name], wanted[name])]));
  }
  return wanted;
}

/** What was read, less the items that Millwright once put in its lists and no longer wants there. */
export function withoutDropped<Model>(actual: Model, lastApplied: unknown, wanted: unknown): Model {
  if (isListOfItems(actual) && isListOfItems(lastApplied)) {
    const remaining = actual.filter((item) => counterpart(item, wanted) ?? !counterpart(item, lastApplied));
    return remaining.map((item) =>
      withoutDropped(item, counterpart(item, lastApplied), counterpart(item, wanted)),
    ) as Model;
  }
  if (isFields(actual) && isFields(lastApplied)) {
    const fields = Object.entries(actual).map(([name, value]) => [
      name,
      withoutDropped(value, lastApplied[name], isFields(wanted) ? wanted[name] : undefined),
    ]);
    return Object.fromEntries(fields) as Model;
  }
  return actual;
}

/** Items of a list are told apart by whichever of these both have. */
const identifiers = ["name", "id", "service", "path"];

function counterpart(item: Fields, list: unknown): Fields | undefined {
  if (!isListOfItems(list)) return undefined;
  return list.find((other) => {
    const identifier = identifiers.find((name) => item[name] !== undefined && other[name] !== undefined);
    return identifier !== undefined && comparable(item[identifier]) === comparable(other[identifier]);
  });
}

function identityOf(item: Fields): string {
  const identity = identifiers.map((name) => item[name]).find((value) => typeof value === "string");
  return identity?.split("/").at(-1) ?? "";
}

/** A list of plain values is a set. */
function comparable(value: unknown): string {
  return JSON.stringify(Array.isArray(value) ? value.map(comparable).sort() : (value ?? null)).toLowerCase();
}

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isListOfItems(value: unknown): value is Fields[] {
  return Array.isArray(value) && value.every(isFields);
}
