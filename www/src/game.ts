// The game scene's frame loop: input goes to the server, the world goes to the screen.
import type { Client } from "tickwire";
import { Controls } from "./controls.ts";
import { Renderer } from "./renderer.ts";
import type { Switches, World } from "./world.ts";

/** Plays until the returned function is called. */
export function startGame(client: Client, world: World, canvas: HTMLCanvasElement, switches: Switches): () => void {
  const stopping = new AbortController();
  const renderer = new Renderer(canvas, world);
  const controls = new Controls(canvas, stopping.signal);
  let previous = performance.now();

  function frame() {
    if (stopping.signal.aborted) return;
    const now = performance.now();
    const { pilot } = world;
    // Inputs made during an outage would arrive as one burst, most of which the server would skip.
    if (pilot && client.state === "open") {
      const steering = controls.steering(pilot.destination, (pixel) => renderer.toArena(pixel));
      pilot.steer(client, steering, now - previous, now);
    }
    world.arrange(now, switches);
    renderer.draw(now);
    previous = now;
    requestAnimationFrame(frame);
  }

  requestAnimationFrame(frame);
  return () => stopping.abort();
}
