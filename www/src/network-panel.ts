// The panel that makes the network worse, and switches off what hides it.
import type { Client } from "tickwire";
import { inspect, type Network } from "tickwire/devtools";
import { element } from "./element.ts";
import type { Switches } from "./world.ts";

const CONDITIONS = ["latency", "jitter"] as const;

/** Wires the sliders, switches and buttons to one client and its simulated network. */
export class NetworkPanel {
  /** Follows the page's switches. */
  readonly switches: Switches = { prediction: true, interpolation: true };
  readonly #network: Network;

  constructor(client: Client, network: Network) {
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
      // After a drag, the arrow keys go back to the ball.
      slider.addEventListener("pointerup", () => slider.blur());
    }
    element("drop", HTMLButtonElement).addEventListener("click", () => network.cut());

    const button = element("inspect", HTMLButtonElement);
    let removeInspector: (() => void) | undefined;
    button.addEventListener("click", () => {
      removeInspector?.();
      removeInspector = removeInspector ? undefined : inspect(client, { network });
      button.ariaPressed = String(removeInspector !== undefined);
    });
  }

  /** Shows the conditions, which the inspector can also change. */
  refresh(): void {
    for (const name of CONDITIONS) {
      element(name, HTMLInputElement).valueAsNumber = this.#network[name];
      element(`${name}-value`, HTMLElement).textContent = `${this.#network[name]} ms`;
    }
  }
}
