export { simulate, type Conditions, type Network, type SimulateOptions } from "./simulate.ts";
