import { hiddenValue } from "../protocol/objects.js";

/** Hiding anything shorter would garble ordinary words, and give the value away by doing so. */
const shortestSecret = 6;

/** Hides secrets that a cloud has echoed in a message: whole or a line at a time, plain or in base64. */
export function scrub(message: string, secrets: readonly string[]): string {
  const forms = secrets.flatMap((secret) => {
    const decoded = Buffer.from(secret, "base64");
    const plain = decoded.toString("base64") === secret ? [secret, decoded.toString()] : [secret];
    const lines = plain.flatMap((text) => text.split("\n").map((line) => line.trim()));
    const escaped = [...plain, ...lines].map((text) => JSON.stringify(text).slice(1, -1));
    return [...plain, ...lines, ...escaped, Buffer.from(secret).toString("base64")];
  });
  return forms
    .filter((form) => form.length >= shortestSecret)
    .sort((a, b) => b.length - a.length)
    .reduce((text, form) => text.replaceAll(form, hiddenValue), message);
}
