/** Stands in for the network, whose cost would hide the differences. */
export class FakeSocket {
  binaryType = "blob";
  readyState = 0;
  bufferedAmount = 0;
  protocol = "";
  onopen: ((event: Event) => void) | null = null;
  onmessage: ((event: MessageEvent<ArrayBuffer>) => void) | null = null;
  onclose = null;
  onerror = null;
  send: (message: Uint8Array | string) => void = () => {
    throw new Error("a contender sent something");
  };

  /** Opens once the client has had time to attach its listeners. */
  dial(): this {
    setTimeout(() => {
      this.readyState = 1;
      this.onopen?.(new Event("open"));
    });
    return this;
  }

  close(): never {
    throw new Error("a contender closed its socket");
  }
}
