import type { AppFunction } from "./function-app.js";

const supportedBindings = new Set([
  "httpTrigger",
  "http",
  "serviceBusTrigger",
  "timerTrigger",
  "orchestrationTrigger",
  "activityTrigger",
  "durableClient",
]);

export function unsupported(target: AppFunction, feature: string): Error {
  return new Error(`Function "${target.name}" uses ${feature}, which the embedded host does not support.`);
}

export function checkBindings(target: AppFunction): void {
  for (const { type } of Object.values(target.metadata.bindings)) {
    if (!supportedBindings.has(type)) throw unsupported(target, `a binding of type ${type}`);
  }
  if (target.metadata.retryOptions) throw unsupported(target, "a retry policy");
}

/** A text option of the function's trigger, with each `%NAME%` replaced by that app setting. */
export function triggerOption(target: AppFunction, option: string): string | undefined {
  const value = target.trigger[option];
  if (typeof value !== "string") return undefined;
  return value.replace(/%([^%]+)%/g, (_match, name: string) => {
    const setting = process.env[name];
    if (setting === undefined) throw new Error(`Function "${target.name}" needs the setting ${name}.`);
    return setting;
  });
}
