import type { HttpRequest, HttpResponseInit } from "@azure/functions";
import { ArmClients } from "../azure/arm/arm.js";
import { Claims } from "../engine/claims.js";
import type { Engine, Log } from "../engine/engine.js";
import { Installation } from "../engine/installation.js";
import { Links } from "../engine/links.js";
import { Loops, type Durable } from "../engine/loops.js";
import {
  crashActivity,
  orchestratorName,
  planActivity,
  reconcile,
  signalActivity,
  type Crash,
  type LoopKey,
  type StepCall,
} from "../engine/orchestrator.js";
import { planTurn } from "../engine/plan.js";
import { Records } from "../engine/records.js";
import { recordCrash, runStep } from "../engine/run-step.js";
import { activityName } from "../engine/steps.js";
import { sweep } from "../engine/sweep.js";
import { Vault } from "../engine/vault.js";
import type { Intake } from "../intake/commands.js";
import { HandledEvents } from "../intake/handled-events.js";
import { problem, refusalOf } from "../intake/http.js";
import { handleMessage, type QueueMessage } from "../intake/queue.js";
import { routes, type Route } from "../intake/routes.js";
import { cloudEventContentType, rejectedQueue, statusTopic, type StatusEvent } from "../protocol/events.js";
import { createKinds } from "./kinds.js";
import type { Ports } from "./ports.js";
import type { Settings } from "./settings.js";

export type { Durable, QueueMessage };

/** What the host gives each invocation. */
export interface Invocation {
  durable: Durable;
  log: Log & { error(error: unknown): void };
}

/** The handlers of all Millwright's functions. */
export interface App {
  orchestrator: { name: string; handler: typeof reconcile };
  activities: { name: string; run(input: unknown, invocation: Invocation): Promise<unknown> }[];
  routes: (Omit<Route, "handle"> & {
    handle(request: HttpRequest, invocation: Invocation): Promise<HttpResponseInit>;
  })[];
  handleMessage(message: QueueMessage, invocation: Invocation): Promise<void>;
  sweep(invocation: Invocation): Promise<void>;
}

export function createApp({ secretKey, speed }: Pick<Settings, "secretKey" | "speed">, ports: Ports): App {
  const { clock, store, send } = ports;
  const kinds = createKinds({
    clients: new ArmClients(ports.azure, clock),
    claims: new Claims(store),
    installation: new Installation(store),
  });
  const schemas = kinds.map(({ schema }) => schema);
  const records = new Records(store, clock);
  const links = new Links(store, records);
  const vault = new Vault(store, clock, secretKey);
  const handledEvents = new HandledEvents(store, clock);

  const publish = (event: StatusEvent): Promise<void> =>
    send(statusTopic, {
      body: Buffer.from(JSON.stringify(event)),
      messageId: event.id,
      contentType: cloudEventContentType,
      subject: event.subject,
      // For a subscription's filter, which cannot see into the body.
      applicationProperties: { type: event.type },
    });
  const reject = ({ body, envelope }: QueueMessage, reason: string): Promise<void> =>
    send(rejectedQueue, {
      ...envelope,
      body,
      applicationProperties: { ...envelope?.applicationProperties, reason },
    });

  const engineFor = ({ durable, log }: Invocation): Engine => {
    return { kinds, records, links, vault, clock, speed, publish, log, loops: new Loops(durable) };
  };
  const intakeFor = (invocation: Invocation): Intake => ({
    engine: engineFor(invocation),
    schemas,
    handledEvents,
  });

  const serviceActivities: App["activities"] = kinds.flatMap((kind) =>
    kind.services.map((service) => ({
      name: activityName(kind, service),
      run: (call, invocation) => runStep(engineFor(invocation), service, call as StepCall),
    })),
  );

  return {
    orchestrator: { name: orchestratorName, handler: reconcile },
    activities: [
      { name: planActivity, run: (key, invocation) => planTurn(engineFor(invocation), key as LoopKey) },
      { name: crashActivity, run: (crash, invocation) => recordCrash(engineFor(invocation), crash as Crash) },
      // It has only to appear in the history; the orchestrator says why.
      { name: signalActivity, run: () => Promise.resolve({}) },
      ...serviceActivities,
    ],
    routes: routes.map((route) => ({
      ...route,
      handle: (request, invocation) =>
        route
          .handle(intakeFor(invocation), request)
          .catch((error: unknown) => refusalOf(error) ?? fault(error, invocation)),
    })),
    handleMessage: (message, invocation) => handleMessage(intakeFor(invocation), message, reject),
    async sweep(invocation) {
      await handledEvents.forgetExpired();
      await sweep(engineFor(invocation));
    },
  };
}

function fault(error: unknown, { log }: Invocation): HttpResponseInit {
  log.error(error);
  return problem(500, "The request may have been carried out in part. Sending it again completes it.");
}
