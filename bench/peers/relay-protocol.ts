import { protocol } from "tickwire/protocol";

const update = { from: "u32", number: "u32", time: "f64" } as const;

/** The relay's load as a game would declare it, and a request. */
export const Relay = protocol("relay", {
  toRoom: { update, add: { a: "u32", b: "u32" } },
  replies: { add: { sum: "u32" } },
  toPlayer: { update },
});
