//! Runs a [`Connection`] in a browser. The Rust `Client` and the JavaScript bindings are both a [`Game`] on it.

mod actions;
mod dispatch;
mod next_task;
mod page;
mod socket;
mod timer;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

pub(crate) use dispatch::Budget;
use next_task::NextTask;
use page::Page;
pub(crate) use socket::SocketFactory;
#[cfg(feature = "js")]
pub(crate) use socket::to_array;
use socket::{Listener, Socket, SocketEvent};
use tickwire_proto::internal::{
    Attempt, Config, Connection, Direction, Event, HandlerId, Marks, Run, SUBPROTOCOL, Signal, Ticket,
};
use tickwire_proto::{Close, Dispatch, Error, Packet, PacketParts, Result, State};
use timer::Timer;
pub(crate) use timer::now;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = queueMicrotask)]
    fn queue_microtask(callback: &JsValue);
}

/// The game's side of a driver. Every method may call back into the driver.
pub(crate) trait Game: Sized + 'static {
    /// Makes the run's calls until it ends or is interrupted, and returns the index of the last packet called.
    fn deliver(driver: &Driver<Self>, run: &Run) -> usize;
    /// Stops the current [`deliver`](Self::deliver) before its next packet.
    fn interrupt(&self);
    fn emit(driver: &Driver<Self>, event: &Event);
    /// Returns whether anything listened.
    fn warn(driver: &Driver<Self>, warning: &Error) -> bool;
    /// Ends a `connect`, or with a packet a request.
    fn settle(&self, ticket: Ticket, result: Result<Option<Packet>>);

    /// Only the JavaScript developer tools have a tap.
    fn tap(&self, _packet: &Packet, _handler: Option<HandlerId>) {}

    /// Calls [`Connection::handle_url`], now or later.
    fn find_url(driver: &Driver<Self>, attempt: Attempt);
    /// Calls [`Connection::handle_login`], now or later.
    fn log_in(driver: &Driver<Self>, attempt: Attempt);
    fn should_reconnect(&self, cause: &Close, attempt: usize) -> bool;
    /// `None` if it could not be made, which the game has been told.
    fn compose(driver: &Driver<Self>, signal: Signal) -> Option<PacketParts>;
    fn start_transform(&self) -> Result<()>;
    fn transform(&self, direction: Direction, packet: PacketParts) -> Result<PacketParts>;
}

/// What sockets are made with.
#[derive(Clone, Default)]
pub(crate) struct Endpoint {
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
    socket: Cell<Option<Box<Socket>>>,
    /// The buffer of the message whose event is being handled. JavaScript's readers can use it with no copy.
    pub(crate) last_message: Cell<Option<JsValue>>,
    /// What the socket reported while an action was under way, which a look-alike may.
    socket_events: RefCell<Vec<SocketEvent>>,
    timer: Timer,
    page: Cell<Option<Page>>,
    microtask_is_queued: Cell<bool>,
    after_reply: Cell<Option<NextTask>>,
    performing: Cell<bool>,
    dispatching: Cell<bool>,
    warning: Cell<bool>,
}

impl<G: Game> Driver<G> {
    pub(crate) fn new(config: Config, mut endpoint: Endpoint, game: G) -> Result<Rc<Self>> {
        if config.resume {
            endpoint.protocols.push(SUBPROTOCOL.to_owned());
        }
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
            page: Cell::new(None),
            microtask_is_queued: Cell::new(false),
            after_reply: Cell::new(None),
            performing: Cell::new(false),
            dispatching: Cell::new(false),
            warning: Cell::new(false),
        }))
    }

    /// The one way to the connection. `access` must run no game code, which may call back in here.
    #[inline(always)]
    pub(crate) fn with<T>(&self, access: impl FnOnce(&mut Connection) -> T) -> T {
        access(&mut self.connection.borrow_mut())
    }

    /// Changes the connection, then does all that follows from the change.
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Connection) -> T) -> T {
        self.look_around();
        let result = self.with(change);
        self.drive();
        result
    }

    /// Queues a packet. Only the first of a batch needs the clock, and the work that follows a change.
    pub(crate) fn send(&self, packet: PacketParts, marks: Marks) -> Result<bool> {
        let only_joins =
            marks.ttl.is_none() && marks.link.is_none() && self.with(|connection| connection.is_gathering());
        if !only_joins {
            self.look_around();
        }
        let accepted = self.with(|connection| connection.send(packet, marks))?;
        if !(only_joins && accepted) {
            self.drive();
        }
        Ok(accepted)
    }

    fn look_around(&self) {
        self.look_at_clock();
        self.look_at_page();
    }

    fn look_at_clock(&self) {
        let now = now();
        self.with(|connection| connection.set_time(now));
    }

    fn look_at_page(&self) {
        if self.with(|connection| connection.config().dispatch == Dispatch::ManualWhileVisible) {
            let is_hidden = page::is_hidden();
            self.with(|connection| connection.set_page_hidden(is_hidden));
        }
    }

    fn drive(&self) {
        if self.dispatching.get() && self.with(|connection| connection.is_run_stale()) {
            self.game.interrupt();
        }
        // A call from inside an action leaves the rest to the loop that it is in, which keeps the order.
        if self.performing.replace(true) {
            return;
        }
        self.perform_actions();
        self.performing.set(false);

        while let Some(warning) = self.with(Connection::poll_warning) {
            self.warn(&warning);
        }
        let by_itself = self.with(|connection| connection.dispatches_by_itself());
        self.dispatch(if by_itself { Budget::ALL } else { Budget::NONE });
        self.arm();
    }

    /// A warning that a warning's listener causes goes to the console, or the two would loop for ever.
    fn warn(&self, warning: &Error) {
        let is_nested = self.warning.replace(true);
        if is_nested || !G::warn(self, warning) {
            web_sys::console::warn_1(&format!("tickwire: {}", warning).into());
        }
        self.warning.set(is_nested);
    }

    /// Sets up what must wake the driver, and releases what need not.
    fn arm(&self) {
        let (deadline, state, wants_microtask) = self.with(|c| (c.deadline(), c.state(), c.wants_microtask()));
        self.timer.arm(deadline, || {
            let weak = self.weak.clone();
            move || {
                let Some(driver) = weak.upgrade() else { return };
                driver.look_around();
                driver.with(|connection| connection.handle_timeout(driver.timer.expire()));
                driver.drive();
            }
        });
        if wants_microtask {
            self.queue_microtask();
        }
        let page = self.page.take();
        if state != State::Closed {
            let on_event = |driver: &Self, event| driver.wake(page::meaning(&event));
            self.page.set(page.or_else(|| Some(Page::watch(self.listener(on_event)))));
        }
    }

    fn queue_microtask(&self) {
        if self.microtask_is_queued.replace(true) {
            return;
        }
        // A microtask cannot be called off, so it owns its closure, which may outlive the driver, until it has run.
        let (weak, owner) = (self.weak.clone(), Rc::new(Cell::new(None::<Listener>)));
        let itself = Rc::clone(&owner);
        let listener = Listener::new(move |_| {
            itself.set(None);
            if let Some(driver) = weak.upgrade() {
                driver.microtask_is_queued.set(false);
                driver.wake(Connection::handle_microtask);
            }
        });
        queue_microtask(listener.as_ref());
        owner.set(Some(listener));
    }

    /// [`update`](Self::update) for the driver's own callbacks, which share one copy of it.
    #[inline(never)]
    fn wake(&self, change: fn(&mut Connection)) {
        self.update(change);
    }

    fn listener(&self, call: fn(&Self, JsValue)) -> Listener {
        let weak = self.weak.clone();
        Listener::new(move |event| {
            if let Some(driver) = weak.upgrade() {
                call(&driver, event);
            }
        })
    }
}

impl<G: Game> Drop for Driver<G> {
    fn drop(&mut self) {
        self.wake(Connection::destroy);
    }
}
