import Phaser from "phaser";
import { NetworkScene } from "./network-scene.ts";
import { JOINED, LEFT, MOVE } from "./protocol.ts";

/** Shows a ship for each player. A click moves your own. */
export class Space extends NetworkScene {
  readonly #ships = new Map<number, Phaser.GameObjects.Container>();
  #ownId = 0;
  #goal = { x: 0, y: 0 };

  constructor() {
    super("space");
    this.receiver
      .handle(MOVE, (r) => this.#fly(r.readUnsignedInt(), r.readFloat(), r.readFloat()))
      // The newcomer gets this while its own scene is still loading.
      .handle(JOINED, () => this.#steer(this.#goal))
      .handle(LEFT, (r) => {
        const id = r.readUnsignedInt();
        this.#ships.get(id)?.destroy();
        this.#ships.delete(id);
      });
  }

  preload(): void {
    this.load.svg("ship", "ship.svg");
  }

  create({ ownId }: { ownId: number }): void {
    this.#ownId = ownId;
    this.#ships.clear();
    this.add.text(16, 16, "Click to fly. Open a second window for company.");
    this.#steer({ x: Phaser.Math.Between(100, 700), y: Phaser.Math.Between(100, 400) });
    this.input.on("pointerdown", (pointer: Phaser.Input.Pointer) => this.#steer(pointer));
    const stop = this.client.on("close", () => this.goTo("lobby"));
    this.events.once("shutdown", stop);
  }

  #steer({ x, y }: { x: number; y: number }): void {
    this.#goal = { x, y };
    this.#fly(this.#ownId, x, y);
    this.client.send(MOVE, (w) => w.writeFloat(x).writeFloat(y));
  }

  #fly(id: number, x: number, y: number): void {
    let ship = this.#ships.get(id);
    if (!ship) {
      const label = this.add.text(0, 28, id === this.#ownId ? "you" : `player ${id}`).setOrigin(0.5);
      ship = this.add.container(x, y, [this.add.image(0, 0, "ship"), label]);
      this.#ships.set(id, ship);
    }
    this.tweens.killTweensOf(ship);
    this.tweens.add({ targets: ship, x, y, duration: 400, ease: "Sine.out" });
  }
}
