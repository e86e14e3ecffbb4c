// The panel that makes the network worse, and switches off what hides it.
import type { Client } from "tickwire";
import { inspect, type Network } from "tickwire/devtools";
import { element } from "./element.ts";
import type { Switches } from "./world.ts";

const CONDITIONS = ["latency", "jitter"] as const;

const dock = element("dock", HTMLElement);
const inspectButton = element("inspect", HTMLButtonElement);

/** Wires the sliders, switches and buttons to one client and its simulated network. */
export class NetworkPanel {
  /** Follows the page's switches. */
  readonly switches: Switches = { prediction: true, interpolation: true };
  readonly #client: Client;
  readonly #network: Network;
  #removeInspector: (() => void) | undefined;

  constructor(client: Client, network: Network) {
    this.#client = client;
    this.#network = network;
    // The clock's own figure is a median, which would take many pings to follow a slider.
    client.on("pong", ({ sentAt, receivedAt }) => {
      element("round-trip", HTMLElement).textContent = `round trip ${Math.round(receivedAt - sentAt)} ms`;
    });
    for (const name of ["prediction", "interpolation"] as const) {
      const box = element(name, HTMLInputElement);
      box.addEventListener("change", () => (this.switches[name] = box.checked));
    }
    for (const name of CONDITIONS) {
      const slider = element(name, HTMLInputElement);
      slider.addEventListener("input", () => {
        network[name] = slider.valueAsNumber;
        this.refresh();
      });
      slider.addEventListener("change", () => client.ping());
      // After a drag, or a click on the label, the arrow keys go back to the ball.
      for (const type of ["pointerup", "click"]) slider.addEventListener(type, () => slider.blur());
    }
    element("drop", HTMLButtonElement).addEventListener("click", () => network.cut());
    inspectButton.addEventListener("click", () => this.showInspector(!this.#removeInspector));
  }

  /** Opens the inspector beside the arena, or closes it, which also undoes what its controls did to the network. */
  showInspector(isShown: boolean): void {
    const onClose = () => {
      this.showInspector(false);
      inspectButton.focus();
    };
    this.#removeInspector?.();
    this.#removeInspector = isShown
      ? inspect(this.#client, { network: this.#network, container: dock, onClose })
      : undefined;
    inspectButton.ariaPressed = String(isShown);
  }

  /** Shows the conditions, which the inspector can also change. */
  refresh(): void {
    for (const name of CONDITIONS) {
      element(name, HTMLInputElement).valueAsNumber = this.#network[name];
      element(`${name}-value`, HTMLElement).textContent = `${this.#network[name]} ms`;
    }
  }
}
