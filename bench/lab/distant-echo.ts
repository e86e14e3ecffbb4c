// A TCP echo server behind the gateway, behind a link with a long round trip.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { startGateway } from "../../tests/support/process.ts";

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Passes everything on `millis` later. Bandwidth is not limited, so that it hides no cost of the ends. */
function delay(from: Socket, to: Socket, millis: number): void {
  from.on("data", (chunk) => setTimeout(() => to.write(chunk), millis));
  from.on("error", () => from.destroy()).on("close", () => setTimeout(() => to.destroy(), millis));
}

/** Starts a link with a long round trip, on a free loopback port, to the loopback port of `target`. */
export async function startLongLink(
  target: string,
  roundTripMillis: number,
): Promise<{ url: string; stop: () => void }> {
  const link = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port: Number(new URL(target).port), noDelay: true });
    delay(near, far, roundTripMillis / 2);
    delay(far, near, roundTripMillis / 2);
  });
  return { url: `ws://${await listen(link)}`, stop: () => link.close() };
}

/** Starts all three on free loopback ports. `url` is the near end of the link. */
export async function startDistantEcho(roundTripMillis: number): Promise<{ url: string; stop: () => Promise<void> }> {
  const echo = createServer({ noDelay: true }, (socket) => socket.on("error", () => socket.destroy()).pipe(socket));
  const gateway = await startGateway(await listen(echo), ["--max-packet-rate", "1000000", "--log", "warn"]);
  const link = await startLongLink(gateway.url, roundTripMillis);
  return {
    url: link.url,
    async stop() {
      await gateway.stop("SIGKILL");
      link.stop();
      echo.close();
    },
  };
}
