// Compiles only while a client's type follows its format, and a reply's type follows its request.
import { Client, message, type Reader, Receiver } from "tickwire";

const url = "ws://127.0.0.1:0";
const Login = message("Login", 1201, { name: "string" });
const LoginOk = message("LoginOk", 1203, { id: "i32" });
const Refused = message("Refused", 1202, { why: "string" });

const plain: Client = new Client({ url });
const named: Client = new Client({ url, format: "int32le" });
const described: Client = new Client({ url, format: { header: [["cmd", "u16"]], endian: "little" } });
for (const client of [plain, named, described]) client.handle(1, (r) => r satisfies Reader);
// @ts-expect-error -- a binary format takes no object
plain.send(1, { uid: "a" });
// @ts-expect-error -- a misspelt option
void new Client({ url, format: { header: [], endain: "big" } });

const text = new Client({ url, format: { type: "text", delimiter: "\n" } });
text.handle("POS", (words) => words satisfies string[]).send("POS", ["a", 1]);
text.addReceiver(new Receiver<"text">("world").handle("POS", (words) => words.join()));
const binaryReceiver = new Receiver("world");
// @ts-expect-error -- a receiver of another kind of format
text.addReceiver(binaryReceiver);
(await text.request("WHO")).cmd satisfies string;

const json = new Client({ url, format: "json" });
json.handle(1, (object: { uid: string }) => object.uid).send(1, { uid: "a" });

plain.handle(LoginOk, (m) => m.id satisfies number).send(Login, { name: "ada" });
// @ts-expect-error -- a field of the wrong type
plain.send(Login, { name: 1 });
(await plain.request(1201, (w) => w.writeInt(1), { reply: [1202, 1203] })) satisfies Reader;
(await plain.request(Login, { name: "ada" }, { reply: LoginOk })).id satisfies number;
const either = await plain.request(Login, { name: "ada" }, { reply: [LoginOk, Refused] });
if (either.cmd === Refused.cmd) either.value.why satisfies string;
else either.value.id satisfies number;
