// The part of the picture that never changes.
import { ARENA_RADIUS, type Point } from "./movement.ts";

/** Space around the arena for its glow and for names, as a share of its radius. */
export const MARGIN = 0.08;
const GRID_STEP = 35;

/** A circle to fill or stroke. */
export function circle({ x, y }: Point, radius: number): Path2D {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

/** Paints the ground and the rim, with `view` from arena units to the canvas's pixels. */
export function paintFloor(canvas: OffscreenCanvas, view: DOMMatrix): ImageBitmap {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser has no offscreen 2D canvas");
  const radius = ARENA_RADIUS;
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
