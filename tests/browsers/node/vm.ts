/** A frame is a page's other realm. */
export function runInNewContext(code: string) {
  return document.documentElement.appendChild(document.createElement("iframe")).contentWindow.eval(code);
}
