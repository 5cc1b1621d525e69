export type { SimulatorRequest, SimulatorResponse } from "./core/http.js";
export { serveSimulator } from "./server.js";
export { Simulator } from "./simulator.js";
