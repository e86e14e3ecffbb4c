// A game's real rooms, server and clients in one process, in virtual time.
export { testServer, type RestartOptions, type TestServer, type TestServerOptions } from "./test-server.ts";
