//! The only code of these tests that drives a `Connection`: a driver with a virtual clock, which writes down
//! what the socket and the game would see.

use std::collections::HashMap;
use std::mem::take;

use tickwire_proto::internal::{
    Action, Config, Connection, Direction, Event, Expectation, HandlerId, Message, Millis, ReceiverId, Run,
    SocketStatus, Step, Ticket,
};
use tickwire_proto::{Close, Cmd, Error, ErrorCode, PacketParts, Result, State};

/// What the socket was told to do.
#[derive(Debug, PartialEq)]
pub(crate) enum Socket {
    Opened,
    Sent(Vec<u8>),
    SentText(String),
    Closed(u16, String),
}

/// What the game was told.
#[derive(Debug, PartialEq)]
pub(crate) enum Game {
    Open,
    Close(Option<ErrorCode>),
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

pub(crate) struct Harness {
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
        Self { make_transform: Some(Box::new(make)), ..Self::with(|config| config.transforms = true) }
    }

    /// Connects and opens, and forgets what was seen so far.
    pub(crate) fn opened(mut self) -> Self {
        self.connect();
        self.socket_opens();
        self.socket.clear();
        self.game.clear();
        self
    }

    /// Gives each command a handler whose id is the command's number.
    pub(crate) fn handling(mut self, cmds: &[u16]) -> Self {
        cmds.iter().for_each(|&cmd| self.handle(cmd, cmd.into(), None));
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
        let (now, ticket) = (self.now, self.last_ticket);
        self.update(|connection| connection.connect(now, ticket));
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
        self.update(|connection| connection.send(PacketParts::new(cmd, body.to_vec()))).map_err(|error| error.code())
    }

    pub(crate) fn request(&mut self, cmd: impl Into<Cmd>, body: &[u8], expects: Expectation) -> Ticket {
        self.last_ticket += 1;
        let (now, ticket, packet) = (self.now, self.last_ticket, PacketParts::new(cmd, body.to_vec()));
        self.update(|connection| connection.request(now, ticket, packet, expects));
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

/// What the network and the clock do.
impl Harness {
    pub(crate) fn socket_opens(&mut self) {
        self.update(Connection::handle_open);
    }

    pub(crate) fn socket_cannot_be_made(&mut self, cause: &str) {
        let now = self.now;
        self.update(|connection| connection.handle_open_failure(now, cause));
    }

    pub(crate) fn socket_begins_to_close(&mut self) {
        self.socket_closing = true;
    }

    pub(crate) fn socket_closes(&mut self, code: u16, reason: &str) {
        self.socket_closing = false;
        self.update(|connection| connection.handle_close(Some(code), reason));
    }

    pub(crate) fn receive(&mut self, bytes: &[u8]) {
        self.update(|connection| connection.handle_message(Message::Binary(bytes.to_vec())));
    }

    pub(crate) fn receive_text(&mut self, text: &str) {
        self.update(|connection| connection.handle_message(Message::Text(text.into())));
    }

    /// Lets time pass, waking the connection at its deadlines only.
    pub(crate) fn advance(&mut self, millis: Millis) {
        let end = self.now + millis;
        while let Some(due) = self.connection.deadline().filter(|due| *due <= end) {
            self.now = due;
            self.update(|connection| connection.handle_timeout(due));
            assert_ne!(self.connection.deadline(), Some(due), "a deadline outlived its timeout");
        }
        self.now = end;
    }

    /// A timer that fires whether or not anything is due.
    pub(crate) fn wake(&mut self) {
        let now = self.now;
        self.update(|connection| connection.handle_timeout(now));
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

    pub(crate) fn has_timer(&self) -> bool {
        self.connection.deadline().is_some()
    }
}

/// The driver.
impl Harness {
    fn update<T>(&mut self, change: impl FnOnce(&mut Connection) -> T) -> T {
        let result = change(&mut self.connection);
        self.perform_actions();
        while let Some(warning) = self.connection.poll_warning() {
            self.warnings.push(warning.code());
        }
        if !self.dispatching {
            self.dispatching = true;
            self.dispatch();
            self.dispatching = false;
        }
        result
    }

    fn perform_actions(&mut self) {
        let mut status = SocketStatus::default();
        status.closing |= self.socket_closing;
        while let Some(action) = self.connection.poll_action().or_else(|| self.connection.poll_transmit(status)) {
            match action {
                Action::OpenSocket => self.socket.push(Socket::Opened),
                Action::CloseSocket { code, reason } => self.socket.push(Socket::Closed(code, reason)),
                Action::Transmit(Message::Binary(bytes)) => self.socket.push(Socket::Sent(bytes)),
                Action::Transmit(Message::Text(text)) => self.socket.push(Socket::SentText(text.try_into().unwrap())),
                Action::StartTransform => match self.make_transform.as_ref().expect("a transform")() {
                    Ok(transform) => self.transform = Some(transform),
                    Err(error) => self.connection.handle_transformed(Direction::Incoming, Err(error)),
                },
                Action::Transform(direction, mut packet) => {
                    let result = self.transform.as_mut().expect("a started transform")(direction, &mut packet);
                    self.connection.handle_transformed(direction, result.map(|()| packet));
                }
                Action::Settle(ticket, result) => self.settle(ticket, result),
            }
        }
    }

    fn settle(&mut self, ticket: Ticket, result: Result<()>) {
        assert_eq!(self.outcomes.insert(ticket, result), None, "ticket {ticket} was settled twice");
    }

    fn dispatch(&mut self) {
        while let Some(step) = self.connection.poll_step() {
            match step {
                Step::Run(run) => self.deliver(run),
                Step::Reply(ticket, reply) => {
                    let result = reply.map(|packet| self.game.push(Game::Reply(ticket, packet.body().to_vec())));
                    self.settle(ticket, result);
                }
                Step::Unhandled(packet) => self.game.push(Game::Unhandled(packet.cmd().clone())),
                Step::Event(Event::Open) => self.game.push(Game::Open),
                Step::Event(Event::Close(close)) => {
                    self.game.push(Game::Close(close.error.as_ref().map(|error| error.code())));
                    self.last_close = Some(close);
                }
            }
        }
    }

    fn deliver(&mut self, run: Run) {
        let mut last = run.calls[0][1];
        for &[id, index, start, end] in &run.calls {
            if index != last && self.connection.is_run_stale() {
                break;
            }
            last = index;
            let body = &run.batch.bytes()[start as usize..end as usize];
            assert_eq!(run.batch.reader(index as usize).read_rest(), body, "Rust and JavaScript get one body");
            self.game.push(Game::Called(id, body.to_vec()));
            if let Some(reaction) = self.reactions.remove(&id) {
                reaction(self);
            }
        }
        self.connection.finish_run(run, last as usize);
    }
}
