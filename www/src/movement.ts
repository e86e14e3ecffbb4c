// How one input moves a ball: the page's copy of crates/server/examples/arena/movement.rs, which explains the numbers.
// tests/vectors/arena-movement.json holds the two equal.

/** A place or a direction, in arena units unless said otherwise. */
export interface Point {
  x: number;
  y: number;
}

/** A ball's place, and its velocity in units a step. */
export interface Motion extends Point {
  vx: number;
  vy: number;
}

export const ARENA_RADIUS = 420;
export const BALL_RADIUS = 22;
/** The time that one input stands for, in milliseconds. */
export const STEP = 1000 / 60;
/** A steering of this length asks for the top speed. */
export const FULL_STEERING = 100;

const TOP_SPEED = 6;
const GRIP = 0.15;
const LEAST_SPEED = 0.02;

/** Not `Math.hypot`, whose rounding differs between engines. */
const length = ({ x, y }: Point): number => Math.sqrt(x * x + y * y);

function limit(vector: Point, longest: number): Point {
  const scale = longest / Math.max(length(vector), longest);
  return { x: vector.x * scale, y: vector.y * scale };
}

/** The ball after one input. */
export function step({ x, y, vx, vy }: Motion, steering: Point): Motion {
  const wish = limit({ x: steering.x / FULL_STEERING, y: steering.y / FULL_STEERING }, 1);
  let velocity = { x: vx + (wish.x * TOP_SPEED - vx) * GRIP, y: vy + (wish.y * TOP_SPEED - vy) * GRIP };
  if (length(velocity) < LEAST_SPEED) velocity = { x: 0, y: 0 };
  const place = limit({ x: x + velocity.x, y: y + velocity.y }, ARENA_RADIUS - BALL_RADIUS);
  return { ...place, vx: velocity.x, vy: velocity.y };
}
