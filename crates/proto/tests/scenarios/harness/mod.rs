//! Runs the driver that ships in a virtual world, and writes down what the socket and the game see.

mod game;
mod world;

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::mem::take;
use std::rc::Rc;

use game::Recorder;
use tickwire_proto::internal::{
    Attempt, Backoff, Budget, Config, Direction, Driver, Expectation, HandlerId, HeartbeatConfig, Marks, Millis,
    ReceiverId, Router, Ticket,
};
use tickwire_proto::{Close, Cmd, Error, ErrorCode, PacketParts, Result, State, Stats};
use world::World;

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
    /// The game has them while the driver runs.
    pub(crate) hooks: Hooks,
    /// The sum over all close events.
    pub(crate) unsent: usize,
    driver: Rc<Driver<Recorder>>,
}

/// What the game keeps.
#[derive(Default)]
struct Record {
    hooks: Hooks,
    unsent: usize,
    last_ticket: Ticket,
    reactions: HashMap<HandlerId, Reaction>,
    outcomes: HashMap<Ticket, Result<()>>,
    make_transform: Option<Box<dyn Fn() -> Result<Transform>>>,
    transform: Option<Transform>,
    seen: Vec<Game>,
    warnings: Vec<ErrorCode>,
    last_close: Option<Close>,
    is_interrupted: bool,
}

/// Setting up.
impl Harness {
    pub(crate) fn try_with(configure: impl FnOnce(&mut Config)) -> Result<Self> {
        let mut config = Config::default();
        configure(&mut config);
        let driver = Driver::new(config, Recorder(RefCell::default()), World::new)?;
        Ok(Self { hooks: Hooks::default(), unsent: 0, driver })
    }

    fn record(&self) -> RefMut<'_, Record> {
        self.driver.game.0.borrow_mut()
    }

    fn drive<T>(&mut self, call: impl FnOnce(&Driver<Recorder>) -> T) -> T {
        self.driver.platform.random.set(self.hooks.random);
        self.record().hooks = take(&mut self.hooks);
        let result = call(&self.driver);
        let mut record = self.driver.game.0.borrow_mut();
        (self.hooks, self.unsent) = (take(&mut record.hooks), record.unsent);
        result
    }

    fn new_ticket(&mut self) -> Ticket {
        self.record().last_ticket += 1;
        self.last_ticket()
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
        self.record().make_transform = Some(Box::new(make));
        self
    }

    /// Reconnects with the default backoff, unless `configure` sets another.
    pub(crate) fn reconnecting(configure: impl FnOnce(&mut Config)) -> Self {
        Self::with(|config| {
            config.reconnect = Some(Backoff::default());
            configure(config);
        })
    }

    pub(crate) fn beating(mut self, interval: Millis, timeout: Millis) -> Self {
        self.set_heartbeat(Some(HeartbeatConfig { reply: BEAT.into(), interval, timeout: Some(timeout) })).unwrap();
        self
    }

    /// Connects and opens, and forgets what was seen so far.
    pub(crate) fn opened(mut self) -> Self {
        self.connect();
        self.socket_opens();
        self.pump(usize::MAX);
        self.socket();
        self.game();
        self
    }

    /// Gives each command a handler whose id is the command's number.
    pub(crate) fn handling(mut self, cmds: &[u16]) -> Self {
        cmds.iter().for_each(|&cmd| self.handle(cmd, cmd.into(), None));
        self
    }

    /// Gives a command a handler, as the format spells it.
    pub(crate) fn handling_routed(mut self, cmd: u16) -> Self {
        let routed = self.driver.routable(cmd.into()).unwrap();
        self.drive(|driver| driver.route(|router| router.handle(routed, cmd.into(), None))).unwrap();
        self
    }

    /// Runs `reaction` inside the next call of the handler.
    pub(crate) fn inside(&mut self, id: HandlerId, reaction: impl FnOnce(&mut Self) + 'static) {
        self.record().reactions.insert(id, Box::new(reaction));
    }
}

/// What the game does.
impl Harness {
    pub(crate) fn connect(&mut self) -> Ticket {
        let ticket = self.new_ticket();
        self.drive(|driver| driver.connect(ticket));
        ticket
    }

    pub(crate) fn close(&mut self) {
        self.drive(|driver| driver.close(None, "")).unwrap();
    }

    pub(crate) fn close_with(&mut self, code: u16, reason: &str) -> Result<(), ErrorCode> {
        self.drive(|driver| driver.close(Some(code), reason)).map_err(|error| error.code())
    }

    pub(crate) fn destroy(&mut self) {
        self.drive(Driver::destroy);
    }

    pub(crate) fn send(&mut self, cmd: impl Into<Cmd>, body: &[u8]) -> Result<bool, ErrorCode> {
        self.send_marked(cmd, body, Marks::default())
    }

    pub(crate) fn send_marked(&mut self, cmd: impl Into<Cmd>, body: &[u8], marks: Marks) -> Result<bool, ErrorCode> {
        let packet = PacketParts::new(cmd, body.to_vec());
        self.drive(|driver| driver.send(packet.borrowed(), marks)).map_err(|error| error.code())
    }

    pub(crate) fn flush(&mut self) {
        self.drive(Driver::flush);
    }

    pub(crate) fn set_heartbeat(&mut self, heartbeat: Option<HeartbeatConfig>) -> Result<(), ErrorCode> {
        self.drive(|driver| driver.set_heartbeat(heartbeat)).map_err(|error| error.code())
    }

    pub(crate) fn url_answers(&mut self, attempt: Attempt, url: Result<String>) {
        self.drive(|driver| driver.url_found(attempt, url));
    }

    pub(crate) fn login_ends(&mut self, attempt: Attempt, outcome: Result<()>) {
        self.drive(|driver| driver.logged_in(attempt, outcome));
    }

    /// Dispatches up to `packets`, and returns how many that was.
    pub(crate) fn pump(&mut self, packets: usize) -> usize {
        self.drive(|driver| driver.dispatch(Budget { packets, millis: None }))
    }

    pub(crate) fn request(&mut self, cmd: impl Into<Cmd>, body: &[u8], expects: Expectation) -> Ticket {
        let (ticket, packet) = (self.new_ticket(), PacketParts::new(cmd, body.to_vec()));
        self.drive(|driver| driver.request(ticket, packet, expects));
        ticket
    }

    pub(crate) fn abort(&mut self, ticket: Ticket) {
        self.drive(|driver| driver.abort_request(ticket));
    }

    pub(crate) fn hold(&mut self) {
        self.drive(|driver| driver.change_router(&Router::hold));
    }

    pub(crate) fn release(&mut self) {
        self.drive(|driver| driver.change_router(&Router::release));
    }

    pub(crate) fn handle(&mut self, cmd: u16, id: HandlerId, receiver: Option<ReceiverId>) {
        self.drive(|driver| driver.route(|router| router.handle(cmd.into(), id, receiver)));
    }

    pub(crate) fn unhandle(&mut self, cmd: u16, receiver: Option<ReceiverId>) -> Option<HandlerId> {
        self.drive(|driver| driver.route(|router| router.unhandle(&cmd.into(), receiver)))
    }

    pub(crate) fn observe(&mut self, cmd: u16, id: HandlerId) {
        self.drive(|driver| driver.change_router(&|router| router.observe(cmd.into(), id)));
    }

    pub(crate) fn unobserve(&mut self, id: HandlerId) {
        self.drive(|driver| driver.change_router(&|router| router.unobserve(id)));
    }

    pub(crate) fn add_receiver(&mut self, id: ReceiverId, handlers: &[(u16, HandlerId)]) {
        let handlers = handlers.iter().map(|&(cmd, handler)| (cmd.into(), handler)).collect();
        self.drive(|driver| driver.add_receiver(id, "module", handlers));
    }

    pub(crate) fn remove_receiver(&mut self, id: ReceiverId) {
        self.drive(|driver| driver.remove_receiver(id, "module"));
    }
}

/// What was seen. Each list starts again once it is read.
impl Harness {
    pub(crate) fn socket(&mut self) -> Vec<Socket> {
        self.driver.platform.seen.take()
    }

    pub(crate) fn game(&mut self) -> Vec<Game> {
        take(&mut self.record().seen)
    }

    pub(crate) fn warnings(&mut self) -> Vec<ErrorCode> {
        take(&mut self.record().warnings)
    }

    pub(crate) fn outcome(&self, ticket: Ticket) -> Option<Result<(), ErrorCode>> {
        self.record().outcomes.get(&ticket).map(|outcome| outcome.as_ref().copied().map_err(Error::code))
    }

    pub(crate) fn rejection(&self, ticket: Ticket) -> Error {
        self.record().outcomes[&ticket].clone().unwrap_err()
    }

    pub(crate) fn last_ticket(&self) -> Ticket {
        self.record().last_ticket
    }

    pub(crate) fn last_close(&self) -> Close {
        self.record().last_close.clone().expect("a close event")
    }

    pub(crate) fn state(&self) -> State {
        self.driver.state()
    }

    pub(crate) fn stats(&self) -> Stats {
        self.driver.stats()
    }
}
