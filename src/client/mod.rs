//! The API for games written in Rust.

mod callbacks;
#[cfg(feature = "netcode")]
mod clock;
mod game_loop;
mod guard;
mod hooks;
mod options;
mod pending;
mod receiver;
mod routing;
mod sending;
mod transform;
#[cfg(feature = "serde")]
mod typed;

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use callbacks::{Callbacks, Listeners};
#[cfg(feature = "netcode")]
pub use clock::ServerClock;
pub use game_loop::{Budget, Event};
pub use guard::Guard;
use hooks::Template;
pub use hooks::{Heartbeat, Link, Reconnect};
pub use options::Options;
pub use pending::Pending;
pub use receiver::Receiver;
pub use sending::{RequestOptions, SendOptions};
use tickwire_proto::{Close, Error, Pong, Reconnecting, Result, State, error};
pub use transform::Transform;

use tickwire_proto::internal::Driver;

use crate::browser::Browser;

thread_local! {
    static SHARED: RefCell<Option<Client>> = const { RefCell::new(None) };
}

/// A connection to a game server. Clones share it, and dropping the last one destroys it.
///
/// Handlers and listeners get the client as an argument. One that captures a clone instead keeps the client
/// alive until [`destroy`](Self::destroy).
#[derive(Clone)]
pub struct Client {
    driver: Rc<Driver<Callbacks>>,
}

impl Client {
    /// A closed client.
    pub fn new(options: Options) -> Result<Self> {
        let Options { config, endpoint, hooks, heartbeat } = options;
        let goodbye = hooks.goodbye.clone();
        let resumes = config.resume;
        let driver = Driver::new(config, Callbacks::new(hooks), |listener| Browser::new(endpoint, resumes, listener))?;
        let client = Self { driver };
        goodbye.map_or(Ok(()), |goodbye| client.check_signal(&goodbye))?;
        client.set_heartbeat(heartbeat)?;
        Ok(client)
    }

    /// Makes the one client that most games want, for [`shared`](Self::shared) to return.
    pub fn create_shared(options: Options) -> Result<Self> {
        if Self::shared().is_some() {
            return Err(error!(BadOption, "the shared client already has its options; destroy it first"));
        }
        let client = Self::new(options)?;
        SHARED.set(Some(client.clone()));
        Ok(client)
    }

    /// The client that [`create_shared`](Self::create_shared) made, until it is destroyed.
    pub fn shared() -> Option<Self> {
        SHARED.with_borrow(Clone::clone).filter(|client| !client.is_destroyed())
    }

    /// Destroys the shared client, if there is one.
    pub fn destroy_shared() {
        if let Some(client) = SHARED.take() {
            client.destroy();
        }
    }

    /// Where the connection stands.
    pub fn state(&self) -> State {
        self.driver.state()
    }

    /// Connects, or joins the attempt under way. It starts when called, awaited or not.
    pub fn connect(&self) -> Pending<()> {
        let (ticket, pending) = self.driver.game.connects.promise();
        self.driver.connect(ticket);
        pending
    }

    /// Closes with code 1000, after what was sent. Packets that the game has not seen yet are dropped. It can connect again.
    pub fn close(&self) {
        self.driver.close(None, "").expect("the default close code is valid");
    }

    /// Closes with 1000 or a code from 3000 to 4999, and a reason of at most 123 bytes.
    pub fn close_with(&self, code: u16, reason: &str) -> Result<()> {
        self.driver.close(Some(code), reason)
    }

    /// Closes for good, with no event, and drops every handler, listener and receiver.
    pub fn destroy(&self) {
        self.driver.destroy();
        self.driver.game.clear();
    }

    /// Starts, changes or stops the heartbeat.
    pub fn set_heartbeat(&self, heartbeat: Option<Heartbeat>) -> Result<()> {
        let (packet, config) = heartbeat.map(|Heartbeat { packet, config }| (packet, config)).unzip();
        packet.as_ref().map_or(Ok(()), |packet| self.check_signal(packet))?;
        self.driver.set_heartbeat(config)?;
        self.driver.game.heartbeat.replace(packet);
        Ok(())
    }

    fn check_signal(&self, template: &Template) -> Result<()> {
        let packet = template.write(&self.driver.format())?;
        self.driver.check_signal(packet.borrowed())
    }

    /// Asks the server for its time, which [`on_pong`](Self::on_pong) gets. `false` unless open with resume.
    pub fn ping(&self) -> bool {
        self.driver.ping()
    }

    /// Calls `listener` with each answer to a [`ping`](Self::ping).
    pub fn on_pong(&self, listener: impl FnMut(&Client, &Pong) + 'static) -> Guard {
        self.listen(|game| &game.pong, listener)
    }

    /// Calls `listener` before each wait for an attempt to reconnect.
    pub fn on_reconnecting(&self, listener: impl FnMut(&Client, &Reconnecting) + 'static) -> Guard {
        self.listen(|game| &game.reconnecting, listener)
    }

    /// Calls `listener` whenever the connection opens, for the first time or again.
    pub fn on_open(&self, mut listener: impl FnMut(&Client) + 'static) -> Guard {
        self.listen(|game| &game.open, move |client, ()| listener(client))
    }

    /// Calls `listener` when the connection has ended, and no attempt follows.
    pub fn on_close(&self, listener: impl FnMut(&Client, &Close) + 'static) -> Guard {
        self.listen(|game| &game.close, listener)
    }

    /// Calls `listener` with each warning. While nothing listens, they go to the console.
    pub fn on_warning(&self, listener: impl FnMut(&Client, &Error) + 'static) -> Guard {
        self.listen(|game| &game.warning, listener)
    }

    /// Calls `listener` whenever a handler fails. While nothing listens, that goes to the console.
    pub fn on_error(&self, listener: impl FnMut(&Client, &Error) + 'static) -> Guard {
        self.listen(|game| &game.error, listener)
    }

    fn listen<T: 'static>(
        &self,
        list: fn(&Callbacks) -> &Listeners<T>,
        listener: impl FnMut(&Client, &T) + 'static,
    ) -> Guard {
        let id = list(&self.driver.game).add(listener);
        self.keep_nothing_if_destroyed();
        Guard::new(self, move |client| list(&client.driver.game).remove(id))
    }

    /// A closure that holds a clone would otherwise keep a destroyed client for ever.
    fn keep_nothing_if_destroyed(&self) {
        if self.is_destroyed() {
            self.driver.game.clear();
        }
    }

    fn is_destroyed(&self) -> bool {
        self.driver.is_destroyed()
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("state", &self.state()).finish_non_exhaustive()
    }
}
