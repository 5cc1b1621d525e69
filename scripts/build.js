// Builds dist/: the Functions app, the command line and the client. With --types, the client's types too.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";

const common = { bundle: true, splitting: true, format: "esm", platform: "node", target: "node20" };

/** The app carries its dependencies, so that it deploys without node_modules. */
const app = {
  ...common,
  entryPoints: ["functions/index.ts"],
  outdir: "dist/functions",
  // The Functions worker provides the first. The second is native, and only the embedded host asks for it.
  external: ["@azure/functions-core", "libsql"],
  mainFields: ["module", "main"],
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
};

const cli = {
  ...common,
  entryPoints: ["src/cli/main.ts", "src/cli/demo.ts"],
  outdir: "dist/cli",
  packages: "external",
};

const client = {
  ...common,
  entryPoints: ["src/client/index.ts"],
  outdir: "dist/client",
  packages: "external",
};

for (const target of [app, cli, client]) {
  rmSync(target.outdir, { recursive: true, force: true });
}
await Promise.all([app, cli, client].map((target) => build(target)));

if (process.argv.includes("--types")) {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const options =
    "--declaration --emitDeclarationOnly --strict --skipLibCheck --module nodenext --types node";
  const paths = "--rootDir src --outDir dist/types src/client/index.ts";
  rmSync("dist/types", { recursive: true, force: true });
  execFileSync(process.execPath, [tsc, ...options.split(" "), ...paths.split(" ")], { stdio: "inherit" });
}
