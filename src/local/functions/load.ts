import Module from "node:module";
import type { CoreModule, ProgrammingModel } from "./core.js";
import { FunctionApp } from "./function-app.js";

const coreModuleName = "@azure/functions-core";

/** The library keeps the core module for good, so that module has to find the current app here. */
let loading: FunctionApp | undefined;
let injected = false;

/**
 * Runs `load`, which imports an app or registers functions itself, and returns what it registered.
 * May be called many times in one process, one call at a time.
 */
export async function loadFunctionApp(load: () => unknown): Promise<FunctionApp> {
  if (loading) throw new Error("Another Functions app is still loading.");
  injectCoreModule();
  const app = new FunctionApp();
  loading = app;
  try {
    await load();
  } finally {
    loading = undefined;
  }
  if (app.functions.length === 0) {
    throw new Error(`The app registered no functions. Was it loaded before ${coreModuleName} was provided?`);
  }
  await app.start();
  return app;
}

/** No package of that name exists: Azure's worker provides it in this same way. */
function injectCoreModule(): void {
  if (injected) return;
  injected = true;
  const prototype = Module.prototype as { require: (this: Module, id: string) => unknown };
  const original = prototype.require;
  prototype.require = function (id) {
    return id === coreModuleName ? createCoreModule() : original.call(this, id);
  };
}

/** Each copy of the library gets its own, because it names its programming model only once. */
function createCoreModule(): CoreModule {
  let model: ProgrammingModel | undefined;
  return {
    setProgrammingModel(chosen) {
      model = chosen;
    },
    registerFunction(metadata, callback) {
      if (!model) throw new Error("A function was registered before its programming model.");
      return appBeingLoaded().addFunction(metadata, callback, model);
    },
    registerHook: (name, callback) => appBeingLoaded().addHook(name, callback),
    log(level, _category, message) {
      // These come from the library itself and belong to no app, so no host's log can take them.
      if (level === "warning" || level === "error") process.emitWarning(message);
    },
  };
}

function appBeingLoaded(): FunctionApp {
  if (!loading) throw new Error("Functions and hooks can be registered only while the app is loading.");
  return loading;
}
