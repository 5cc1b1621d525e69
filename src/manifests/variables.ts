import { maxBodyBytes, type InputError } from "../protocol/routes.js";
import { InvalidInput, mostErrorsShown } from "./errors.js";
import { limitMessages, limits } from "./limits.js";
import { operators } from "./variable-operators.js";

export interface Substitution {
  /** A variable that is missing is left as it was written. */
  text: string;
  /** Each variable that is unset and has no default, once, with the line of its first use. */
  missing: { name: string; line: number }[];
}

type Variables = Record<string, string | undefined>;

const tooLarge = "the input is over the limit of 4 MiB once its variables are filled";

/** Fills `${VARIABLES}` as clusterctl does: in the raw text, before any YAML is read. */
export function substituteVariables(text: string, variables: Variables): Substitution {
  const firstUse = new Map<string, number>();
  const errors: InputError[] = [];
  const documents = new DocumentCounter();
  const lines = text.split("\n");
  let length = 0;

  for (const [index, source] of lines.entries()) {
    if (errors.length > mostErrorsShown || length > maxBodyBytes) break;
    const line = index + 1;
    const document = documents.numberOf(source);
    if (!source.includes("$")) continue;
    try {
      const filled = new LineFiller(source, variables).fill();
      for (const name of filled.missing) {
        if (!firstUse.has(name)) firstUse.set(name, line);
      }
      lines[index] = filled.text;
      length += filled.text.length;
      if (length > maxBodyBytes) throw new MalformedVariable(tooLarge);
    } catch (error) {
      if (!(error instanceof MalformedVariable)) throw error;
      errors.push({ document, line, path: "", message: error.message });
    }
  }

  if (errors.length > 0) throw new InvalidInput(errors);
  return { text: lines.join("\n"), missing: [...firstUse].map(([name, line]) => ({ name, line })) };
}

/** Numbers documents by their `---` lines, since the text need not be YAML until it is filled. */
class DocumentCounter {
  private finished = 0;
  private hasContent = false;

  numberOf(line: string): number {
    if (/^---(\s|$)/.test(line)) {
      if (this.hasContent) this.finished++;
      this.hasContent = false;
    } else if (/^\s*[^\s#]/.test(line)) {
      this.hasContent = true;
    }
    return this.finished + 1;
  }
}

class MalformedVariable extends Error {}

function malformed(cause: string): MalformedVariable {
  return new MalformedVariable(`a \${...} variable ${cause}; write $\${ for a literal \${`);
}

interface Filled {
  text: string;
  missing: string[];
}

class LineFiller {
  private position = 0;

  constructor(
    private readonly line: string,
    private readonly variables: Variables,
  ) {}

  /** Reads to the end of the line, or up to one of the characters in `stops`. */
  fill(stops = "", depth = 0): Filled {
    if (depth > limits.nesting) throw new MalformedVariable(limitMessages.nesting);
    const filled: Filled = { text: "", missing: [] };
    while (this.position < this.line.length && !stops.includes(this.line.charAt(this.position))) {
      if (this.line.startsWith("${", this.position)) {
        const variable = this.variable(depth);
        filled.text += variable.text;
        for (const name of variable.missing) filled.missing.push(name);
      } else if (this.take("$$")) {
        filled.text += "$";
      } else if (stops.includes("/") && this.take("\\/")) {
        filled.text += "/";
      } else {
        filled.text += this.plainText();
      }
      if (filled.text.length > maxBodyBytes) throw new MalformedVariable(tooLarge);
    }
    return filled;
  }

  /** One character, and all after it that can have no meaning here. */
  private plainText(): string {
    const [text = ""] = /^.[^$}/:\\]*/s.exec(this.line.slice(this.position)) ?? [];
    this.position += text.length;
    return text;
  }

  private variable(depth: number): Filled {
    const start = this.position;
    const [head = "", lengthSign, name] = /^\$\{ *(#?)(\w+) */.exec(this.line.slice(start)) ?? [];
    if (name === undefined) throw malformed("has no name");
    this.position += head.length;

    const operator = lengthSign ? undefined : operators.find(({ symbol }) => this.take(symbol));
    const first = operator && this.fill(`}${operator.separator ?? ""}`, depth + 1);
    const second =
      operator?.separator && this.take(operator.separator) ? this.fill("}", depth + 1) : undefined;
    if (!this.take("}")) {
      throw malformed(
        this.line.includes("}", this.position) ? "has an unknown form" : "has no closing brace",
      );
    }

    const value = Object.hasOwn(this.variables, name) ? this.variables[name] : undefined;
    const plain = lengthSign ? String(value?.length) : value;
    const text = operator ? operator.apply(value ?? "", first?.text ?? "", second?.text) : (plain ?? "");
    if (text === undefined) throw malformed("has an unknown form");

    // A default that goes unused needs none of its own variables.
    if (operator?.givesDefault && value) return { text, missing: [] };
    const own = value === undefined && !operator?.givesDefault ? [name] : [];
    const missing = own.concat(first?.missing ?? [], second?.missing ?? []);
    return { text: missing.length > 0 ? this.line.slice(start, this.position) : text, missing };
  }

  private take(symbol: string): boolean {
    if (!this.line.startsWith(symbol, this.position)) return false;
    this.position += symbol.length;
    return true;
  }
}
