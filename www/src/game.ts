// The game scene's frame loop: input goes to the server, the world goes to the screen.
import type { Client } from "tickwire";
import { Controls } from "./controls.ts";
import { Cmd } from "./protocol.ts";
import { Renderer } from "./renderer.ts";
import type { World } from "./world.ts";

/** Plays until the returned function is called. */
export function startGame(client: Client, world: World, canvas: HTMLCanvasElement): () => void {
  const stopping = new AbortController();
  const renderer = new Renderer(canvas, world);
  // Keys steer at once, since a window that has just been hidden gets no further frame.
  const controls = new Controls(canvas, stopping.signal, steer);
  let sent = { x: 0, y: 0, session: world.session };
  let previous = performance.now();

  function steer() {
    if (!world.own) return;
    const { x, y } = controls.direction(world.own.target, (pixel) => renderer.toArena(pixel));
    // Each login gives a new ball, which has not heard of a key that is still held.
    const { session } = world;
    if (x === sent.x && y === sent.y && session === sent.session) return;
    // Of all the steering during an outage, only the last direction reaches the server.
    if (client.send(Cmd.steer, (w) => w.writeFloat(x).writeFloat(y), { latest: "steer" })) sent = { x, y, session };
  }

  function frame() {
    if (stopping.signal.aborted) return;
    const now = performance.now();
    steer();
    world.glide((now - previous) / 1000);
    renderer.draw(now);
    previous = now;
    requestAnimationFrame(frame);
  }

  requestAnimationFrame(frame);
  return () => stopping.abort();
}
