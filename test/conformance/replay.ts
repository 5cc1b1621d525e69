import { Simulator } from "../../src/simulator/index.js";
import { VirtualClock } from "../support/virtual-clock.js";
import { errorOf, inCausalOrder, isPoll, untilGroupDelete } from "./recordings.js";
import { Translation } from "./translation.js";

const origin = "http://127.0.0.1";

/** Longer than any median. */
const patienceSeconds = 600;

/**
 * Sends a recording's requests to a new simulator, and answers with both replies to each one that is not a poll.
 *
 * Azure's operations took other times than the medians, and most recordings have no timestamps. So time passes
 * only as the recording shows that it did: by its timestamps, until an operation that a poll saw finished has
 * finished, and until a request that Azure accepted is no longer refused. `waited` marks the last case.
 */
export async function replay({ exchanges }) {
  const clock = new VirtualClock();
  const start = clock.now();
  const send = clientOf(new Simulator({ clock }));
  const skus = send({
    method: "GET",
    url: "/subscriptions/any/providers/Microsoft.Compute/skus?api-version=2021-07-01",
  });
  const translation = new Translation(exchanges, skus.body.value);

  async function sendUntil(request, isSettled) {
    let reply = send(request);
    let seconds = 0;
    while (!isSettled(reply) && seconds < patienceSeconds) {
      // Short steps at first, so that waiting for one operation does not end another with it.
      const step = seconds < 5 ? 1 : 5;
      seconds += step;
      await clock.advance(step);
      reply = send(request);
    }
    return { reply, waited: seconds > 0 };
  }

  const results = [];
  for (const recorded of inCausalOrder(untilGroupDelete(exchanges))) {
    await clock.advance(Math.max(0, (recorded.at ?? 0) - (clock.now() - start) / 1000));
    if (isPoll(recorded)) {
      const url = translation.pollUrl(recorded);
      if (url && isFinished(recorded.status, recorded.responseBody))
        await sendUntil({ method: "GET", url }, ({ status, body }) => isFinished(status, body));
      continue;
    }
    const { reply, waited } = await sendUntil(
      translation.request(recorded),
      (reply) => !isEarly(reply, recorded),
    );
    translation.learn(recorded, reply);
    results.push({ recorded, simulated: reply, waited });
  }
  return results;
}

/** What must agree, as text such as `201 azure-asyncoperation` or `400 NicInUse`. */
export function verdictsOf({ recorded, simulated }) {
  const verdict = (status, error, headers) =>
    [status, error?.code, ...["azure-asyncoperation", "location"].filter((name) => name in headers)]
      .filter(Boolean)
      .join(" ");
  return {
    azure: verdict(recorded.status, errorOf(recorded), recorded.headers),
    simulator: verdict(simulated.status, simulated.body?.error, simulated.headers),
  };
}

function clientOf(simulator) {
  return ({ method, url, body, headers }) => {
    const reply = simulator.handle({
      method,
      url: url.startsWith("/") ? origin + url : url,
      headers: { authorization: "Bearer recorded", ...headers },
      body,
    });
    return { ...reply, body: reply.body && JSON.parse(reply.body) };
  };
}

function isFinished(status, body) {
  return status !== 202 && status !== 429 && status < 500 && body?.status !== "InProgress";
}

/** Sending such a request again is harmless: a read and a refused write change nothing. */
function isEarly({ status, body }, recorded) {
  if (recorded.status === 404) return body?.properties?.provisioningState === "Deleting";
  return recorded.status < 400 && status >= 400 && status !== 404;
}
