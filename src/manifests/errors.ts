import { refOf, subjectOf } from "../protocol/objects.js";
import type { InputError } from "../protocol/routes.js";
import { escapeControls } from "./controls.js";
import type { FieldPath, Manifest, Remark } from "./schema.js";

/** Input that cannot be used. The message gives each of the errors on a line of its own. */
export class InvalidInput extends Error {
  override readonly name = "InvalidInput";
  readonly errors: InputError[];

  constructor(errors: InputError[]) {
    super(errors.map(describeError).join("\n"));
    this.errors = errors;
  }
}

function describeError({ document, line, path, message }: InputError): string {
  return escapeControls(`document ${document}, line ${line}: ${aboutField(path, message)}`);
}

export function describeWarning(manifest: Pick<Manifest, "kind" | "metadata">, remark: Remark): string {
  const subject = subjectOf(refOf(manifest));
  return escapeControls(`${subject}: ${aboutField(formatPath(remark.path), remark.message)}`);
}

function aboutField(path: string, message: string): string {
  return path === "" ? message : `${path}: ${message}`;
}

const longestKeyShown = 100;

/** Writes a path as `spec.dataDisks[0].lun` or `metadata.labels["example.com/team"]`. */
export function formatPath(path: FieldPath): string {
  return path.map(formatStep).join("").replace(/^\./, "");
}

function formatStep(step: string | number): string {
  if (typeof step === "number") return `[${step}]`;
  const key = shorten(step, longestKeyShown);
  return /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

export function shorten(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest)}...` : text;
}
