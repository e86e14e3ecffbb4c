exports.default = (app) => new Game(app);

class Game {
  constructor(app) {
    this.app = app;
  }

  async echo(message, session) {
    return { message, session: session.id };
  }

  /** A notify, which is answered with a push. */
  async say({ route, ...message }, session) {
    this.#push(route, message, session);
  }

  /** Protobuf both ways. The reply is JSON, and so shows what the server read. */
  async world(world, session) {
    this.#push("onWorld", world, session);
    return { ...world, seats: world.seats && [...world.seats] };
  }

  async count({ count }) {
    if (count === undefined) throw new Error("no count");
    return { count };
  }

  async fail() {
    throw new Error("as asked");
  }

  async kick({ reason }, session) {
    this.#push("onChat", { text: "bye" }, session);
    this.app.sessionService.kickBySessionId(session.id, reason);
  }

  #push(route, message, session) {
    this.app.components.__connector__.send(null, route, message, [session.id], { type: "push" }, () => {});
  }
}
