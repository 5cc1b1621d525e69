// Installs the locked dependencies, unless they are all there already.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** An optional package is one for some other platform, as a rule. */
function isInstalled([folder, { version, optional }]) {
  if (folder === "" || optional) return true;
  const manifest = `${folder}/package.json`;
  return existsSync(manifest) && readJson(manifest).version === version;
}

if (!Object.entries(readJson("package-lock.json").packages).every(isInstalled)) {
  console.error("Installing dependencies...");
  // The Azure SDKs declare Node 22 and run on 20.20; --loglevel spares the reader npm's warnings of that.
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error", {
    stdio: ["ignore", process.stderr, process.stderr],
  });
}
