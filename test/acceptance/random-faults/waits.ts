import { subjectOf } from "../../../src/api/objects.js";

const minutes = 60_000;

/** The limits that the manual gives, with room for the look that finds one passed. A resource group's is the longest. */
const longestSilence = { resources: 60 * minutes, objects: 80 * minutes };

/** By then, two looks are over five minutes apart, give or take the jitter of a back-off. */
const thinnedOutAfter = 70 * minutes;
const mostLooks = 2;

/** Watches, as a user would, for an object that stands still and does not say so, or that goes on polling hard. */
export class Waits {
  /** By subject: its status as far as that shows progress, and since when it has been so. */
  #progress = new Map();
  /** By subject: how often a step has run since the last sample. */
  #looks = new Map();

  watchActivity({ ref, step }) {
    if (step?.action !== "reconcile" && step?.action !== "delete") return;
    this.#looks.set(subjectOf(ref), (this.#looks.get(subjectOf(ref)) ?? 0) + 1);
  }

  /** For every five minutes in which no command is given. Answers with the breaches. */
  sample(objects, now) {
    const own = new Map(
      objects.map((one) => [subjectOf({ kind: one.kind, ...one.metadata }), progressOf(one)]),
    );
    const breaches = objects.flatMap((object) => this.#judge(object, own, now));
    this.#looks.clear();
    return breaches;
  }

  forget() {
    this.#progress.clear();
  }

  #judge({ kind, metadata, status }, own, now) {
    const subject = subjectOf({ kind, ...metadata });
    const { phase, paused, problem, services, message = "" } = status;
    // It is no longer stalled once the object that it waits for goes on.
    const [awaited] = /(?<=^Waiting for )\w+\/\S+/.exec(message) ?? [];
    const progress = [own.get(subject), own.get(awaited)].join();
    const last = this.#progress.get(subject);
    // A step that has gone on to other work says so. To say the same again is no progress.
    const said = last?.progress === progress ? last.said : new Set();
    const doing = services.find(({ state }) => state === "running")?.message;
    const since = last?.progress === progress && (doing === undefined || said.has(doing)) ? last.since : now;
    this.#progress.set(subject, { progress, since, said: said.add(doing) });
    if (phase === "Ready" || phase === "Failed" || paused) return [];

    const stood = `${subject} has been ${phase} for ${(now - since) / minutes} minutes (${message})`;
    const isAtWork = services.some(({ state }) => state === "running");
    if (now - since > longestSilence[isAtWork ? "resources" : "objects"] && !problem?.advice)
      return [`${stood}, and shows no problem`];
    const looks = this.#looks.get(subject) ?? 0;
    return now - since > thinnedOutAfter && looks > mostLooks
      ? [`${stood}, and still looked ${looks} times`]
      : [];
  }
}

function progressOf({ metadata, status }) {
  const { phase, services, resources, readyReplicas, replicas, message } = status;
  const finished = services.filter(({ state }) => state === "done").length;
  // Which objects it waits for is all that shows of an owner's progress.
  const awaited = services.every(({ state }) => state !== "running" && state !== "failed") && message;
  return JSON.stringify([metadata.uid, phase, finished, resources, readyReplicas, replicas, awaited]);
}
