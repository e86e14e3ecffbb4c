// Draws the world on the canvas.
import type { Ball, Point, World } from "./world.ts";

/** Space around the arena for its glow and for names, as a share of its radius. */
const MARGIN = 0.08;
const GRID_STEP = 35;
const TRAIL_MS = 320;
const NAME_PIXELS = 13;
/** A wider name is squeezed, so that it does not cover the arena. */
const NAME_WIDTH_EMS = 11;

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
    return Math.min(clientWidth, clientHeight) / (2 * this.#world.session.arenaRadius * (1 + MARGIN));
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
      this.#floor = paintFloor(new OffscreenCanvas(width, height), view, this.#world.session.arenaRadius);
    }
    pen.reset();
    pen.drawImage(this.#floor, 0, 0);
    pen.setTransform(view);
    const balls = [...this.#world.balls.values()];
    for (const ball of balls) this.#drawTrail(ball, time);
    for (const ball of balls) this.#drawBall(ball);
    for (const ball of balls) this.#drawName(ball, scale);
  }

  #drawTrail(ball: Ball, time: number): void {
    const trail = (this.#trails.get(ball) ?? []).filter((point) => time - point.time < TRAIL_MS);
    this.#trails.set(ball, [...trail, { ...ball.shown, time }]);
    for (const point of trail) {
      const life = 1 - (time - point.time) / TRAIL_MS;
      this.#pen.fillStyle = `hsl(${ball.hue} 90% 62% / ${0.2 * life})`;
      this.#pen.fill(circle(point, this.#world.session.ballRadius * (0.3 + 0.65 * life)));
    }
  }

  #drawBall(ball: Ball): void {
    const pen = this.#pen;
    const { shown, hue } = ball;
    const { x, y } = shown;
    const radius = this.#world.session.ballRadius;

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

  /** Names keep their size on a small screen, where the arena shrinks. */
  #drawName({ name, shown }: Ball, scale: number): void {
    const pen = this.#pen;
    const size = NAME_PIXELS / scale;
    pen.font = `600 ${size}px system-ui, sans-serif`;
    pen.textAlign = "center";
    pen.lineJoin = "round";
    pen.lineWidth = size / 4;
    pen.strokeStyle = "#090b1ab0";
    pen.fillStyle = "#eef1ff";
    const width = Math.min(pen.measureText(name).width, size * NAME_WIDTH_EMS);
    // Near the wall, a name is pushed back into the canvas.
    const leeway = (this.#canvas.clientWidth / scale - width) / 2;
    const x = Math.max(-leeway, Math.min(leeway, shown.x));
    const y = Math.max(size - this.#canvas.clientHeight / scale / 2, shown.y - this.#world.session.ballRadius - 14);
    pen.strokeText(name, x, y, width);
    pen.fillText(name, x, y, width);
  }
}

function circle({ x, y }: Point, radius: number): Path2D {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

function paintFloor(canvas: OffscreenCanvas, view: DOMMatrix, radius: number): ImageBitmap {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser has no offscreen 2D canvas");
  const centre = { x: 0, y: 0 };
  pen.setTransform(view);

  const ground = pen.createRadialGradient(0, 0, 0, 0, 0, radius);
  ground.addColorStop(0, "#1a2050");
  ground.addColorStop(1, "#0c0f27");
  pen.fillStyle = ground;
  pen.fill(circle(centre, radius));

  pen.fillStyle = "#aab6ff30";
  const edge = Math.floor(radius / GRID_STEP) * GRID_STEP;
  for (let x = -edge; x <= edge; x += GRID_STEP) {
    for (let y = -edge; y <= edge; y += GRID_STEP) {
      if (Math.hypot(x, y) < radius - 10) pen.fill(circle({ x, y }, 1.6));
    }
  }
  pen.strokeStyle = "#aab6ff1a";
  pen.lineWidth = 2;
  for (const share of [0.22, 0.62]) pen.stroke(circle(centre, radius * share));

  const rim = pen.createLinearGradient(-radius, -radius, radius, radius);
  rim.addColorStop(0.15, "#ff6cc4");
  rim.addColorStop(0.5, "#8f7dff");
  rim.addColorStop(0.85, "#4de3e8");
  pen.strokeStyle = rim;
  pen.lineWidth = 4;
  pen.shadowColor = "#8f7dff";
  pen.shadowBlur = radius * MARGIN * view.a * 0.7;
  pen.stroke(circle(centre, radius + 2));
  return canvas.transferToImageBitmap();
}
