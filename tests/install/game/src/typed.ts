// Compiled by a user's own tsc, and then run.
import { Client, init, message, TickwireError } from "tickwire";
import { simulate } from "tickwire/devtools";
import { Interpolator } from "tickwire/netcode";
import type { WasmSource } from "tickwire/slim";

const Greeting = message("Greeting", 1, { text: "string" });
const Answer = message("Answer", 2, { from: "u32", text: "string" });

export async function play(url: string): Promise<string> {
  await init();
  const client = new Client({ url, socket: simulate() });
  client.on("warning", () => {});
  await client.connect();
  const { text } = await client.request(Greeting, { text: "typed" }, { reply: Answer });
  client.destroy();
  return text;
}

// Were an entry point's types `any`, these would compile.
export function mistakes(error: TickwireError): unknown[] {
  // @ts-expect-error: there is no such code
  const isKnown = error.code === "NO_SUCH_CODE";
  // @ts-expect-error: a latency is a number
  const network = simulate({ latency: "high" });
  // @ts-expect-error: there is no such kind
  const remotes = new Interpolator({ fields: { x: "cubic" } });
  // @ts-expect-error: it needs a source
  const source: WasmSource = null;
  return [isKnown, network, remotes, source];
}
