// Installs the locked dependencies, unless those in node_modules came from this very lockfile.
import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const marker = "node_modules/.millwright-lockfile";
const lockfile = createHash("sha256").update(readFileSync("package-lock.json")).digest("hex");

if (!existsSync(marker) || readFileSync(marker, "utf8") !== lockfile) {
  console.error("Installing dependencies...");
  // The Azure SDKs declare Node 22 and run on 20.20; --loglevel spares the reader npm's warnings of that.
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error", {
    stdio: ["ignore", process.stderr, process.stderr],
  });
  writeFileSync(marker, lockfile);
}
