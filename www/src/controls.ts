// Keys and touches, boiled down to one direction.
import { FULL_STEERING, type Point } from "./movement.ts";

/** By key position, so that WASD is in the same place on every layout. */
const KEYS = {
  left: ["ArrowLeft", "KeyA"],
  right: ["ArrowRight", "KeyD"],
  up: ["ArrowUp", "KeyW"],
  down: ["ArrowDown", "KeyS"],
};
const STEERING_KEYS = new Set(Object.values(KEYS).flat());

/** The ball slows down within this distance of the finger, so that it comes to rest under it. */
const BRAKING_DISTANCE = 120;

/** Listens to the player until `signal` aborts. */
export class Controls {
  readonly #held = new Set<string>();
  /** Every finger on the canvas, by its id. The one that came first steers. */
  readonly #pointers = new Map<number, Point>();

  constructor(canvas: HTMLCanvasElement, signal: AbortSignal) {
    const keyDown = (event: KeyboardEvent) => {
      if (!STEERING_KEYS.has(event.code) || event.ctrlKey || event.metaKey || event.altKey) return;
      const isOnSlider = event.target instanceof HTMLInputElement && event.target.type === "range";
      if (isOnSlider && event.code.startsWith("Arrow")) return;
      event.preventDefault();
      this.#held.add(event.code);
    };
    const keyUp = (event: KeyboardEvent) => {
      this.#held.delete(event.code);
    };
    // A key released in another window sends no keyup here.
    const letGo = () => {
      this.#held.clear();
      this.#pointers.clear();
    };
    const press = (event: PointerEvent) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    };
    const drag = (event: PointerEvent) => {
      if (this.#pointers.has(event.pointerId)) this.#pointers.set(event.pointerId, event);
    };
    const lift = (event: PointerEvent) => {
      this.#pointers.delete(event.pointerId);
    };
    addEventListener("keydown", keyDown, { signal });
    addEventListener("keyup", keyUp, { signal });
    addEventListener("blur", letGo, { signal });
    canvas.addEventListener("pointerdown", press, { signal });
    canvas.addEventListener("pointermove", drag, { signal });
    canvas.addEventListener("pointerup", lift, { signal });
    canvas.addEventListener("pointercancel", lift, { signal });
    // Holding a finger still would open the menu.
    canvas.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
  }

  /** Where the player wants a ball at `from` to go. `toArena` converts from the viewport's pixels. */
  steering(from: Point, toArena: (pixel: Point) => Point): Point {
    const [pointer] = this.#pointers.values();
    if (!pointer) {
      const held = (codes: string[]) => (codes.some((code) => this.#held.has(code)) ? FULL_STEERING : 0);
      return { x: held(KEYS.right) - held(KEYS.left), y: held(KEYS.down) - held(KEYS.up) };
    }
    const goal = toArena(pointer);
    const [dx, dy] = [goal.x - from.x, goal.y - from.y];
    const reach = Math.max(Math.hypot(dx, dy), BRAKING_DISTANCE);
    return { x: Math.round((dx / reach) * FULL_STEERING), y: Math.round((dy / reach) * FULL_STEERING) };
  }
}
