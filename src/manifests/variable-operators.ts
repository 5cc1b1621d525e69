/** What follows a variable's name in `${NAME...}`, with the arguments that follow it. */
export interface Operator {
  symbol: string;
  /** Splits the text after the symbol into two arguments. */
  separator?: string;
  /** Stands in for a variable that is unset or empty. */
  givesDefault?: true;
  /** Returns undefined if the arguments make no sense. */
  apply(value: string, first: string, second: string | undefined): string | undefined;
}

function orDefault(symbol: string): Operator {
  return { symbol, givesDefault: true, apply: (value, fallback) => (value === "" ? fallback : value) };
}

function changeCase(symbol: string, change: (value: string) => string): Operator {
  return { symbol, apply: (value, extra) => (extra === "" ? change(value) : undefined) };
}

function replace(symbol: string, how: (value: string, from: string, to: string) => string): Operator {
  return {
    symbol,
    separator: "/",
    apply: (value, from, to = "") => (from === "" ? value : how(value, from, to)),
  };
}

function trim(symbol: string, end: "prefix" | "suffix", match: "shortest" | "longest"): Operator {
  return {
    symbol,
    apply(value, glob) {
      const pattern = patternOf(glob);
      if (!pattern) return undefined;
      for (let step = 0; step <= value.length; step++) {
        const length = match === "shortest" ? step : value.length - step;
        const cut = end === "prefix" ? length : value.length - length;
        const [head, tail] = [value.slice(0, cut), value.slice(cut)];
        if (end === "prefix" && pattern.test(head)) return tail;
        if (end === "suffix" && pattern.test(tail)) return head;
      }
      return value;
    },
  };
}

/** A shell glob as a regular expression, or undefined if it has a range such as `[z-a]`. */
function patternOf(glob: string): RegExp | undefined {
  const source = glob.replace(/\*+|\[[^\]]+\]|\\?./gs, (part) => {
    if (part.startsWith("*")) return ".*";
    if (part === "?") return ".";
    if (part.length > 2) return part.replace(/^\[!/, "[^");
    return part.slice(-1).replace(/\W/, "\\$&");
  });
  try {
    return new RegExp(`^${source}$`, "s");
  } catch {
    return undefined;
  }
}

function substring(value: string, offset: string, length: string | undefined): string | undefined {
  if (!/^ *-?\d+$/.test(offset) || !/^\d+$/.test(length ?? "0")) return undefined;
  const rest = value.slice(Number(offset));
  return length === undefined ? rest : rest.slice(0, Number(length));
}

/** The first whose symbol fits is the one meant, so a symbol comes before those that it starts with. */
export const operators: readonly Operator[] = [
  orDefault(":="),
  orDefault(":-"),
  orDefault("="),
  { symbol: ":", separator: ":", apply: substring },
  trim("##", "prefix", "longest"),
  trim("#", "prefix", "shortest"),
  trim("%%", "suffix", "longest"),
  trim("%", "suffix", "shortest"),
  replace("//", (value, from, to) => value.replaceAll(from, () => to)),
  replace("/#", (value, from, to) => (value.startsWith(from) ? to + value.slice(from.length) : value)),
  replace("/%", (value, from, to) => (value.endsWith(from) ? value.slice(0, -from.length) + to : value)),
  replace("/", (value, from, to) => value.replace(from, () => to)),
  changeCase("^^", (value) => value.toUpperCase()),
  changeCase("^", (value) => value.charAt(0).toUpperCase() + value.slice(1)),
  changeCase(",,", (value) => value.toLowerCase()),
  changeCase(",", (value) => value.charAt(0).toLowerCase() + value.slice(1)),
];
