import { Buffer } from "buffer";
import { needNode } from "./test.ts";

// Node's takes any Uint8Array, and the package's only a Buffer.
Buffer.prototype.equals = function (other: Uint8Array) {
  return Buffer.compare(this, other) === 0;
};

// Tests pose as Firefox by setting this, which Firefox itself forbids.
Object.defineProperty(Navigator.prototype, "buildID", { value: navigator.buildID, writable: true });

export { Buffer };

export const process = { env: {}, getActiveResourcesInfo: () => needNode("the process's resources") };
