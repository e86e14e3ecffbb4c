import { needNode } from "./test.ts";

/** Reads text by an address that is relative to the test's own. */
export function readFileSync(file: unknown) {
  if (!(file instanceof URL)) needNode("the file system");
  const request = new XMLHttpRequest();
  request.open("GET", file, false);
  request.send();
  if (request.status !== 200) throw new Error(`${file} answered ${request.status}`);
  return request.responseText;
}
