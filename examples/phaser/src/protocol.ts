// What a relay room sends of its own. Each body starts with a player's id.
export const WELCOME = 0xff00;
export const JOINED = 0xff01;
export const LEFT = 0xff02;

/** Two floats: where a ship is going. The room puts the sender's id before them. */
export const MOVE = 1;
