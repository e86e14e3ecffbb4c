import type { Network } from "tickwire/devtools";
import type { Room } from "tickwire/rooms";
import type { Shooter } from "../shared.ts";

const byId = (id: string): HTMLInputElement => document.getElementById(id) as HTMLInputElement;

/** All that is not on the canvas: the first screen, the leaderboard, and the network's panel. */
export class Hud {
  #shots = { all: 0, hits: 0 };
  #sample = { time: 0, received: 0, sent: 0 };
  #leaders: unknown;

  constructor(network: Network, play: (name: string) => Promise<void>) {
    byId("door").onsubmit = (event) => {
      event.preventDefault();
      this.start();
      this.watch(play(byId("name").value));
    };
    byId("latency").oninput = () => {
      const trip = byId("latency").valueAsNumber;
      network.set({ latency: trip / 2, jitter: trip / 8 });
      byId("trip").value = `${trip} ms`;
    };
    // So that the arrows fly the ship again.
    byId("latency").onpointerup = () => byId("latency").blur();
    byId("rewind").onchange = () => (this.#shots = { all: 0, hits: 0 });
  }

  start(): void {
    document.body.className = "playing";
    this.#sample = { time: performance.now(), received: 0, sent: 0 };
  }

  /** Shows the first screen again when a game has ended. */
  watch(game: Promise<void>): void {
    const end = (problem: string): void =>
      void ([document.body.className, byId("problem").textContent] = ["", problem]);
    game.then(
      () => end(""),
      (error: unknown) => end((error as Error).message),
    );
  }

  get rewinds(): boolean {
    return byId("rewind").checked;
  }

  count(isHit: boolean): void {
    this.#shots.hits += Number(isHit);
    byId("hits").textContent = `${this.#shots.hits} of ${++this.#shots.all} shots hit`;
  }

  show({ client, state, playerId }: Room<typeof Shooter>, time: number): void {
    const last = this.#sample;
    if (time >= last.time + 1000) {
      const { received, sent } = client.stats;
      const rate = (bytes: number): string => `${(bytes / (time - last.time)).toFixed(1)} kB/s`;
      const traffic = `↓ ${rate(received.bytes - last.received)}  ↑ ${rate(sent.bytes - last.sent)}`;
      byId("traffic").textContent = client.state === "open" ? traffic : "Reconnecting…";
      this.#sample = { time, received: received.bytes, sent: sent.bytes };
    }
    if (state.leaders === this.#leaders) return;
    this.#leaders = state.leaders;
    const rows = state.leaders.map(({ id, name, score }) => {
      const row = Object.assign(document.createElement("li"), { className: id === playerId ? "me" : "" });
      row.append(
        ...[name, `${score}`].map((textContent) => Object.assign(document.createElement("span"), { textContent })),
      );
      return row;
    });
    byId("board").replaceChildren(...rows);
  }
}
