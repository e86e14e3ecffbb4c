import { NetworkScene } from "./network-scene.ts";
import { WELCOME } from "./protocol.ts";

/** Connects, and waits for a seat. */
export class Lobby extends NetworkScene {
  constructor() {
    super("lobby");
    this.receiver.handle(WELCOME, (r) => this.goTo("space", { ownId: r.readUnsignedInt() }));
  }

  create(): void {
    const status = this.add.text(400, 250, "Connecting…", { fontSize: 22, align: "center" }).setOrigin(0.5);
    const stop = this.client.on("close", ({ error }) => {
      status.setText(`No connection: ${error?.code ?? "closed"}\n\nClick to try again`);
      this.input.once("pointerdown", () => this.goTo("lobby"));
    });
    this.events.once("shutdown", stop);
    void this.client.connect();
  }
}
