import { Client, init } from "tickwire";
import { simulate } from "tickwire/devtools";
import { Predictor } from "tickwire/netcode";
import { greet } from "./greet.js";

export async function play(url) {
  await init();
  const me = new Predictor({ fields: { x: "discrete" }, state: { x: 40 }, step: ({ x }, dx) => ({ x: x + dx }) });
  me.input(2);
  return greet(new Client({ url, socket: simulate({ latency: 1 }) }), `full at ${me.sample().x}`);
}
