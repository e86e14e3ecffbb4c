import { Client, init } from "tickwire/slim";
import { greet } from "./greet.js";

export async function play(url) {
  await init();
  return greet(new Client({ url }), "slim");
}
