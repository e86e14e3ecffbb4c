//! The only code of these tests that drives a `Connection`: a driver with a virtual clock, which writes down
//! what the socket and the game would see.

mod driver;
mod world;

use std::collections::HashMap;
use std::mem::take;

use tickwire_proto::internal::{
    Attempt, Backoff, Config, Connection, Direction, Expectation, HandlerId, Marks, Millis, Pulse, ReceiverId, Ticket,
};
use tickwire_proto::{Close, Cmd, Error, ErrorCode, PacketParts, Result, State, Stats};

/// The command of the heartbeat and of its answers.
pub(crate) const BEAT: u16 = 90;
pub(crate) const GOODBYE: u16 = 91;

/// What the socket was told to do.
#[derive(Debug, PartialEq)]
pub(crate) enum Socket {
    Opened,
    Sent(Vec<u8>),
    SentText(String),
    Closed(u16, String),
}

/// A message with an empty packet for each command.
pub(crate) fn sent(cmds: &[u16]) -> Socket {
    Socket::Sent(crate::wire::empty_packets(cmds))
}

/// A close with the default code.
pub(crate) fn closed() -> Socket {
    Socket::Closed(1000, String::new())
}

/// What the game was told.
#[derive(Debug, PartialEq)]
pub(crate) enum Game {
    Open,
    Close(Option<ErrorCode>),
    /// The attempt, its delay and its cause.
    Reconnecting(usize, Millis, Option<ErrorCode>),
    Called(HandlerId, Vec<u8>),
    Unhandled(Cmd),
    Reply(Ticket, Vec<u8>),
}

/// A call with an empty body.
pub(crate) fn called(id: HandlerId) -> Game {
    Game::Called(id, Vec::new())
}

type Reaction = Box<dyn FnOnce(&mut Harness)>;
pub(crate) type Transform = Box<dyn FnMut(Direction, &mut PacketParts) -> Result<()>>;

/// What the game's hooks do. A slow one waits for the test to answer it.
#[derive(Default)]
pub(crate) struct Hooks {
    pub(crate) slow_url: bool,
    pub(crate) slow_login: bool,
    pub(crate) refuses_to_reconnect: bool,
    /// What `Math.random` returns.
    pub(crate) random: f64,
    /// The cause and the attempt, each time `shouldReconnect` was asked.
    pub(crate) asked: Vec<(Option<ErrorCode>, usize)>,
    /// The attempt for which `url` was last called.
    pub(crate) attempt: Attempt,
    /// How often `onConnect` ran.
    pub(crate) logins: usize,
}

pub(crate) struct Harness {
    pub(crate) hooks: Hooks,
    /// The socket's `bufferedAmount` while the network takes nothing.
    stalled: Option<usize>,
    has_socket: bool,
    /// What JavaScript would read in place.
    last_message: Vec<u8>,
    /// The sum over all close events.
    pub(crate) unsent: usize,
    connection: Connection,
    now: Millis,
    last_ticket: Ticket,
    dispatching: bool,
    socket_closing: bool,
    reactions: HashMap<HandlerId, Reaction>,
    outcomes: HashMap<Ticket, Result<()>>,
    make_transform: Option<Box<dyn Fn() -> Result<Transform>>>,
    transform: Option<Transform>,
    socket: Vec<Socket>,
    game: Vec<Game>,
    warnings: Vec<ErrorCode>,
    last_close: Option<Close>,
}

/// Setting up.
impl Harness {
    pub(crate) fn try_with(configure: impl FnOnce(&mut Config)) -> Result<Self> {
        let mut config = Config::default();
        configure(&mut config);
        Ok(Self {
            hooks: Hooks::default(),
            stalled: None,
            has_socket: false,
            last_message: Vec::new(),
            unsent: 0,
            connection: Connection::new(config)?,
            // Not 0, so that a duration mistaken for a time shows.
            now: 1_000_000.0,
            last_ticket: 0,
            dispatching: false,
            socket_closing: false,
            reactions: HashMap::new(),
            outcomes: HashMap::new(),
            make_transform: None,
            transform: None,
            socket: Vec::new(),
            game: Vec::new(),
            warnings: Vec::new(),
            last_close: None,
        })
    }

    pub(crate) fn with(configure: impl FnOnce(&mut Config)) -> Self {
        Self::try_with(configure).unwrap()
    }

    pub(crate) fn new() -> Self {
        Self::with(|_| {})
    }

    pub(crate) fn transforming(make: impl Fn() -> Result<Transform> + 'static) -> Self {
        Self::with(|config| config.transforms = true).through(make)
    }

    pub(crate) fn through(self, make: impl Fn() -> Result<Transform> + 'static) -> Self {
        Self { make_transform: Some(Box::new(make)), ..self }
    }

    /// Reconnects with the default backoff, unless `configure` sets another.
    pub(crate) fn reconnecting(configure: impl FnOnce(&mut Config)) -> Self {
        Self::with(|config| {
            config.reconnect = Some(Backoff::default());
            configure(config);
        })
    }

    pub(crate) fn beating(mut self, interval: Millis, timeout: Millis) -> Self {
        self.set_heartbeat(Some(Pulse { interval, timeout, ..Pulse::new(BEAT.into()) })).unwrap();
        self
    }

    /// Connects and opens, and forgets what was seen so far.
    pub(crate) fn opened(mut self) -> Self {
        self.connect();
        self.socket_opens();
        self.pump(usize::MAX);
        self.socket.clear();
        self.game.clear();
        self
    }

    /// Gives each command a handler whose id is the command's number.
    pub(crate) fn handling(mut self, cmds: &[u16]) -> Self {
        cmds.iter().for_each(|&cmd| self.handle(cmd, cmd.into(), None));
        self
    }

    /// Gives a command a handler, as the format spells it.
    pub(crate) fn handling_routed(mut self, cmd: u16) -> Self {
        let routed = self.connection.routable(cmd.into()).unwrap();
        self.connection.registry().handle(routed, cmd.into(), None).unwrap();
        self
    }

    /// Runs `reaction` inside the next call of the handler.
    pub(crate) fn inside(&mut self, id: HandlerId, reaction: impl FnOnce(&mut Self) + 'static) {
        self.reactions.insert(id, Box::new(reaction));
    }
}

/// What the game does.
impl Harness {
    pub(crate) fn connect(&mut self) -> Ticket {
        self.last_ticket += 1;
        let ticket = self.last_ticket;
        self.update(|connection| connection.connect(ticket));
        ticket
    }

    pub(crate) fn close(&mut self) {
        self.update(|connection| connection.close(None, "")).unwrap();
    }

    pub(crate) fn close_with(&mut self, code: u16, reason: &str) -> Result<(), ErrorCode> {
        self.update(|connection| connection.close(Some(code), reason)).map_err(|error| error.code())
    }

    pub(crate) fn destroy(&mut self) {
        self.update(Connection::destroy);
    }

    pub(crate) fn send(&mut self, cmd: impl Into<Cmd>, body: &[u8]) -> Result<bool, ErrorCode> {
        self.send_marked(cmd, body, Marks::default())
    }

    pub(crate) fn send_marked(&mut self, cmd: impl Into<Cmd>, body: &[u8], marks: Marks) -> Result<bool, ErrorCode> {
        let packet = PacketParts::new(cmd, body.to_vec());
        self.update(|connection| connection.send(packet, marks)).map_err(|error| error.code())
    }

    pub(crate) fn flush(&mut self) {
        self.update(Connection::flush);
    }

    pub(crate) fn set_heartbeat(&mut self, pulse: Option<Pulse>) -> Result<(), ErrorCode> {
        self.update(|connection| connection.set_heartbeat(pulse)).map_err(|error| error.code())
    }

    pub(crate) fn url_answers(&mut self, attempt: Attempt, url: Result<String>) {
        self.update(|connection| connection.handle_url(attempt, url));
    }

    pub(crate) fn login_ends(&mut self, attempt: Attempt, outcome: Result<()>) {
        self.update(|connection| connection.handle_login(attempt, outcome));
    }

    /// The game's code has returned.
    pub(crate) fn microtask(&mut self) {
        self.update(Connection::handle_microtask);
    }

    pub(crate) fn request(&mut self, cmd: impl Into<Cmd>, body: &[u8], expects: Expectation) -> Ticket {
        self.last_ticket += 1;
        let (ticket, packet) = (self.last_ticket, PacketParts::new(cmd, body.to_vec()));
        self.update(|connection| connection.request(ticket, packet, expects));
        ticket
    }

    pub(crate) fn abort(&mut self, ticket: Ticket) {
        self.update(|connection| connection.abort_request(ticket));
    }

    /// The code that awaited a reply has run.
    pub(crate) fn next_task(&mut self) {
        self.update(Connection::resume_dispatch);
    }

    pub(crate) fn hold(&mut self) {
        self.update(Connection::hold);
    }

    pub(crate) fn release(&mut self) {
        self.update(Connection::release);
    }

    pub(crate) fn handle(&mut self, cmd: u16, id: HandlerId, receiver: Option<ReceiverId>) {
        self.update(|connection| connection.change_registry(|registry| registry.handle(cmd.into(), id, receiver)));
    }

    pub(crate) fn unhandle(&mut self, cmd: u16, receiver: Option<ReceiverId>) -> Option<HandlerId> {
        self.update(|connection| connection.change_registry(|registry| registry.unhandle(&cmd.into(), receiver)))
    }

    pub(crate) fn observe(&mut self, cmd: u16, id: HandlerId) {
        self.update(|connection| connection.registry().observe(cmd.into(), id));
    }

    pub(crate) fn unobserve(&mut self, id: HandlerId) {
        self.update(|connection| connection.registry().unobserve(id));
    }

    pub(crate) fn add_receiver(&mut self, id: ReceiverId, handlers: &[(u16, HandlerId)]) {
        let handlers = handlers.iter().map(|&(cmd, handler)| (cmd.into(), handler)).collect();
        self.update(|connection| connection.add_receiver(id, "module", handlers));
    }

    pub(crate) fn remove_receiver(&mut self, id: ReceiverId) {
        self.update(|connection| connection.remove_receiver(id, "module"));
    }
}

/// What was seen. Each list starts again once it is read.
impl Harness {
    pub(crate) fn socket(&mut self) -> Vec<Socket> {
        take(&mut self.socket)
    }

    pub(crate) fn game(&mut self) -> Vec<Game> {
        take(&mut self.game)
    }

    pub(crate) fn warnings(&mut self) -> Vec<ErrorCode> {
        take(&mut self.warnings)
    }

    pub(crate) fn outcome(&self, ticket: Ticket) -> Option<Result<(), ErrorCode>> {
        self.outcomes.get(&ticket).map(|outcome| outcome.as_ref().copied().map_err(Error::code))
    }

    pub(crate) fn rejection(&self, ticket: Ticket) -> &Error {
        self.outcomes[&ticket].as_ref().unwrap_err()
    }

    pub(crate) fn last_ticket(&self) -> Ticket {
        self.last_ticket
    }

    pub(crate) fn last_close(&self) -> &Close {
        self.last_close.as_ref().expect("a close event")
    }

    pub(crate) fn state(&self) -> State {
        self.connection.state()
    }

    pub(crate) fn stats(&self) -> Stats {
        self.connection.stats()
    }

    pub(crate) fn wants_microtask(&self) -> bool {
        self.connection.wants_microtask()
    }

    pub(crate) fn has_socket(&self) -> bool {
        self.has_socket
    }

    pub(crate) fn now(&self) -> Millis {
        self.now
    }

    pub(crate) fn deadline(&self) -> Option<Millis> {
        self.connection.deadline()
    }

    pub(crate) fn has_timer(&self) -> bool {
        self.connection.deadline().is_some()
    }
}
