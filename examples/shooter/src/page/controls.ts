import type { Input, Point } from "../shared.ts";

/** How far a thumb moves for full thrust. */
const STICK_PIXELS = 50;

/** Keys and a mouse, or two thumbs: the left one flies, and the right one aims and fires. */
export class Controls {
  isFiring = false;
  readonly #keys = new Set<string>();
  /** Where each finger came down. */
  readonly #touches = new Map<number, Point>();
  #stick = { x: 0, y: 0 };
  #aim = 0;

  constructor(canvas: HTMLCanvasElement) {
    addEventListener("keydown", ({ code }) => this.#keys.add(code));
    addEventListener("keyup", ({ code }) => this.#keys.delete(code));
    addEventListener("blur", () => this.#keys.clear());
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      if (event.pointerType === "mouse") this.isFiring = true;
      else this.#touches.set(event.pointerId, { x: event.x, y: event.y });
      this.#move(event);
    };
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onlostpointercapture = ({ pointerId }) => {
      if (isLeft(this.#touches.get(pointerId))) this.#stick = { x: 0, y: 0 };
      else this.isFiring = false;
      this.#touches.delete(pointerId);
    };
  }

  read(): Input {
    const held = (...codes: string[]): number => Number(codes.some((code) => this.#keys.has(code)));
    const thrust = (share: number): number => Math.round(8 * Math.min(Math.max(share, -1), 1));
    return {
      dx: thrust(held("KeyD", "ArrowRight") - held("KeyA", "ArrowLeft") + this.#stick.x),
      dy: thrust(held("KeyS", "ArrowDown") - held("KeyW", "ArrowUp") + this.#stick.y),
      aim: this.#aim,
    };
  }

  #move({ pointerId, x, y }: PointerEvent): void {
    const start = this.#touches.get(pointerId);
    const from = start ?? { x: innerWidth / 2, y: innerHeight / 2 };
    const [dx, dy] = [x - from.x, y - from.y];
    if (isLeft(start)) this.#stick = { x: dx / STICK_PIXELS, y: dy / STICK_PIXELS };
    else if (Math.hypot(dx, dy) > 8) {
      this.#aim = Math.atan2(dy, dx);
      if (start) this.isFiring = true;
    }
  }
}

function isLeft(touch: Point | undefined): boolean {
  return touch !== undefined && touch.x < innerWidth / 2;
}
