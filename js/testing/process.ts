import { startHost, type Host } from "../server/addon.ts";
import type { Clock } from "../server/clock.ts";
import { Engine } from "../server/engine.ts";
import type { Link } from "../server/link.ts";
import { configOf, type ServerOptions } from "../server/options.ts";
import type { Network } from "./network.ts";
import type { VirtualTime } from "./virtual-time.ts";

/** A cut is noticed at once, so pings would only make an hour take longer. */
const SILENCE = { resumeSilence: 2 ** 31 - 1, idleTimeout: 2 ** 31 - 1 };

/** @internal */
export interface World {
  readonly time: VirtualTime;
  readonly network: Network;
  /** Another on each call. */
  seed(use: string): Buffer;
}

/**
 * One run of a test's server, from its start to its stop or its crash.
 * @internal
 */
export class Process {
  readonly options: ServerOptions;
  readonly host: Host;
  readonly engine: Engine;
  readonly link: Link;
  readonly #killed = Promise.withResolvers<undefined>();
  #isKilled = false;

  /** It takes over the store and the time of `previous`. */
  constructor(options: ServerOptions, world: World, previous: Process | undefined) {
    const config = configOf({ ...options, www: undefined, limits: { ...options.limits, ...SILENCE } });
    const { time, network } = world;
    const unlessKilled = (run: () => void) => (): void => (this.#isKilled ? undefined : run());
    const clock: Clock = {
      now: () => time.now(),
      at: (when, run) => time.at(when, unlessKilled(run)),
      poll: (when, run) => time.poll(when, unlessKilled(run)),
      watch: (work) => time.watch(work),
      expect: (answer) => void time.whenAwaited(Promise.race([answer, this.#killed.promise])).then(),
    };
    this.options = options;
    this.host = startHost((hosts) => hosts.simulate(config, world.seed("codes"), previous?.host));
    this.engine = new Engine(options, {
      host: this.host,
      clock,
      seed: () => world.seed("room"),
      socket: (event) => network.handle(event),
    });
    this.link = this.engine.link;
  }

  /** Nothing of it runs again, but for what a handler was awaiting. */
  kill(): void {
    this.#isKilled = true;
    this.#killed.resolve(undefined);
  }
}
