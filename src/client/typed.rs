//! The methods of [`Client`] and [`Receiver`] that take serde's types.

use serde::Serialize;
use serde::de::DeserializeOwned;
use tickwire_proto::{Result, TypedMessage};

use super::{Client, Receiver};

impl Client {
    /// [`send`](Self::send)s a message under its command.
    pub fn send_message<M: TypedMessage + Serialize>(&self, message: &M) -> Result<bool> {
        self.send(M::CMD, |w| w.write(message))
    }

    /// [`handle`](Self::handle)s a message's command. A body that does not fit is the handler's failure.
    pub fn handle_message<M: TypedMessage + DeserializeOwned, T>(
        &self,
        mut handler: impl FnMut(&Client, M) -> Result<T> + 'static,
    ) -> &Self {
        self.handle(M::CMD, move |client, r| handler(client, r.read()?))
    }
}

impl Receiver {
    /// Adds a handler to the group, as [`Client::handle_message`] does to a client.
    pub fn handle_message<M: TypedMessage + DeserializeOwned, T>(
        &self,
        mut handler: impl FnMut(&Client, M) -> Result<T> + 'static,
    ) -> Self {
        self.handle(M::CMD, move |client, r| handler(client, r.read()?))
    }
}
