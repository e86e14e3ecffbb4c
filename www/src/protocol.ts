// The arena's messages. crates/server/examples/arena/protocol.rs explains them.
import { array, message } from "tickwire";

/** In code points, once trimmed. */
export const MAX_NAME_CHARS = 24;

const place = { x: "f32", y: "f32" } as const;

export const Hello = message("Hello", 510, {});
export const Ready = message("Ready", 511, {});
export const LogIn = message("LogIn", 1201, { name: "string", live: "bool", key: "u64" });
export const LoginRefused = message("LoginRefused", 1202, { reason: "string" });
export const LoggedIn = message("LoggedIn", 1203, { id: "i32" });

export const Snapshot = message("Snapshot", 700, { time: "f64", balls: array({ id: "i32", ...place }) });
export const Input = message("Input", 701, { number: "u32", x: "i8", y: "i8" });
export const Appeared = message("Appeared", 702, { id: "i32", ...place, hue: "u16", name: "string", score: "u16" });
export const Vanished = message("Vanished", 703, { id: "i32" });
export const Confirmed = message("Confirmed", 704, { number: "u32", x: "f64", y: "f64", vx: "f64", vy: "f64" });
export const GemAppeared = message("GemAppeared", 705, { gem: "u32", ...place });
export const GemTaken = message("GemTaken", 706, { time: "f64", gem: "u32", by: "i32", score: "u16" });
export const RoundBegan = message("RoundBegan", 707, { endsAt: "f64" });
export const RoundEnded = message("RoundEnded", 708, { score: "u16", winners: array("i32") });
export const Presence = message("Presence", 709, { id: "i32", isAway: "bool" });
