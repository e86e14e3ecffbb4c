// The two screens and the status bar. What players and servers write only ever goes into `textContent`.
import type { Client } from "tickwire";
import { element } from "./element.ts";

/** In milliseconds. */
const READING_TIME = 6000;

const loginScreen = element("login", HTMLElement);
const gameScreen = element("game", HTMLElement);
const nameField = element("name", HTMLInputElement);
const playButton = element("play", HTMLButtonElement);
const notice = element("notice", HTMLElement);
const dropButton = element("drop", HTMLButtonElement);

/** Where the arena is drawn. */
export const canvas = element("arena", HTMLCanvasElement);

/** Calls `play` with the name when the login form is sent. */
export function onPlay(play: (name: string) => void): void {
  element("login-form", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    play(nameField.value.trim());
  });
}

/** Calls `leave` when the Leave button is pressed. */
export function onLeave(leave: () => void): void {
  element("leave", HTMLButtonElement).addEventListener("click", leave);
}

/** Says over the arena why it stands still; with an empty message, it plays on. */
export function showOutage(message: string): void {
  element("outage", HTMLElement).textContent = message;
  dropButton.disabled = message !== "";
}

/** Says something over the arena, and leaves it there long enough to be read, whatever happens next. */
export function announce(message: string): void {
  const line = element("news", HTMLElement).appendChild(document.createElement("p"));
  line.textContent = message;
  setTimeout(() => line.remove(), READING_TIME);
}

/** Names the room on both screens. */
export function showRoom(room: string): void {
  for (const label of document.querySelectorAll(".room-name")) label.textContent = room;
}

/** Shows the login screen, ready for a name, and why the player is there. */
export function showLogin(message = ""): void {
  gameScreen.hidden = true;
  element("news", HTMLElement).replaceChildren();
  loginScreen.hidden = false;
  playButton.disabled = false;
  playButton.textContent = "Play";
  showNotice(message);
  nameField.focus();
}

/** Puts a message on the login screen. */
export function showNotice(message: string): void {
  notice.textContent = message;
  notice.scrollIntoView({ block: "nearest" });
}

/** Locks the login screen while an attempt runs. */
export function showJoining(): void {
  playButton.disabled = true;
  playButton.textContent = "Joining…";
  showNotice("");
}

/** Swaps the login screen for the arena. */
export function showGame(): void {
  loginScreen.hidden = true;
  gameScreen.hidden = false;
}

/** Shows the connection's state and the active receivers. */
export function showStatus({ state, receivers }: Client): void {
  const badge = element("state", HTMLElement);
  badge.textContent = badge.dataset.state = state;
  element("receivers", HTMLElement).textContent = receivers.map(({ name }) => name).join(", ") || "none";
}
