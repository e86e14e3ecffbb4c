export { Clock, type ClockSample, type ClockSource } from "./clock.ts";
export type { FieldKind, State } from "./fields.ts";
export { Interpolator, type InterpolatorOptions } from "./interpolator.ts";
export { Predictor, type PredictorOptions } from "./predictor.ts";
/** @internal */
export { wasm } from "./wasm.ts";
