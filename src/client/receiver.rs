use std::cell::RefCell;
use std::fmt;
use std::rc::{Rc, Weak};

use tickwire_proto::internal::{Quoted, ReceiverId};
use tickwire_proto::{Cmd, Packet, Reader, Result, Writer, error};

use super::callbacks::{Callbacks, Handler, unique_id};
use super::{Client, Pending, RequestOptions};
use tickwire_proto::internal::Driver;

/// One module's group of commands, added to a client and removed from it whole. Clones are the same receiver.
#[derive(Clone)]
pub struct Receiver(Rc<Group>);

struct Group {
    id: ReceiverId,
    name: String,
    handlers: RefCell<Vec<Rc<Handler>>>,
    client: RefCell<Weak<Driver<Callbacks>>>,
}

impl Receiver {
    /// An empty receiver. Warnings call it by `name`.
    pub fn new(name: impl Into<String>) -> Self {
        let (handlers, client) = Default::default();
        Self(Rc::new(Group { id: unique_id(), name: name.into(), handlers, client }))
    }

    /// Adds a handler to the group, as [`Client::handle`] does to a client. If the receiver is added, it holds
    /// at once.
    pub fn handle<T>(
        &self,
        cmd: impl Into<Cmd>,
        handler: impl FnMut(&Client, &mut Reader<'_>) -> Result<T> + 'static,
    ) -> Self {
        let handler = Handler::new(cmd.into(), handler);
        self.0.handlers.borrow_mut().push(Rc::clone(&handler));
        if let Some(client) = self.client() {
            client.add_handler(&handler, Some(self.0.id));
        }
        self.clone()
    }

    /// Removes the group's newest handler for `cmd`.
    pub fn unhandle(&self, cmd: impl Into<Cmd>) -> Self {
        let cmd = cmd.into();
        let index = self.0.handlers.borrow().iter().rposition(|handler| handler.cmd == cmd);
        let _removed = index.map(|index| self.0.handlers.borrow_mut().remove(index));
        if let Some(client) = self.client() {
            client.remove_handler(cmd, Some(self.0.id));
        }
        self.clone()
    }

    /// Makes a request of its client, which removing the receiver aborts.
    #[must_use = "dropping the future aborts the request"]
    pub fn request(
        &self,
        cmd: impl Into<Cmd>,
        mut options: RequestOptions,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Pending<Packet> {
        options.expects.owner = Some(self.0.id);
        match self.client() {
            Some(client) => client.request_with(cmd, options, fill),
            None => Pending::failed(error!(NotRegistered, "receiver {} is not added", Quoted(self.name()))),
        }
    }

    /// The name that it was made with.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The client that it is added to. A receiver serves one client at a time.
    pub fn client(&self) -> Option<Client> {
        self.0.client.borrow().upgrade().map(|driver| Client { driver })
    }

    pub(super) fn id(&self) -> ReceiverId {
        self.0.id
    }

    pub(super) fn handlers(&self) -> Vec<Rc<Handler>> {
        self.0.handlers.borrow().clone()
    }

    pub(super) fn set_client(&self, client: Option<&Client>) {
        self.0.client.replace(client.map_or_else(Weak::new, |client| Rc::downgrade(&client.driver)));
    }
}

impl fmt::Debug for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver").field("name", &self.name()).finish_non_exhaustive()
    }
}
