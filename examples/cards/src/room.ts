// Crazy Eights: follow the suit or the rank, or else draw. An eight always fits, and wishes for a suit.
import { defineRoom, Refusal } from "tickwire/server";
import { isSame, shuffledDeck, sortHand } from "./deck.ts";
import { Eights, fits, rankName, SEATS, TURN_MILLIS, WILD_RANK, type Card } from "./shared.ts";

const HAND = 5;

export const eights = defineRoom(Eights, {
  seats: SEATS,
  spectators: 20,
  // `deck` is not declared, so it never leaves the server.
  create: () => ({
    phase: "waiting",
    players: new Map(),
    hands: new Map(),
    spectators: 0,
    news: "",
    deck: [] as Card[],
  }),
  visible: { hands: (player, id) => id === player.id },
  setup(room) {
    const { state } = room;
    const { players, hands } = state;
    const nameOf = (id: number): string => players.get(id)?.name ?? "";
    const turnTimer = room.timer("turn", () => state.turn && draw(state.turn.player, "ran out of time, and drew"));

    function startIfReady(): void {
      if (state.phase === "playing" || players.size < 2 || ![...players.values()].every(({ ready }) => ready)) return;
      room.lock();
      state.deck = shuffledDeck(room.random);
      for (const id of players.keys()) setHand(id, state.deck.splice(0, HAND));
      const top = state.deck.pop() as Card;
      Object.assign(state, {
        phase: "playing",
        pile: { top, suit: top.suit },
        winner: undefined,
        news: "Cards are dealt",
      });
      giveTurn([...players.keys()][Math.floor(room.random() * players.size)] as number);
    }

    function setHand(id: number, hand: Card[]): void {
      sortHand(hand);
      hands.set(id, hand);
      const player = players.get(id);
      if (player) player.cards = hand.length;
    }

    function giveTurn(player: number): void {
      state.turn = { player, endsAt: room.now() + TURN_MILLIS };
      turnTimer.start(TURN_MILLIS);
    }

    function passTurn(from: number): void {
      const ids = [...players.keys()];
      giveTurn(ids.find((id) => id > from) ?? (ids[0] as number));
    }

    function draw(id: number, how: string): void {
      if (state.deck.length === 0 && state.pile) {
        state.deck = shuffledDeck(room.random, [state.pile.top, ...[...hands.values()].flat()]);
      }
      setHand(id, [...(hands.get(id) ?? []), ...state.deck.splice(0, 1)]);
      state.news = `${nameOf(id)} ${how}`;
      passTurn(id);
    }

    function finish(winner: number): void {
      for (const [id, player] of players)
        Object.assign(player, { ready: false, wins: player.wins + Number(id === winner) });
      Object.assign(state, { phase: "waiting", winner: nameOf(winner), turn: undefined });
      hands.clear();
      turnTimer.stop();
      room.unlock();
    }

    function checkTurn(id: number): void {
      if (state.turn?.player !== id) throw new Refusal("NOT_YOUR_TURN", "It is not your turn");
    }

    room.on("join", ({ id, isSpectator }, { name }) => {
      if (!isSpectator)
        players.set(id, { name: name.trim() || `Player ${id}`, ready: false, away: false, cards: 0, wins: 0 });
      state.spectators = room.spectators.size;
    });
    room.on("away", ({ id }) => Object.assign(players.get(id) ?? {}, { away: true }));
    room.on("back", ({ id }) => Object.assign(players.get(id) ?? {}, { away: false }));
    room.on("leave", ({ id }) => {
      state.spectators = room.spectators.size;
      players.delete(id);
      hands.delete(id);
      if (state.phase === "waiting") startIfReady();
      else if (players.size === 1) finish([...players.keys()][0] as number);
      else if (state.turn?.player === id) passTurn(id);
    });

    room.handle("ready", ({ id }, { on }) => {
      Object.assign(players.get(id) ?? {}, { ready: on });
      startIfReady();
    });
    room.handle("draw", ({ id }) => {
      checkTurn(id);
      draw(id, "drew a card");
    });
    room.handle("play", ({ id }, { card, wish }) => {
      checkTurn(id);
      const hand = hands.get(id) ?? [];
      const rest = hand.filter((held) => !isSame(held, card));
      if (rest.length === hand.length) throw new Refusal("NOT_IN_HAND", "You do not have that card");
      if (state.pile && !fits(card, state.pile)) throw new Refusal("DOES_NOT_FIT", "Follow the suit or the rank");
      setHand(id, rest);
      state.pile = { top: card, suit: card.rank === WILD_RANK ? (wish ?? card.suit) : card.suit };
      state.news = `${nameOf(id)} played the ${rankName(card.rank)} of ${card.suit}`;
      if (rest.length === 0) finish(id);
      else passTurn(id);
    });
  },
});
