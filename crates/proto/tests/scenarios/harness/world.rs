//! What the network, the page and the clock do.

use tickwire_proto::internal::{Connection, Message, Millis};
use tickwire_proto::{Error, ErrorCode};

use super::Harness;

impl Harness {
    pub(crate) fn socket_opens(&mut self) {
        self.update(Connection::handle_open);
    }

    pub(crate) fn socket_cannot_be_made(&mut self, cause: &str) {
        self.update(|connection| connection.handle_open_failure(Error::new(ErrorCode::ConnectFailed, cause)));
    }

    /// From now on, what the socket is given stays in its buffer.
    pub(crate) fn network_stalls(&mut self) {
        self.stalled.get_or_insert(0);
    }

    pub(crate) fn network_drains(&mut self) {
        self.stalled = None;
    }

    pub(crate) fn goes_online(&mut self) {
        self.update(Connection::handle_online);
    }

    pub(crate) fn page_is_left(&mut self) {
        self.update(Connection::handle_page_leaving);
    }

    pub(crate) fn page_is_restored(&mut self) {
        self.update(Connection::handle_page_restored);
    }

    pub(crate) fn page_hides(&mut self, hidden: bool) {
        self.update(|connection| connection.set_page_hidden(hidden));
    }

    /// Lets time pass with no timer firing, as in a hidden tab or a long frame.
    pub(crate) fn freeze(&mut self, millis: Millis) {
        self.now += millis;
    }

    pub(crate) fn socket_begins_to_close(&mut self) {
        self.socket_closing = true;
    }

    pub(crate) fn socket_closes(&mut self, code: u16, reason: &str) {
        self.socket_closing = false;
        self.update(|connection| connection.handle_close(Some(code), reason));
    }

    pub(crate) fn receive(&mut self, bytes: &[u8]) {
        self.last_message = bytes.to_vec();
        self.update(|connection| connection.handle_message(Message::Binary(bytes.to_vec())));
    }

    pub(crate) fn receive_text(&mut self, text: &str) {
        self.last_message = text.into();
        self.update(|connection| connection.handle_message(Message::Text(text.into())));
    }

    /// Lets time pass, waking the connection at its deadlines only.
    pub(crate) fn advance(&mut self, millis: Millis) {
        let end = self.now + millis;
        while let Some(due) = self.connection.deadline().filter(|due| *due <= end) {
            self.now = self.now.max(due);
            self.wake();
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
