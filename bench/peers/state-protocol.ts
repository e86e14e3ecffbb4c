import { angle, fixed, map, protocol } from "tickwire/protocol";
import { STEP } from "./world.ts";

/** The lab asks for each tick, and knows by `tick` when it has arrived. */
export const Things = protocol("things", {
  join: { index: "u32" },
  toRoom: { step: {} },
  state: {
    tick: "u8",
    things: map("u32", { x: fixed(STEP), y: fixed(STEP), heading: angle(8), hp: "u8", score: "u32", name: "string" }),
  },
});
