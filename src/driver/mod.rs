//! Runs a [`Connection`] in a browser. The Rust `Client` and the JavaScript bindings are both a [`Game`] on it.

mod next_task;
mod socket;
mod timer;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use next_task::NextTask;
pub(crate) use socket::SocketFactory;
#[cfg(feature = "js")]
pub(crate) use socket::to_array;
use socket::{Listener, Socket, SocketEvent};
use tickwire_proto::internal::{Action, Config, Connection, Direction, Event, Registry, Run, Step, Ticket, pop_front};
use tickwire_proto::{Error, Packet, PacketParts, Result, error};
use timer::Timer;
pub(crate) use timer::now;
use wasm_bindgen::JsValue;

/// The game's side of a driver. Every method may call back into the driver.
pub(crate) trait Game: Sized + 'static {
    /// Makes the run's calls until it ends or is interrupted, and returns the index of the last packet called.
    fn deliver(driver: &Driver<Self>, run: &Run) -> usize;
    /// Stops the current [`deliver`](Self::deliver) before its next packet.
    fn interrupt(&self);
    fn emit(driver: &Driver<Self>, event: Event);
    /// Returns whether anything listened.
    fn warn(driver: &Driver<Self>, warning: &Error) -> bool;
    /// Ends a `connect`, or with a packet a request.
    fn settle(&self, ticket: Ticket, result: Result<Option<Packet>>);
    fn start_transform(&self) -> Result<()>;
    fn transform(&self, direction: Direction, packet: PacketParts) -> Result<PacketParts>;
}

/// Where to connect, and with what.
#[derive(Clone, Default)]
pub(crate) struct Endpoint {
    pub(crate) url: String,
    pub(crate) protocols: Vec<String>,
    pub(crate) factory: Option<SocketFactory>,
}

pub(crate) struct Driver<G: Game> {
    pub(crate) game: G,
    /// What callbacks hold, so that they keep no client alive.
    pub(crate) weak: Weak<Self>,
    /// Borrowed only by [`Self::with`], and never while game code runs.
    connection: RefCell<Connection>,
    endpoint: Endpoint,
    /// Only [`Self::perform_actions`] touches it.
    socket: Cell<Option<Socket>>,
    /// The buffer of the message whose event is being handled. JavaScript's readers can use it with no copy.
    pub(crate) last_message: Cell<Option<JsValue>>,
    /// What the socket reported while an action was under way, which a look-alike may.
    socket_events: RefCell<Vec<SocketEvent>>,
    timer: Timer,
    after_reply: Cell<Option<NextTask>>,
    performing: Cell<bool>,
    dispatching: Cell<bool>,
    warning: Cell<bool>,
}

impl<G: Game> Driver<G> {
    pub(crate) fn new(config: Config, endpoint: Endpoint, game: G) -> Result<Rc<Self>> {
        let connection = RefCell::new(Connection::new(config)?);
        Ok(Rc::new_cyclic(|weak| Self {
            game,
            weak: weak.clone(),
            connection,
            endpoint,
            socket: Cell::new(None),
            last_message: Cell::new(None),
            socket_events: RefCell::default(),
            timer: Timer::default(),
            after_reply: Cell::new(None),
            performing: Cell::new(false),
            dispatching: Cell::new(false),
            warning: Cell::new(false),
        }))
    }

    /// The one way to the connection. `access` must run no game code, which may call back in here.
    pub(crate) fn with<T>(&self, access: impl FnOnce(&mut Connection) -> T) -> T {
        access(&mut self.connection.borrow_mut())
    }

    /// Changes the connection, then does all that follows from the change.
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Connection) -> T) -> T {
        let result = self.with(change);
        self.drive();
        result
    }

    fn drive(&self) {
        if self.dispatching.get() && self.with(|connection| connection.is_run_stale()) {
            self.game.interrupt();
        }
        // A call from inside an action leaves the rest to the loop that it is in, which keeps the order.
        if exclusively(&self.performing, || self.perform_actions()) {
            self.emit_warnings();
            exclusively(&self.dispatching, || self.dispatch());
            self.arm_timer();
        }
    }

    fn perform_actions(&self) {
        let mut socket = self.socket.take();
        while let Some(action) = self.next_action(socket.as_ref()) {
            match action {
                Action::OpenSocket => socket = self.open_socket(),
                Action::CloseSocket { code, reason } => {
                    if let Some(socket) = socket.take() {
                        socket.close(code, &reason);
                    }
                    self.socket_events.borrow_mut().clear();
                }
                Action::Transmit(message) => {
                    if socket.as_ref().is_none_or(|socket| socket.send(&message).is_err()) {
                        self.with(|connection| connection.handle_close(None, ""));
                    }
                }
                Action::Settle(ticket, result) => self.game.settle(ticket, result.map(|()| None)),
                Action::StartTransform => {
                    if let Err(error) = self.game.start_transform() {
                        self.with(|connection| connection.handle_transformed(Direction::Incoming, Err(error)));
                    }
                }
                Action::Transform(direction, packet) => {
                    let result = self.game.transform(direction, packet);
                    self.with(|connection| connection.handle_transformed(direction, result));
                }
            }
        }
        self.socket.set(socket);
    }

    fn next_action(&self, socket: Option<&Socket>) -> Option<Action> {
        loop {
            if let Some(action) = self.with(Connection::poll_action) {
                return Some(action);
            }
            let Some(event) = pop_front(&mut self.socket_events.borrow_mut()) else { break };
            self.with(|connection| self.handle_socket_event(connection, event));
        }
        let status = socket.filter(|_| self.with(|connection| connection.wants_transmit()))?.status();
        self.with(|connection| connection.poll_transmit(status))
    }

    fn handle_socket_event(&self, connection: &mut Connection, event: SocketEvent) {
        match event {
            SocketEvent::Open => connection.handle_open(),
            SocketEvent::Message(message, buffer) => {
                self.last_message.set(buffer);
                connection.handle_message(message);
            }
            SocketEvent::Unreadable => {
                connection.warn(error!(BadMessage, "skipped a message that is neither bytes nor text"));
            }
            SocketEvent::Close(code, reason) => connection.handle_close(code, &reason),
        }
    }

    fn open_socket(&self) -> Option<Socket> {
        let weak = self.weak.clone();
        let report = move |event| {
            let Some(driver) = weak.upgrade() else { return };
            driver.socket_events.borrow_mut().push(event);
            driver.drive();
            driver.last_message.set(None);
        };
        let Endpoint { url, protocols, factory } = &self.endpoint;
        let opened = Socket::open(url, protocols, factory.as_ref(), Rc::new(report));
        opened.map_err(|cause| self.with(|connection| connection.handle_open_failure(now(), &cause))).ok()
    }

    fn dispatch(&self) {
        while let Some(step) = self.with(Connection::poll_step) {
            match step {
                Step::Run(run) => {
                    let last = G::deliver(self, &run);
                    self.with(|connection| connection.finish_run(run, last));
                }
                Step::Reply(ticket, reply) => {
                    self.game.settle(ticket, reply.map(Some));
                    self.yield_to_game();
                }
                Step::Unhandled(packet) => self.warn(&Registry::unknown(packet.cmd())),
                Step::Event(event) => G::emit(self, event),
            }
        }
    }

    /// Goes on with dispatch once the code that awaits a reply has run.
    fn yield_to_game(&self) {
        let task = NextTask::new(self.listener(|driver| {
            driver.after_reply.set(None);
            driver.update(Connection::resume_dispatch);
        }));
        if task.is_none() {
            self.with(Connection::resume_dispatch);
        }
        self.after_reply.set(task);
    }

    fn listener(&self, call: fn(&Self)) -> Listener {
        let weak = self.weak.clone();
        Listener::new(move |_| weak.upgrade().map_or((), |driver| call(&driver)))
    }

    fn emit_warnings(&self) {
        while let Some(warning) = self.with(Connection::poll_warning) {
            self.warn(&warning);
        }
    }

    /// A warning that a warning's listener causes goes to the console, or the two would loop for ever.
    fn warn(&self, warning: &Error) {
        let mut heard = false;
        exclusively(&self.warning, || heard = G::warn(self, warning));
        if !heard {
            web_sys::console::warn_1(&format!("tickwire: {warning}").into());
        }
    }

    fn arm_timer(&self) {
        self.timer.arm(self.with(|connection| connection.deadline()), || {
            let weak = self.weak.clone();
            move || {
                let Some(driver) = weak.upgrade() else { return };
                let now = driver.timer.expire();
                driver.update(|connection| connection.handle_timeout(now));
            }
        });
    }
}

impl<G: Game> Drop for Driver<G> {
    fn drop(&mut self) {
        self.update(Connection::destroy);
    }
}

/// Runs `work` unless this call comes from inside it, and returns whether it did.
fn exclusively(busy: &Cell<bool>, work: impl FnOnce()) -> bool {
    if busy.replace(true) {
        return false;
    }
    work();
    busy.set(false);
    true
}
