type Segment = { kind: "literal"; text: string } | { kind: "parameter" | "rest"; name: string };

export type RouteParams = Record<string, string>;

/** Lower wins. */
const precedence = { literal: 0, parameter: 1, rest: 2 };

/** A path template of literals, `{name}` parameters and, at its end, a `{*name}` catch-all. */
export class Route {
  readonly #segments: Segment[];

  constructor(template: string) {
    const parts = template.split("/").filter((part) => part !== "");
    this.#segments = parts.map((part, index) => {
      const segment = parseSegment(part);
      if (!segment || (segment.kind === "rest" && index < parts.length - 1)) {
        throw new Error(`The embedded host does not support "${part}" in the route "${template}".`);
      }
      return segment;
    });
  }

  /** Sorts routes so that the first to match a path is the most specific. */
  static compare(left: Route, right: Route): number {
    return left.#rank().localeCompare(right.#rank());
  }

  match(path: string[]): RouteParams | undefined {
    const params: RouteParams = {};
    for (const [index, segment] of this.#segments.entries()) {
      if (segment.kind === "rest") return { ...params, [segment.name]: path.slice(index).join("/") };
      const part = path[index];
      if (!part) return undefined;
      if (segment.kind !== "literal") params[segment.name] = part;
      else if (segment.text !== part.toLowerCase()) return undefined;
    }
    return path.length === this.#segments.length ? params : undefined;
  }

  #rank(): string {
    return this.#segments.map(({ kind }) => precedence[kind]).join("");
  }
}

function parseSegment(part: string): Segment | undefined {
  if (!/[{}]/.test(part)) return { kind: "literal", text: part.toLowerCase() };
  const [, star, name] = /^\{(\*)?(\w+)\}$/.exec(part) ?? [];
  if (name === undefined) return undefined;
  return { kind: star ? "rest" : "parameter", name };
}
