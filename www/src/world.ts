// What the server has told us about the arena, and the receiver that keeps it current.
import { Receiver, type Reader } from "tickwire";
import { Cmd } from "./protocol.ts";

/** A place or a direction, in arena units unless said otherwise. */
export interface Point {
  x: number;
  y: number;
}

/** A player. */
export interface Ball {
  name: string;
  hue: number;
  /** Where the server last put it. */
  target: Point;
  /** Where it is drawn, which glides towards the target. */
  shown: Point;
}

/** What logging in reveals. */
export interface Session {
  ownId: number;
  arenaRadius: number;
  ballRadius: number;
}

/** How fast a drawn ball closes in on its target, per second. */
const GLIDE = 22;

const readPoint = (r: Reader): Point => ({ x: r.readFloat(), y: r.readFloat() });

/** The balls in the arena. Its receiver holds every command of the game scene. */
export class World {
  session: Session = { ownId: 0, arenaRadius: 0, ballRadius: 0 };
  readonly balls = new Map<number, Ball>();
  readonly receiver: Receiver;

  constructor(onPlayersChanged: () => void) {
    this.receiver = new Receiver("world")
      .handle(Cmd.appeared, (r) => {
        const id = r.readInt();
        const target = readPoint(r);
        this.balls.set(id, { target, shown: { ...target }, hue: r.readUnsignedShort(), name: r.readUTF() });
        onPlayersChanged();
      })
      .handle(Cmd.moved, (r) => {
        const ball = this.balls.get(r.readInt());
        if (ball) ball.target = readPoint(r);
      })
      .handle(Cmd.vanished, (r) => {
        this.balls.delete(r.readInt());
        onPlayersChanged();
      });
  }

  /** Starts afresh after a login. Nobody will say that the last session's balls have gone, and their ids may be reused. */
  begin(session: Session): void {
    this.session = session;
    this.balls.clear();
  }

  /** This player's ball, once it has appeared. */
  get own(): Ball | undefined {
    return this.balls.get(this.session.ownId);
  }

  /** Smooths the server's 30 steps a second into the screen's frame rate. */
  glide(seconds: number): void {
    const share = 1 - Math.exp(-GLIDE * seconds);
    for (const { shown, target } of this.balls.values()) {
      shown.x += (target.x - shown.x) * share;
      shown.y += (target.y - shown.y) * share;
    }
  }
}
