// Draws the world on the canvas.
import { circle, MARGIN, paintFloor } from "./floor.ts";
import { ARENA_RADIUS, BALL_RADIUS, type Point } from "./movement.ts";
import { type Ball, type Gem, GEM_RADIUS, type World } from "./world.ts";

const TRAIL_MS = 320;
/** How long a gem stays faint after the own ball touched it, unless the server says who took it. */
const TOUCH_MS = 1000;
/** A name's height in arena units, and the CSS pixels that it stays within. */
const NAME_SIZE = { units: 30, leastPixels: 9, mostPixels: 13 };
/** A wider name is squeezed, so that it does not cover the arena. */
const NAME_WIDTH_EMS = 11;
const GEM = new Path2D("M0 -1.2 L0.9 0 L0 1.2 L-0.9 0 Z");
const GEM_FACETS = new Path2D("M0 -1.2 V0 H-0.9 Z M0 1.2 V0 H0.9 Z");

/** Fits one world into a canvas of any size and pixel density. */
export class Renderer {
  readonly #canvas: HTMLCanvasElement;
  readonly #pen: CanvasRenderingContext2D;
  readonly #world: World;
  readonly #trails = new WeakMap<Ball, (Point & { time: number })[]>();
  /** The floor never changes, so it is drawn once for each size. */
  #floor: ImageBitmap | undefined;

  constructor(canvas: HTMLCanvasElement, world: World) {
    const pen = canvas.getContext("2d");
    if (!pen) throw new Error("this browser has no 2D canvas");
    this.#canvas = canvas;
    this.#pen = pen;
    this.#world = world;
  }

  /** CSS pixels per arena unit. */
  get #scale(): number {
    const { clientWidth, clientHeight } = this.#canvas;
    return Math.min(clientWidth, clientHeight) / (2 * ARENA_RADIUS * (1 + MARGIN));
  }

  /** The place in the arena under a pixel of the viewport. */
  toArena({ x, y }: Point): Point {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    return { x: (x - left - width / 2) / this.#scale, y: (y - top - height / 2) / this.#scale };
  }

  /** Draws the frame for `time`, in milliseconds. */
  draw(time: number): void {
    const [canvas, pen, scale] = [this.#canvas, this.#pen, this.#scale];
    if (scale === 0) return;
    const width = Math.ceil(canvas.clientWidth * devicePixelRatio);
    const height = Math.ceil(canvas.clientHeight * devicePixelRatio);
    const view = new DOMMatrix().translate(width / 2, height / 2).scale(scale * devicePixelRatio);
    if (this.#floor?.width !== width || this.#floor.height !== height) {
      Object.assign(canvas, { width, height });
      this.#floor?.close();
      this.#floor = paintFloor(new OffscreenCanvas(width, height), view);
    }
    pen.reset();
    pen.drawImage(this.#floor, 0, 0);
    pen.setTransform(view);
    for (const gem of this.#world.gems.values()) this.#drawGem(gem, time);
    const balls = [...this.#world.balls.values()];
    const present = balls.filter((ball) => !ball.isAway);
    for (const ball of balls) if (ball.isAway) this.#drawOutline(ball);
    for (const ball of present) this.#drawTrail(ball, time);
    for (const ball of present) this.#drawBall(ball);
    for (const ball of balls) this.#drawName(ball, scale);
  }

  #drawGem({ x, y, touchedAt }: Gem, time: number): void {
    const pen = this.#pen;
    // Each pulses in its own time, which its place decides.
    const size = GEM_RADIUS * (1 + 0.1 * Math.sin(time / 260 + x));
    pen.save();
    pen.translate(x, y);
    pen.scale(size, size);
    pen.globalAlpha = time - touchedAt < TOUCH_MS ? 0.15 : 1;
    const glow = pen.createRadialGradient(0, 0, 0.3, 0, 0, 2.6);
    glow.addColorStop(0, "#ffd66b55");
    glow.addColorStop(1, "#ffd66b00");
    pen.fillStyle = glow;
    pen.fill(circle({ x: 0, y: 0 }, 2.6));
    pen.fillStyle = "#ffd98a";
    pen.fill(GEM);
    pen.fillStyle = "#fff8e0";
    pen.fill(GEM_FACETS);
    pen.restore();
  }

  #drawTrail(ball: Ball, time: number): void {
    const trail = (this.#trails.get(ball) ?? []).filter((point) => time - point.time < TRAIL_MS);
    this.#trails.set(ball, [...trail, { ...ball.shown, time }]);
    for (const point of trail) {
      const life = 1 - (time - point.time) / TRAIL_MS;
      this.#pen.fillStyle = `hsl(${ball.hue} 90% 62% / ${0.2 * life})`;
      this.#pen.fill(circle(point, BALL_RADIUS * (0.3 + 0.65 * life)));
    }
  }

  #drawOutline({ shown, hue }: Ball): void {
    const pen = this.#pen;
    pen.save();
    pen.strokeStyle = `hsl(${hue} 40% 60%)`;
    pen.lineWidth = 3;
    pen.setLineDash([7, 6.8]);
    pen.stroke(circle(shown, BALL_RADIUS));
    pen.restore();
  }

  #drawBall(ball: Ball): void {
    const pen = this.#pen;
    const { shown, hue } = ball;
    const { x, y } = shown;
    const radius = BALL_RADIUS;

    const glow = pen.createRadialGradient(x, y, radius / 2, x, y, radius * 3);
    glow.addColorStop(0, `hsl(${hue} 90% 62% / 0.35)`);
    glow.addColorStop(1, `hsl(${hue} 90% 62% / 0)`);
    pen.fillStyle = glow;
    pen.fill(circle(shown, radius * 3));

    const body = pen.createRadialGradient(x - radius * 0.35, y - radius * 0.4, 0, x, y, radius * 1.1);
    body.addColorStop(0, `hsl(${hue} 100% 90%)`);
    body.addColorStop(0.5, `hsl(${hue} 90% 62%)`);
    body.addColorStop(1, `hsl(${hue} 75% 42%)`);
    pen.fillStyle = body;
    pen.fill(circle(shown, radius));

    if (ball !== this.#world.own) return;
    pen.strokeStyle = "#fffc";
    pen.lineWidth = 2.5;
    pen.stroke(circle(shown, radius + 6));
  }

  #drawName({ name, isAway, shown }: Ball, scale: number): void {
    const pen = this.#pen;
    const label = isAway ? `${name} (away)` : name;
    const size = Math.max(NAME_SIZE.leastPixels / scale, Math.min(NAME_SIZE.units, NAME_SIZE.mostPixels / scale));
    pen.font = `600 ${size}px system-ui, sans-serif`;
    pen.textAlign = "center";
    pen.lineJoin = "round";
    pen.lineWidth = size / 4;
    pen.strokeStyle = "#090b1ab0";
    pen.fillStyle = isAway ? "#98a1c9" : "#eef1ff";
    const width = Math.min(pen.measureText(label).width, size * NAME_WIDTH_EMS);
    // Near the wall, a name is pushed back into the canvas.
    const leeway = (this.#canvas.clientWidth / scale - width) / 2;
    const x = Math.max(-leeway, Math.min(leeway, shown.x));
    const y = Math.max(size - this.#canvas.clientHeight / scale / 2, shown.y - BALL_RADIUS - 14);
    pen.strokeText(label, x, y, width);
    pen.fillText(label, x, y, width);
  }
}
