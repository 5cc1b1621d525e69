import { readBody } from "../core/bodies.js";
import type { Cloud } from "../core/cloud.js";
import { notFound } from "../core/errors.js";
import { reply, type Call, type SimulatorResponse } from "../core/http.js";
import { render } from "../core/view.js";
import type { RequestLog } from "./request-log.js";

export function isControl(call: Call): boolean {
  return call.path.toLowerCase().startsWith("/_sim/");
}

export function answerControl(cloud: Cloud, log: RequestLog, call: Call): SimulatorResponse {
  switch (`${call.method} ${call.path.toLowerCase()}`) {
    case "GET /_sim/resources": {
      const withOwnUrl = cloud.resources.all().filter((resource) => cloud.typeOf(resource).lifecycle);
      return reply(200, { value: withOwnUrl.map((resource) => render(cloud, resource)) });
    }
    case "GET /_sim/requests":
      return reply(200, { value: log.oldestFirst() });
    case "POST /_sim/faults":
      cloud.faults.add(readBody(call));
      return reply(204);
    case "DELETE /_sim/faults":
      cloud.faults.clear();
      return reply(204);
    default:
      throw notFound("UnknownControlRoute", `The simulator has no route ${call.method} ${call.path}.`);
  }
}
