// The scores, the round's countdown and the invite link. Names only ever go into `textContent`.
import { element } from "./element.ts";
import type { Ball, RoundResult, World } from "./world.ts";

/** A larger tie is told by its size. */
const MAX_NAMED_WINNERS = 3;

const tagged = (tag: string, textContent: string): HTMLElement =>
  Object.assign(document.createElement(tag), { textContent });

function row({ name, hue, isBot, isAway, score }: Ball, isOwn: boolean): HTMLLIElement {
  const item = document.createElement("li");
  item.style.setProperty("--hue", String(hue));
  item.classList.toggle("own", isOwn);
  item.classList.toggle("away", isAway);
  item.append(tagged("bdi", name));
  if (isOwn) item.append(tagged("small", "you"));
  else if (isBot || isAway) item.append(tagged("small", isBot ? "bot" : "away"));
  item.append(tagged("b", String(score)));
  return item;
}

function describeResult({ winners, score }: RoundResult): (Node | string)[] {
  if (winners.length === 0) return ["Nobody scored in the last round."];
  const names = new Intl.ListFormat("en")
    .formatToParts(winners)
    .map(({ type, value }) => (type === "element" ? tagged("bdi", value) : value));
  const who = winners.length > MAX_NAMED_WINNERS ? [`${winners.length} players`] : names;
  return [...who, ` ${winners.length > 1 ? "tied" : "won"} the last round with ${score} gem${score > 1 ? "s" : ""}.`];
}

/** Lists the players, best first. */
export function showScores({ balls, own }: World): void {
  const ranking = [...balls.values()].sort((a, b) => b.score - a.score);
  element("roster", HTMLElement).replaceChildren(...ranking.map((ball) => row(ball, ball === own)));
}

/** Says under the scores how the last round ended, if one has. */
export function showResult(result: RoundResult | undefined): void {
  const place = element("result", HTMLElement);
  place.replaceChildren();
  // A new element flashes even if its words are the last one's.
  if (result) place.appendChild(document.createElement("p")).append(...describeResult(result));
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

/** Copies a link to `room` at the press of a button. */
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
      field.hidden = false;
      field.focus();
      field.select();
      button.textContent = "Copy it by hand";
    }
    setTimeout(() => (button.textContent = "Copy invite"), 2000);
  }
  field.addEventListener("blur", () => (field.hidden = true));
  button.addEventListener("click", () => void copy());
}
