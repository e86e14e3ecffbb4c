// The rooms of examples/cards. Its arguments are a store and a port.
import { Server } from "tickwire/server";
import { eights } from "../../examples/cards/src/room.ts";
import { announcePort } from "./announce.ts";

const [store, port = "0"] = process.argv.slice(2);
announcePort((await new Server({ rooms: [eights], store }).listen(port, "127.0.0.1")).port);
