//! The methods of [`Client`] that decide which function gets a packet, and when.

use std::rc::Rc;

use tickwire_proto::internal::{Quoted, ReceiverId, Router};
use tickwire_proto::{Cmd, Error, Reader, Result, error};

use super::callbacks::Handler;
use super::{Client, Guard, Receiver};

impl Client {
    /// Makes `handler` the one for `cmd`. If there is one already, the new one takes over with a warning.
    ///
    /// An error that it returns goes to [`on_error`](Self::on_error), and later packets still arrive.
    pub fn handle<T>(
        &self,
        cmd: impl Into<Cmd>,
        handler: impl FnMut(&Client, &mut Reader<'_>) -> Result<T> + 'static,
    ) -> &Self {
        self.add_handler(&Handler::new(cmd.into(), handler), None);
        self
    }

    /// Removes the newest handler that [`handle`](Self::handle) added for `cmd`.
    pub fn unhandle(&self, cmd: impl Into<Cmd>) -> &Self {
        self.remove_handler(cmd.into(), None);
        self
    }

    /// Calls `observer` with each packet of `cmd`, after its handler and with a reader of its own.
    pub fn observe<T>(
        &self,
        cmd: impl Into<Cmd>,
        observer: impl FnMut(&Client, &mut Reader<'_>) -> Result<T> + 'static,
    ) -> Guard {
        let observer = Handler::new(cmd.into(), observer);
        let id = observer.id;
        if let Some(cmd) = self.keep(&observer) {
            self.driver.change_router(&|router| router.observe(cmd.clone(), id));
        }
        Guard::new(self, move |client| {
            client.driver.change_router(&|router| router.unobserve(id));
            client.driver.game.remove(id);
        })
    }

    /// Adds all of a receiver's handlers.
    pub fn add_receiver(&self, receiver: &Receiver) -> &Self {
        if receiver.client().is_some_and(|other| !Rc::ptr_eq(&other.driver, &self.driver)) {
            let warning = error!(AlreadyRegistered, "receiver {} belongs to another client", Quoted(receiver.name()));
            self.driver.warn(warning);
            return self;
        }
        if receiver.client().is_none() {
            receiver.set_client(Some(self));
            self.driver.game.receivers.borrow_mut().push(receiver.clone());
        }
        let routes = receiver.handlers().iter().filter_map(|handler| Some((self.keep(handler)?, handler.id))).collect();
        self.keep_nothing_if_destroyed();
        self.driver.add_receiver(receiver.id(), receiver.name(), routes);
        self
    }

    /// Removes all of a receiver's handlers. It can be added again.
    pub fn remove_receiver(&self, receiver: &Receiver) -> &Self {
        let game = &self.driver.game;
        let index = game.receivers.borrow().iter().position(|added| added.id() == receiver.id());
        if let Some(index) = index {
            game.receivers.borrow_mut().remove(index);
            receiver.set_client(None);
            receiver.handlers().iter().for_each(|handler| game.remove(handler.id));
        }
        self.driver.remove_receiver(receiver.id(), receiver.name());
        self
    }

    /// The receivers that are added, oldest first.
    pub fn receivers(&self) -> Vec<Receiver> {
        self.driver.game.receivers.borrow().clone()
    }

    /// Keeps packets in the inbox, from the next one until the guard is dropped, such as while a scene loads.
    pub fn hold(&self) -> Guard {
        self.driver.change_router(&Router::hold);
        Guard::new(self, |client| client.driver.change_router(&Router::release))
    }

    pub(super) fn add_handler(&self, handler: &Rc<Handler>, receiver: Option<ReceiverId>) {
        if let Some(cmd) = self.keep(handler) {
            self.driver.route(|router| router.handle(cmd, handler.id, receiver));
        }
    }

    pub(super) fn remove_handler(&self, cmd: Cmd, receiver: Option<ReceiverId>) {
        let cmd = self.driver.format().command(cmd);
        if let Some(id) = self.driver.route(|router| router.unhandle(&cmd, receiver)) {
            self.driver.game.remove(id);
        }
    }

    /// Keeps a handler and returns the command to route it by, or warns if no packet could reach it.
    fn keep(&self, handler: &Rc<Handler>) -> Option<Cmd> {
        let cmd = if self.is_destroyed() { Err(Error::destroyed()) } else { self.driver.routable(handler.cmd.clone()) };
        let cmd = cmd.map_err(|warning| self.driver.warn(warning)).ok()?;
        self.driver.game.insert(handler);
        Some(cmd)
    }
}
