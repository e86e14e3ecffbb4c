import * as full from "./full.js";
import * as slim from "./slim.js";

onmessage = async ({ data: url }) => {
  postMessage(`${await full.play(url).catch(String)}, ${await slim.play(url).catch(String)}`);
};
