//! The game's changes to the registry.

use super::Connection;
use crate::registry::{HandlerId, ReceiverId, Registry};
use crate::{Cmd, Result, error};

impl Connection {
    /// The registry, to change. A change holds from the next packet.
    pub fn registry(&mut self) -> &mut Registry {
        self.dispatcher.interrupt();
        &mut self.dispatcher.registry
    }

    /// `cmd` as received packets carry it, or an error if none ever could.
    pub fn routable(&self, cmd: Cmd) -> Result<Cmd> {
        let cmd = self.config.format.command(cmd);
        if !self.config.transforms && !self.config.format.can_receive(&cmd) {
            return Err(error!(OutOfRange, "no packet of this format can have command {}", cmd).about(&cmd));
        }
        Ok(cmd)
    }

    /// Makes a change whose error is only a warning.
    pub fn change_registry<T>(&mut self, change: impl FnOnce(&mut Registry) -> Result<T>) -> Option<T> {
        change(self.registry()).map_err(|warning| self.warn(warning)).ok()
    }

    /// Adds a receiver and all its handlers in one step.
    pub fn add_receiver(&mut self, id: ReceiverId, name: &str, handlers: Vec<(Cmd, HandlerId)>) {
        if self.change_registry(|registry| registry.add_receiver(id, name)).is_some() {
            for (cmd, handler) in handlers {
                self.change_registry(|registry| registry.handle(cmd, handler, Some(id)));
            }
        }
    }

    /// Removes a receiver with its handlers, and cancels the requests made through it.
    pub fn remove_receiver(&mut self, id: ReceiverId, name: &str) {
        self.change_registry(|registry| registry.remove_receiver(id, name));
        let cause = error!(Aborted, "its receiver was removed");
        self.abandon_requests(&|request| request.expects.owner == Some(id), &cause);
    }
}
