// What the server has told us about the arena, and the receiver that keeps it current.
import { Receiver } from "tickwire";
import { Interpolator } from "tickwire/netcode";
import { BALL_RADIUS, type Point } from "./movement.ts";
import { Pilot } from "./pilot.ts";
import {
  Appeared,
  Confirmed,
  GemAppeared,
  GemTaken,
  Presence,
  RoundBegan,
  RoundEnded,
  Snapshot,
  Vanished,
} from "./protocol.ts";

/** A player or a bot. */
export interface Ball {
  name: string;
  hue: number;
  isBot: boolean;
  /** Its player has lost their link, and the server is keeping their place. */
  isAway: boolean;
  score: number;
  /** Where the latest snapshot put it. */
  latest: Point;
  /** Where it is drawn. */
  shown: Point;
}

/** A thing to collect. */
export interface Gem extends Point {
  /** When the own ball was last drawn on it. It fades then, though the server has yet to say whose it is. */
  touchedAt: number;
  /** The server's time at which another ball took it. It stays until that moment is drawn. */
  takenAt: number;
}

/** How a round ended: several winners are a tie, and there is none if nobody scored. */
export interface RoundResult {
  winners: string[];
  score: number;
}

/** What the page around the arena must hear of. */
export interface WorldListeners {
  scoresChanged: () => void;
  roundEnded: (result: RoundResult) => void;
}

/** Which of the two techniques are on. */
export interface Switches {
  prediction: boolean;
  interpolation: boolean;
}

export const GEM_RADIUS = 12;

/** No ball is drawn further in the past than this, in milliseconds. */
const MAX_DELAY = 500;

/** The game as this page knows it. Its receiver holds every command of the game scene. */
export class World {
  readonly balls = new Map<number, Ball>();
  readonly gems = new Map<number, Gem>();
  readonly receiver: Receiver;
  round: ReturnType<typeof RoundBegan.read> | undefined;
  /** Exists once the own ball has appeared. */
  pilot: Pilot | undefined;
  #ownId = 0;
  /** A ball whose snapshots are late waits for them: a guess that overshot would have to step back. */
  readonly #past = new Interpolator({ fields: { x: "linear", y: "linear" }, maxDelay: MAX_DELAY, maxExtrapolation: 0 });

  constructor({ scoresChanged, roundEnded }: WorldListeners) {
    this.receiver = new Receiver("world")
      .handle(Appeared, ({ id, x, y, ...looks }) => {
        this.balls.set(id, { ...looks, isBot: id < 0, isAway: false, latest: { x, y }, shown: { x, y } });
        if (id === this.#ownId) this.pilot = new Pilot({ x, y });
        scoresChanged();
      })
      .handle(Vanished, ({ id }) => {
        this.balls.delete(id);
        this.#past.remove(id);
        scoresChanged();
      })
      .handle(Presence, ({ id, isAway }) => {
        const ball = this.balls.get(id);
        if (ball) ball.isAway = isAway;
        scoresChanged();
      })
      .handle(Snapshot, (snapshot) => this.#record(snapshot))
      .handle(Confirmed, ({ number, ...motion }) => this.pilot?.confirm(number, motion))
      .handle(GemAppeared, ({ gem, x, y }) => this.gems.set(gem, { x, y, touchedAt: -Infinity, takenAt: Infinity }))
      .handle(GemTaken, (news) => {
        this.#award(news);
        scoresChanged();
      })
      .handle(RoundBegan, (round) => (this.round = round))
      .handle(RoundEnded, ({ score, winners }) => {
        for (const ball of this.balls.values()) ball.score = 0;
        roundEnded({ score, winners: winners.flatMap((id) => this.balls.get(id)?.name ?? []) });
        scoresChanged();
      });
  }

  /** Starts afresh after a login. Nobody will say that the last session's balls have gone, and their ids may be reused. */
  begin(ownId: number): void {
    this.#ownId = ownId;
    this.pilot = this.round = undefined;
    this.balls.clear();
    this.gems.clear();
    this.#past.clear();
  }

  /** This player's ball, once it has appeared. */
  get own(): Ball | undefined {
    return this.balls.get(this.#ownId);
  }

  /** Decides where everything is drawn in the frame at `now`. */
  arrange(now: number, { prediction, interpolation }: Switches): void {
    const past = this.#past.sample(now);
    for (const [id, ball] of this.balls) ball.shown = (interpolation ? past.get(id) : undefined) ?? ball.latest;
    this.#removeGemsTakenBefore(interpolation ? (this.#past.renderTime ?? -Infinity) : Infinity);

    const { own, pilot } = this;
    if (!prediction || !own || !pilot) return;
    own.shown = pilot.sample(now);
    for (const gem of this.gems.values()) {
      if (Math.hypot(gem.x - own.shown.x, gem.y - own.shown.y) < BALL_RADIUS + GEM_RADIUS) gem.touchedAt = now;
    }
  }

  #record({ time, balls }: ReturnType<typeof Snapshot.read>): void {
    for (const { id, ...place } of balls) {
      const ball = this.balls.get(id);
      if (ball) ball.latest = place;
      this.#past.push(id, time, place);
    }
    // A hidden tab draws no frames, and would otherwise keep them all.
    this.#removeGemsTakenBefore(time - MAX_DELAY);
  }

  #award({ time, gem, by, score }: ReturnType<typeof GemTaken.read>): void {
    const [taker, taken] = [this.balls.get(by), this.gems.get(gem)];
    if (taker) taker.score = score;
    if (taken) taken.takenAt = time;
    if (by === this.#ownId) this.gems.delete(gem);
  }

  #removeGemsTakenBefore(time: number): void {
    for (const [id, { takenAt }] of this.gems) if (takenAt < time) this.gems.delete(id);
  }
}
