import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A file of the package, wherever that is installed. This module is two folders deep, built or not. */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export function packageJson(): { version: string; main: string } {
  return readPackageJson("package.json") as { version: string; main: string };
}

export function readPackageJson(path: string): unknown {
  return JSON.parse(readFileSync(packagePath(path), "utf8"));
}
