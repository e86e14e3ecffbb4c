// Compiles only while the netcode infers its fields, and it and the devtools take a client of any format.
import { Client, message } from "tickwire";
import { inspect, simulate } from "tickwire/devtools";
import { Clock, Interpolator, Predictor } from "tickwire/netcode";

const fields = { x: "linear", turn: "radians" } as const;

const remotes = new Interpolator({ fields });
remotes.sample().get(1)?.turn satisfies number | undefined;
// @ts-expect-error -- a field is missing
remotes.push(1, 0, { x: 0 });
new Interpolator<keyof typeof fields, string>({ fields }).push("ada", 0, { x: 0, turn: 0 });

const me = new Predictor({
  fields,
  state: { x: 0, turn: 0 },
  step: (state, input: { push: number }) => ({ ...state, x: state.x + input.push }),
});
me.input({ push: 1 }) satisfies number | undefined;
// @ts-expect-error -- not the input that step takes
me.input({ pull: 1 });

const network = simulate({ latency: 100 });
const url = "ws://127.0.0.1:0";
const [binary, json] = [new Client({ url, socket: network }), new Client({ url, format: "json", socket: network })];
void [new Clock(binary), new Clock(json)];
inspect(binary, { network, names: { 700: "Move" }, messages: [message("Score", 7, { points: "i32" })] });
inspect(json, { names: { Move: 700 } });
