// The scores, the round's countdown and the invite link. Names only ever go into `textContent`.
import { element } from "./element.ts";
import type { Ball, World } from "./world.ts";

function row({ name, hue, isBot, score }: Ball, isOwn: boolean): HTMLLIElement {
  const item = document.createElement("li");
  const add = (tag: string, text: string) => (item.appendChild(document.createElement(tag)).textContent = text);
  item.style.setProperty("--hue", String(hue));
  item.classList.toggle("own", isOwn);
  add("bdi", name);
  if (isOwn || isBot) add("small", isOwn ? "you" : "bot");
  add("b", String(score));
  return item;
}

/** Lists the players, best first. */
export function showScores({ balls, own, round }: World): void {
  const ranking = [...balls.values()].sort((a, b) => b.score - a.score);
  element("roster", HTMLElement).replaceChildren(...ranking.map((ball) => row(ball, ball === own)));
  element("winner", HTMLElement).textContent = round?.lastWinner ? `Last round's winner: ${round.lastWinner}` : "";
}

/** Counts down to the round's end. By the server's clock, it reads the same on every screen, whatever their lag. */
export function showCountdown({ round }: World, serverTime: number | undefined): void {
  let text = "";
  if (round && serverTime !== undefined) {
    const seconds = Math.max(0, Math.ceil((round.endsAt - serverTime) / 1000));
    text = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  }
  element("countdown", HTMLElement).textContent = text;
}

/** Shows a link to `room`, and copies it at the press of a button. */
export function offerInvite(room: string): void {
  const [field, button] = [element("invite", HTMLInputElement), element("copy", HTMLButtonElement)];
  const link = new URL(location.href);
  link.searchParams.set("room", room);
  field.value = link.href;

  async function copy() {
    try {
      await navigator.clipboard.writeText(link.href);
      button.textContent = "Copied";
    } catch {
      // A page on plain HTTP, as on a home network, has no clipboard.
      field.select();
      button.textContent = "Copy it by hand";
    }
    setTimeout(() => (button.textContent = "Copy invite"), 2000);
  }
  button.addEventListener("click", () => void copy());
}
