import Phaser from "phaser";
import { Client, Receiver } from "tickwire";

const { CREATE, SHUTDOWN } = Phaser.Scenes.Events;

/** A scene that owns a receiver, and gets no packet until its assets are loaded and `create` has run. */
export abstract class NetworkScene extends Phaser.Scene {
  protected readonly client = Client.shared();
  protected readonly receiver: Receiver;

  constructor(key: string) {
    super(key);
    this.receiver = new Receiver(key);
  }

  /** Phaser calls this each time that the scene starts, before `preload`. */
  init(): void {
    const release = this.client.hold();
    this.client.addReceiver(this.receiver);
    this.events.once(CREATE, release);
    this.events.once(SHUTDOWN, () => {
      this.client.removeReceiver(this.receiver);
      release();
    });
  }

  /** Phaser changes scenes in its next frame. The packets that come before then are already the next scene's. */
  protected goTo(key: string, data?: object): void {
    this.scene.get(key).events.once(CREATE, this.client.hold());
    this.scene.start(key, data);
  }
}
