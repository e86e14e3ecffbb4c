//! The one loop that runs a client, in a browser and in the tests' virtual time alike.
//!
//! The game's code runs with nothing borrowed, so it may call back in at any point. Such a call changes the state,
//! and leaves what follows from that to the loop that is already running.

mod calls;
mod dispatch;
mod game;
mod outputs;
mod platform;
mod receive;

use std::cell::{Cell, RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

pub use dispatch::{Budget, Polled};
pub use game::{Direction, Game};
pub use platform::{Listener, Platform, SocketEvent, Wakeup};

use super::connection::Connection;
use crate::config::{Config, Flush};
use crate::framing::Deframer;
use crate::router::Router;
use crate::{Dispatch, Error, Result, State};

/// A client, between its [`Platform`] and its [`Game`]. Dropping it destroys it.
pub struct Driver<G: Game> {
    /// The game's side.
    pub game: G,
    /// The world's side.
    pub platform: G::Platform,
    /// What callbacks hold, so that they keep no client alive.
    pub weak: Weak<Self>,
    connection: RefCell<Connection>,
    router: RefCell<Router>,
    /// The session's. It is taken out while it runs, since a codec is the game's code.
    deframer: Cell<Option<Box<Deframer>>>,
    /// What the socket reported while the driver was busy, which a look-alike may.
    socket_events: RefCell<VecDeque<SocketEvent>>,
    warnings: RefCell<VecDeque<Error>>,
    watches_visibility: bool,
    microtask_is_queued: Cell<bool>,
    /// A message is being cut, or the connection's outputs are being carried out.
    is_busy: Cell<bool>,
    is_dispatching: Cell<bool>,
    is_warning: Cell<bool>,
}

impl<G: Game> Driver<G> {
    /// A closed client. `make_platform` gets what the platform must report to.
    pub fn new(
        config: Config,
        game: G,
        make_platform: impl FnOnce(Weak<dyn Listener>) -> G::Platform,
    ) -> Result<Rc<Self>> {
        let dispatch = config.dispatch;
        let connection = RefCell::new(Connection::new(config)?);
        Ok(Rc::new_cyclic(|weak: &Weak<Self>| Self {
            game,
            platform: make_platform(weak.clone()),
            weak: weak.clone(),
            connection,
            router: RefCell::new(Router::new(dispatch)),
            deframer: Cell::new(None),
            socket_events: RefCell::default(),
            warnings: RefCell::default(),
            watches_visibility: dispatch == Dispatch::ManualWhileVisible,
            microtask_is_queued: Cell::new(false),
            is_busy: Cell::new(false),
            is_dispatching: Cell::new(false),
            is_warning: Cell::new(false),
        }))
    }

    /// The borrow must end before any of the game's code runs.
    fn connection(&self) -> RefMut<'_, Connection> {
        self.connection.borrow_mut()
    }

    /// The same holds for this one.
    fn router(&self) -> RefMut<'_, Router> {
        self.router.borrow_mut()
    }

    /// Changes the connection, then does all that follows from the change.
    fn update<T>(&self, change: impl FnOnce(&mut Connection) -> T) -> T {
        self.look_at_clock();
        let result = change(&mut self.connection());
        self.drive();
        result
    }

    fn look_at_clock(&self) {
        let now = self.platform.now();
        self.connection().set_time(now);
    }

    fn look_at_page(&self) {
        if self.watches_visibility {
            let is_hidden = self.platform.is_page_hidden();
            self.router().set_page_hidden(is_hidden);
        }
    }

    fn drive(&self) {
        if self.is_dispatching.get() && self.router().is_run_stale() {
            self.game.interrupt();
        }
        if self.is_busy.replace(true) {
            return;
        }
        self.carry_out_outputs();
        self.is_busy.set(false);

        self.emit_warnings();
        self.look_at_page();
        let by_itself = self.router().dispatches_by_itself();
        self.dispatch(if by_itself { Budget::ALL } else { Budget::NONE });
        self.arm();
    }

    fn queue_warning(&self, warning: Error) {
        self.warnings.borrow_mut().push_back(warning);
    }

    /// Warnings wait for no packet and no hold.
    fn emit_warnings(&self) {
        let next = || self.warnings.borrow_mut().pop_front();
        while let Some(warning) = next() {
            self.emit_warning(&warning);
        }
    }

    /// A warning that a warning's listener causes goes to the console, or the two would loop for ever.
    fn emit_warning(&self, warning: &Error) {
        let is_nested = self.is_warning.replace(true);
        G::warn(self, warning, !is_nested);
        self.is_warning.set(is_nested);
    }

    /// Sets up what must wake the driver, and releases what need not.
    fn arm(&self) {
        let connection = self.connection();
        let (deadline, state, wants_microtask) =
            (connection.deadline(), connection.state(), connection.wants_microtask());
        // A page that is away must hear of its return, however the client stands by then.
        let watches_page = state != State::Closed || connection.waits_for_page();
        drop(connection);
        self.platform.set_timer(deadline);
        self.platform.watch_page(watches_page);
        if wants_microtask {
            self.queue_microtask();
        }
    }

    fn queue_microtask(&self) {
        if !self.microtask_is_queued.replace(true) {
            self.platform.queue_microtask();
        }
    }

    fn handle(&self, wakeup: Wakeup) {
        if let Wakeup::Socket(event) = wakeup {
            return self.report(event);
        }
        self.look_at_clock();
        let (mut connection, mut router) = (self.connection(), self.router());
        match wakeup {
            Wakeup::Timer(now) => connection.handle_timeout(now),
            Wakeup::Microtask => {
                self.microtask_is_queued.set(false);
                if connection.config().flush() == Flush::Microtask {
                    connection.flush();
                }
                // A game that pumps has let the code that awaits a reply run by the time that it pumps again.
                if !router.dispatches_by_itself() {
                    router.set_paused(false);
                }
            }
            Wakeup::NextTask => router.set_paused(false),
            Wakeup::Online => connection.handle_online(),
            Wakeup::PageLeaving => connection.handle_page_leaving(),
            Wakeup::PageLeft => connection.handle_page_left(),
            Wakeup::PageRestored => connection.handle_page_restored(),
            Wakeup::Socket(_) | Wakeup::Visibility => {}
        }
        drop((connection, router));
        self.drive();
    }
}

impl<G: Game> Listener for Driver<G> {
    fn wake(&self, wakeup: Wakeup) {
        let mut wakeup = Some(wakeup);
        self.game.enter(&mut || wakeup.take().into_iter().for_each(|wakeup| self.handle(wakeup)));
    }

    fn buffer(&self) -> Vec<u8> {
        self.spare_buffer()
    }
}

impl<G: Game> Drop for Driver<G> {
    fn drop(&mut self) {
        self.destroy();
    }
}
