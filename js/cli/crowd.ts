import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../client/client.ts";
import { fail, TickwireError } from "../codec/error.ts";
import { Tally } from "./tally.ts";

const JOIN_MILLIS = 30_000;
const PING_MILLIS = 1000;

/** A joined room, or a client. */
interface Player {
  client?: Client;
  request(...args: unknown[]): Promise<unknown>;
  on(event: string, listener: (info: { error?: unknown }) => void): unknown;
  leave?(): Promise<void>;
}

export type Bot = (context: { url: string; index: number; signal: AbortSignal }) => Promise<Player | undefined>;

/** The bots of a load test. */
export class Crowd {
  readonly tally = new Tally();
  readonly #stopping = new AbortController();
  readonly #players: Player[] = [];
  /** So that one which the bot does not catch counts once. */
  readonly #seen = new WeakSet();

  constructor() {
    setMaxListeners(0, this.signal);
    for (const event of ["uncaughtException", "unhandledRejection"]) process.on(event, (thrown) => this.#count(thrown));
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  /** Whoever is still reconnecting has not played to the end. */
  countStranded(): void {
    const stranded = this.tally.clients.filter(({ state }) => state !== "open" && state !== "closed");
    stranded.forEach(() => this.tally.addError(new TickwireError("CONNECTION_LOST", "not back when the run ended")));
  }

  stop(): void {
    this.#stopping.abort();
  }

  async add(bot: Bot, url: string, index: number): Promise<void> {
    const [start, { signal }, joining] = [performance.now(), this, new AbortController()];
    const overdue = sleep(JOIN_MILLIS, undefined, { signal: AbortSignal.any([signal, joining.signal]) });
    try {
      const player = await Promise.race([bot({ url, index, signal }), overdue]);
      if (!player?.on) fail("BAD_ARGUMENT", `a bot must resolve to its room or its client, within ${JOIN_MILLIS} ms`);
      this.tally.joins.push(performance.now() - start);
      this.#watch(player);
    } catch (thrown) {
      this.#count(thrown);
    } finally {
      joining.abort();
    }
  }

  async leave(): Promise<void> {
    this.stop();
    await Promise.all(this.#players.map(async (player) => (player.leave ? player.leave() : clientOf(player).close())));
  }

  #watch(player: Player): void {
    const [{ tally }, client, request] = [this, clientOf(player), player.request.bind(player)];
    this.#players.push(player);
    tally.clients.push(client);
    player.on("close", ({ error }) => error && this.#count(error));
    let outage: Tally["outages"][number] | undefined;
    player.on("reconnecting", () => outage ?? tally.outages.push((outage = { start: performance.now() })));
    player.on("open", () => {
      if (outage) outage.end = performance.now();
      outage = undefined;
    });
    client.on("pong", ({ sentAt, receivedAt }) => tally.pings.push(receivedAt - sentAt));
    setInterval(() => client.ping(), PING_MILLIS);
    player.request = (...args) => {
      const [start, reply] = [performance.now(), request(...args)];
      const answered = (): number => tally.requests.push(performance.now() - start);
      reply.then(answered, (error: unknown) => {
        if ((error as TickwireError).serverCode === undefined) return this.#count(error);
        this.#seen.add(error as object);
        answered();
        tally.refusals++;
      });
      return reply;
    };
  }

  #count(thrown: unknown): void {
    if (this.signal.aborted || this.#seen.has(thrown as object)) return;
    this.#seen.add(Object(thrown) as object);
    this.tally.addError(thrown);
  }
}

function clientOf(player: Player): Client {
  return player.client ?? (player as unknown as Client);
}
