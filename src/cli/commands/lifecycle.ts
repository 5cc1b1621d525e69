import { Option, type Command } from "commander";
import { ApiError } from "../../client/api.js";
import { goals, type Goal } from "../../client/wait.js";
import { objectCommands, type ObjectCommand } from "../../protocol/events.js";
import { subjectOf } from "../../protocol/objects.js";
import { connect, withConnection, type ConnectionOptions } from "../connection.js";
import { timeoutOption } from "../options.js";
import { waitWithProgress } from "../progress.js";
import { selectedRefs, selectionOf, withSelection, type SelectionOptions } from "../selection.js";
import { OperationError, print, tell } from "../terminal.js";

interface LifecycleOptions extends SelectionOptions, ConnectionOptions {
  wait?: boolean;
  timeout: number;
}

const commands: Record<ObjectCommand, { description: string; goal: Goal }> = {
  delete: { description: "delete objects, and all that they own", goal: "deleted" },
  pause: { description: "stop all cloud writes for objects, deletes included", goal: "paused" },
  resume: { description: "go on from the last checkpoint", goal: "ready" },
  refresh: {
    description: "read the resources again, put right what differs, and retry a failure",
    goal: "ready",
  },
};

export function addLifecycleCommands(program: Command): void {
  const lifecycle = (name: string): Command =>
    withConnection(withSelection(program.command(name))).addOption(timeoutOption());

  lifecycle("wait")
    .description("wait until objects are ready, deleted or paused")
    .addOption(new Option("--for <goal>", "what to wait for").choices(goals).default("ready"))
    .action(wait);

  for (const command of objectCommands) {
    lifecycle(command)
      .description(commands[command].description)
      .option("--wait", `show progress until they are ${commands[command].goal}`)
      .action((kind: string | undefined, names: string[], options: LifecycleOptions) =>
        send(command, kind, names, options),
      );
  }

  withConnection(withSelection(program.command("forget")))
    .description("drop objects whose delete is blocked, and list what may remain in the cloud")
    .action(forget);
}

async function forget(
  kind: string | undefined,
  names: string[],
  options: SelectionOptions & ConnectionOptions,
): Promise<void> {
  const selection = selectionOf(kind, names, options);
  const client = connect(options);
  const refs = await selectedRefs(client, selection);
  if (refs.length === 0) tell("No object matches.");

  // One that is refused must not keep the others from being forgotten, nor their lists from being printed.
  const forgotten = new Set<string>();
  const refusals = [];
  for (const ref of refs) {
    if (forgotten.has(subjectOf(ref))) continue;
    try {
      for (const { mayRemain, ...object } of await client.forget(ref)) {
        forgotten.add(subjectOf(object));
        print(`${subjectOf(object)} is forgotten${mayRemain.length > 0 ? ". These may remain:" : ""}`);
        for (const id of mayRemain) print(`  ${id}`);
      }
    } catch (error) {
      if (!(error instanceof ApiError && (error.status === 404 || error.status === 409))) throw error;
      refusals.push(error.message);
    }
  }
  if (refusals.length > 0) throw new OperationError(refusals.join("\n"));
}

async function wait(
  kind: string | undefined,
  names: string[],
  options: LifecycleOptions & { for: Goal },
): Promise<void> {
  const selection = selectionOf(kind, names, options);
  const client = connect(options);
  const refs = await selectedRefs(client, selection);
  if (refs.length === 0 && options.for !== "deleted") throw new OperationError("No object matches.");
  await waitWithProgress(client, refs, options.for, options.timeout);
  for (const ref of refs) print(`${subjectOf(ref)} is ${options.for}`);
}

async function send(
  command: ObjectCommand,
  kind: string | undefined,
  names: string[],
  options: LifecycleOptions,
): Promise<void> {
  const selection = selectionOf(kind, names, options);
  const client = connect(options);
  const refs = await selectedRefs(client, selection);
  if (refs.length === 0) tell("No object matches.");

  // One object that is missing must not keep the command from the others.
  const accepted = [];
  const missing = [];
  for (const ref of refs) {
    try {
      await client.command(command, ref);
      accepted.push(ref);
      print(`${subjectOf(ref)}: ${command} requested`);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      // Deleting an owner from the same files may have taken it already.
      if (command === "delete" && options.filename) print(`${subjectOf(ref)} is gone already`);
      else missing.push(error.message);
    }
  }
  if (options.wait) await waitWithProgress(client, accepted, commands[command].goal, options.timeout);
  if (missing.length > 0) throw new OperationError(missing.join("\n"));
}
