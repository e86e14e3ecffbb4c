// All of the page's networking.
import { simulate } from "tickwire/devtools";
import { Lobby, type Room } from "tickwire/rooms";
import { hitscan, RELOAD_MILLIS, Shooter, step } from "../shared.ts";
import { Controls } from "./controls.ts";
import { Hud } from "./hud.ts";
import { Scene } from "./scene.ts";

const network = simulate();
const lobby = new Lobby(Shooter, { socket: network });
const canvas = document.querySelector("canvas") as HTMLCanvasElement;
const [scene, controls] = [new Scene(canvas), new Controls(canvas)];
const hud = new Hud(network, async (name) => play(await lobby.match({ name })));
// After a reload, the ship is still there.
hud.watch(lobby.rejoin().then((room) => room && play(room)));

/** Resolves when the room has closed. */
async function play(room: Room<typeof Shooter>): Promise<void> {
  hud.start();
  const me = room.predict("ships", room.playerId, { step, read: () => controls.read() });
  const [ships, sparks, beams] = [room.interpolate("ships"), room.interpolate("sparks"), room.interpolate("beams")];
  let loadedAt = 0;

  function frame(now: number): void {
    if (room.client.state === "closed") return;
    requestAnimationFrame(frame);
    const [ship, others] = [me.sample(), ships.sample()];
    if (!ship) return;
    if (controls.isFiring && now >= loadedAt) {
      const { aim } = controls.read();
      loadedAt = now + RELOAD_MILLIS;
      scene.flash(aim, hitscan(others, room.playerId, ship, aim), now);
      room.request("shoot", { aim, rewind: hud.rewinds }).then(({ hit }) => hud.count(hit), console.debug);
    }
    scene.draw({ id: room.playerId, ship, others, sparks: sparks.sample(), beams: beams.sample() }, now);
    hud.show(room, now);
  }
  requestAnimationFrame(frame);
  await new Promise<void>((resolve, reject) => room.on("close", ({ error }) => (error ? reject(error) : resolve())));
}
