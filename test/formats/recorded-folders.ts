import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { scratchFolder } from "../support/processes.js";

/** A copy of the data folder that was recorded in that format. */
export function recordedFolder(format) {
  const folder = scratchFolder();
  const packed = readFileSync(join(import.meta.dirname, `folders/format-${format}.json.br`));
  for (const [name, content] of Object.entries(JSON.parse(brotliDecompressSync(packed).toString()))) {
    writeFileSync(join(folder, name), content, "latin1");
  }
  return folder;
}
