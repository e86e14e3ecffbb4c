export { jsonRpc, type JsonRpcOptions } from "./json-rpc.ts";
export { pinus, type PinusOptions } from "./pinus.ts";
export { socketIo, type SocketIoOptions } from "./socket-io.ts";
