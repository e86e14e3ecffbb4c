//! Keeps a Rust game's closures, and calls them for the driver.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use tickwire_proto::internal::{Attempt, Direction, Driver, Event, Game, HandlerId, Run, Signal, Ticket};
use tickwire_proto::{Close, Cmd, Error, Packet, PacketParts, Pong, Reader, Reconnecting, Result, error};

use super::hooks::{self, Hooks, Template, Url};
use super::pending::Promises;
use super::{Client, Link, Receiver, Transform};
use crate::browser::Browser;

/// A number that nothing else on this thread has.
pub(super) fn unique_id() -> u32 {
    thread_local!(static LAST: Cell<u32> = const { Cell::new(0) });
    LAST.set(LAST.get().wrapping_add(1));
    LAST.get()
}

type HandlerFn = dyn FnMut(&Client, &mut Reader<'_>) -> Result<()>;

/// A handler or an observer.
pub(super) struct Handler {
    pub(super) id: HandlerId,
    pub(super) cmd: Cmd,
    call: RefCell<Box<HandlerFn>>,
}

impl Handler {
    pub(super) fn new<T>(cmd: Cmd, mut call: impl FnMut(&Client, &mut Reader<'_>) -> Result<T> + 'static) -> Rc<Self> {
        let call: Box<HandlerFn> = Box::new(move |client, reader| call(client, reader).map(drop));
        Rc::new(Self { id: unique_id(), cmd, call: RefCell::new(call) })
    }
}

type Listener<T> = Rc<RefCell<dyn FnMut(&Client, &T)>>;

/// The listeners of one event.
pub(super) struct Listeners<T>(RefCell<BTreeMap<u32, Listener<T>>>);

impl<T> Default for Listeners<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Listeners<T> {
    pub(super) fn add(&self, listener: impl FnMut(&Client, &T) + 'static) -> u32 {
        let id = unique_id();
        self.0.borrow_mut().insert(id, Rc::new(RefCell::new(listener)));
        id
    }

    pub(super) fn remove(&self, id: u32) {
        drop_unborrowed(&self.0, id);
    }

    /// Returns whether anything listened.
    fn emit(&self, client: &Client, value: &T) -> bool {
        let ids: Vec<u32> = self.0.borrow().keys().copied().collect();
        for id in &ids {
            let listener = self.0.borrow().get(id).cloned();
            if let Some(listener) = listener {
                listener.borrow_mut()(client, value);
            }
        }
        !ids.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Callbacks {
    pub(super) reconnecting: Listeners<Reconnecting>,
    pub(super) pong: Listeners<Pong>,
    pub(super) open: Listeners<()>,
    pub(super) close: Listeners<Close>,
    pub(super) warning: Listeners<Error>,
    pub(super) error: Listeners<Error>,
    pub(super) receivers: RefCell<Vec<Receiver>>,
    handlers: RefCell<BTreeMap<HandlerId, Rc<Handler>>>,
    pub(super) connects: Promises<()>,
    pub(super) replies: Promises<Packet>,
    /// `None` once the client is destroyed.
    hooks: RefCell<Option<Rc<Hooks>>>,
    pub(super) heartbeat: RefCell<Option<Template>>,
    transform: Cell<Option<Box<dyn Transform>>>,
    interrupted: Cell<bool>,
}

impl Callbacks {
    pub(super) fn new(hooks: Hooks) -> Self {
        Self { hooks: RefCell::new(Some(Rc::new(hooks))), ..Self::default() }
    }

    fn hooks(&self) -> Option<Rc<Hooks>> {
        self.hooks.borrow().clone()
    }

    pub(super) fn insert(&self, handler: &Rc<Handler>) {
        self.handlers.borrow_mut().insert(handler.id, Rc::clone(handler));
    }

    pub(super) fn remove(&self, id: HandlerId) {
        drop_unborrowed(&self.handlers, id);
    }

    pub(super) fn clear(&self) {
        self.receivers.take().iter().for_each(|receiver| receiver.set_client(None));
        drop((self.handlers.take(), self.transform.take(), self.hooks.take(), self.heartbeat.take()));
        drop((self.reconnecting.0.take(), self.pong.0.take()));
        drop((self.open.0.take(), self.close.0.take(), self.warning.0.take(), self.error.0.take()));
    }
}

/// Dropping a closure drops what it captured, which is game code too and may hold a `Guard`.
fn drop_unborrowed<T>(map: &RefCell<BTreeMap<u32, T>>, id: u32) {
    let removed = map.borrow_mut().remove(&id);
    drop(removed);
}

/// `None` while the driver is being dropped.
fn client_of(driver: &Driver<Callbacks>) -> Option<Client> {
    driver.weak.upgrade().map(|driver| Client { driver })
}

impl Game for Callbacks {
    type Platform = Browser;

    fn deliver(driver: &Driver<Self>, run: &Run) -> usize {
        let game = &driver.game;
        let mut packet = run.calls[0][1];
        let Some(client) = client_of(driver) else { return packet as usize };
        game.interrupted.set(false);

        // A run uses few handlers many times over, so each is looked up once.
        let mut recent: [Option<Rc<Handler>>; 8] = Default::default();
        for &[id, index, ..] in &run.calls {
            if game.interrupted.get() && index != packet {
                break;
            }
            packet = index;
            let slot = &mut recent[id as usize % 8];
            // After an interruption, the handler may have been removed.
            if slot.as_ref().is_none_or(|handler| handler.id != id) || game.interrupted.get() {
                let handler = game.handlers.borrow().get(&id).cloned();
                *slot = handler;
            }
            let Some(handler) = slot else { continue };
            let result = handler.call.borrow_mut()(&client, &mut run.batch.reader(index as usize));
            if let Err(cause) = result {
                let error = error!(HandlerFailed, "the handler for command {} failed: {}", handler.cmd, cause);
                let error = error.about(&handler.cmd).caused_by(cause);
                if !game.error.emit(&client, &error) {
                    web_sys::console::error_1(&format!("tickwire: {error}").into());
                }
            }
        }
        packet as usize
    }

    fn interrupt(&self) {
        self.interrupted.set(true);
    }

    fn emit(driver: &Driver<Self>, event: &Event) {
        let Some(client) = client_of(driver) else { return };
        match event {
            Event::Pong(pong) => driver.game.pong.emit(&client, pong),
            Event::Open => driver.game.open.emit(&client, &()),
            Event::Close(close) => driver.game.close.emit(&client, close),
            Event::Reconnecting(attempt) => driver.game.reconnecting.emit(&client, attempt),
        };
    }

    fn warn(driver: &Driver<Self>, warning: &Error, may_listen: bool) {
        if !(may_listen && client_of(driver).is_some_and(|client| driver.game.warning.emit(&client, warning))) {
            web_sys::console::warn_1(&format!("tickwire: {warning}").into());
        }
    }

    fn settle(&self, ticket: Ticket, result: Result<Option<Packet>>) {
        match result {
            Ok(None) => self.connects.settle(ticket, Ok(())),
            Ok(Some(reply)) => self.replies.settle(ticket, Ok(reply)),
            Err(error) => {
                self.connects.settle(ticket, Err(error.clone()));
                self.replies.settle(ticket, Err(error));
            }
        }
    }

    fn find_url(driver: &Driver<Self>, attempt: Attempt) {
        match driver.game.hooks().map(|hooks| hooks.url.clone()) {
            Some(Url::Fixed(url)) => driver.url_found(attempt, Ok(url)),
            Some(Url::Hook(hook)) => hooks::finish(driver, "url", hook(), move |it, url| it.url_found(attempt, url)),
            None => {}
        }
    }

    fn start_session(driver: &Driver<Self>, attempt: Attempt) {
        driver.game.transform.set(driver.game.hooks().and_then(|hooks| Some(hooks.transform.as_ref()?())));
        let Some(hook) = driver.game.hooks().and_then(|hooks| hooks.on_connect.clone()) else {
            return driver.logged_in(attempt, Ok(()));
        };
        let login = hook(Link { driver: driver.weak.clone(), attempt });
        hooks::finish(driver, "on_connect", login, move |driver, outcome| driver.logged_in(attempt, outcome));
    }

    fn should_reconnect(&self, cause: &Close, attempt: usize) -> bool {
        self.hooks().and_then(|hooks| hooks.should_reconnect.clone()).is_none_or(|hook| hook(cause, attempt))
    }

    fn compose(driver: &Driver<Self>, signal: Signal) -> Option<PacketParts> {
        let template = match signal {
            Signal::Heartbeat => driver.game.heartbeat.borrow().clone(),
            Signal::Goodbye => driver.game.hooks()?.goodbye.clone(),
        };
        template?.write(&driver.format()).map_err(|warning| driver.warn(warning)).ok()
    }

    fn transform(&self, direction: Direction, mut packet: PacketParts) -> Result<PacketParts> {
        let Some(mut transform) = self.transform.take() else { return Ok(packet) };
        let result = match direction {
            Direction::Incoming => transform.incoming(&mut packet),
            Direction::Outgoing => transform.outgoing(&mut packet),
        };
        self.transform.set(Some(transform));
        result
            .map(|()| packet)
            .map_err(|cause| error!(TransformFailed, "the transform failed: {}", cause).caused_by(cause))
    }
}
