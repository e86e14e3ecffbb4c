export { inspect, type InspectOptions } from "./inspect.ts";
export { simulate, type Conditions, type Network, type SimulateOptions } from "./simulate.ts";
