import { FULL_HP, SHIP_RADIUS, SIGHT, WORLD, type Beam, type Point, type Ship } from "../shared.ts";

const TURN = 2 * Math.PI;
const GRID = 125;
const FLASH_MILLIS = 120;
/** The screen's corners stay inside what the room sends, even at full speed on a slow link. */
const HALF_DIAGONAL = SIGHT - 120;

/** What one frame shows. */
export interface Sight {
  id: number;
  ship: Ship;
  others: ReadonlyMap<number, Ship>;
  sparks: ReadonlyMap<number, Point>;
  beams: ReadonlyMap<number, Beam>;
}

const colorOf = (id: number, light = 66, alpha = 1): string => `hsl(${(id * 47 + 135) % 360} 95% ${light}% / ${alpha})`;

/** Draws the galaxy around the player's ship. */
export class Scene {
  readonly #canvas: HTMLCanvasElement;
  readonly #context: CanvasRenderingContext2D;
  #flash = { aim: 0, length: 0, hit: false, end: 0 };

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d") as CanvasRenderingContext2D;
  }

  /** The player's own shot shows at once, before the room has judged it. */
  flash(aim: number, { target, length }: { target?: number; length: number }, now: number): void {
    this.#flash = { aim, length, hit: target !== undefined, end: now + FLASH_MILLIS };
  }

  draw({ id, ship, others, sparks, beams }: Sight, now: number): void {
    const [canvas, context] = [this.#canvas, this.#context];
    const [width, height] = [Math.round(innerWidth * devicePixelRatio), Math.round(innerHeight * devicePixelRatio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const scale = Math.hypot(width, height) / 2 / HALF_DIAGONAL;
    context.reset();
    context.setTransform(scale, 0, 0, scale, width / 2 - ship.x * scale, height / 2 - ship.y * scale);
    context.lineJoin = context.lineCap = "round";

    this.#drawGrid();
    for (const [key, { x, y }] of sparks) {
      const radius = 4 + Math.sin(now / 300 + key);
      this.#disc(x, y, radius * 2.4, colorOf(key, 60, 0.13));
      this.#disc(x, y, radius, colorOf(key, 72));
    }
    for (const beam of beams.values()) if (beam.owner !== id) this.#drawBeam(beam);
    if (now < this.#flash.end) this.#drawBeam({ ...this.#flash, x: ship.x, y: ship.y, owner: id });
    for (const [key, other] of others) this.#drawShip(other, key, other.name);
    this.#drawShip(ship, id, `${ship.name} · ${ship.score}`);
  }

  #drawGrid(): void {
    const context = this.#context;
    context.beginPath();
    for (let at = GRID; at < WORLD; at += GRID) {
      context.moveTo(at, 0);
      context.lineTo(at, WORLD);
      context.moveTo(0, at);
      context.lineTo(WORLD, at);
    }
    this.#stroke("#6b7dff1f", 1);
    context.beginPath();
    context.rect(0, 0, WORLD, WORLD);
    this.#stroke("#ff5c8a", 4);
  }

  #drawBeam({ x, y, aim, length, owner, hit }: Beam): void {
    const context = this.#context;
    const [endX, endY] = [x + Math.cos(aim) * length, y + Math.sin(aim) * length];
    context.beginPath();
    context.moveTo(x, y);
    context.lineTo(endX, endY);
    this.#stroke(colorOf(owner, 60, 0.3), 9);
    this.#stroke(colorOf(owner, 88), 2.5);
    if (hit) this.#disc(endX, endY, 32, "#ffffff55");
  }

  #drawShip({ x, y, aim, hp }: Ship, id: number, label: string): void {
    const context = this.#context;
    this.#disc(x, y, SHIP_RADIUS + 8, colorOf(id, 55, 0.12));
    context.beginPath();
    context.arc(x, y, SHIP_RADIUS + 8, -TURN / 4, TURN * (hp / FULL_HP - 1 / 4));
    this.#stroke(colorOf(id, 60, 0.75), 2.5);

    context.beginPath();
    for (const [turn, reach] of [
      [0, 1.1],
      [2.45, 1],
      [Math.PI, 0.35],
      [-2.45, 1],
    ] as const) {
      context.lineTo(x + Math.cos(aim + turn) * reach * SHIP_RADIUS, y + Math.sin(aim + turn) * reach * SHIP_RADIUS);
    }
    context.closePath();
    context.fillStyle = colorOf(id, 28);
    context.fill();
    this.#stroke(colorOf(id, 78), 2.5);
    Object.assign(context, { font: "600 14px system-ui", textAlign: "center", fillStyle: "#dfe5ff" });
    context.fillText(label, x, y + SHIP_RADIUS + 28);
  }

  #disc(x: number, y: number, radius: number, color: string): void {
    const context = this.#context;
    context.beginPath();
    context.arc(x, y, radius, 0, TURN);
    context.fillStyle = color;
    context.fill();
  }

  #stroke(strokeStyle: string, lineWidth: number): void {
    Object.assign(this.#context, { strokeStyle, lineWidth }).stroke();
  }
}
