import { unescape } from "node:querystring";

export interface SimulatorRequest {
  method: string;
  /** Absolute. Poll URLs and page links are built from its origin. */
  url: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body?: string;
}

export interface SimulatorResponse {
  status: number;
  headers: Record<string, string>;
  body?: string;
  /** The time until which a delay holds the reply back. The request itself has taken effect. */
  notBefore?: number;
}

/** A request with its URL taken apart. */
export interface Call extends Omit<SimulatorRequest, "url"> {
  url: URL;
  /** Decoded, with no doubled or trailing slash. */
  path: string;
}

export function toCall(request: SimulatorRequest): Call {
  const url = new URL(request.url);
  const segments = url.pathname.split("/").filter((segment) => segment !== "");
  const path = `/${segments.map((segment) => unescape(segment)).join("/")}`;
  return { ...request, method: request.method.toUpperCase(), url, path };
}

export function pathAndQuery(call: Call): string {
  return call.url.pathname + call.url.search;
}

export function reply(
  status: number,
  body?: object,
  headers: Record<string, string> = {},
): SimulatorResponse {
  if (body === undefined) return { status, headers };
  return {
    status,
    headers: { "content-type": "application/json; charset=utf-8", ...headers },
    body: JSON.stringify(body),
  };
}

export function retryAfterHeader(seconds: number | undefined): Record<string, string> {
  return seconds === undefined ? {} : { "retry-after": String(seconds) };
}
