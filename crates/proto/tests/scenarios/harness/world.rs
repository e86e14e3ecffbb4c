//! The network, the page and the clock.

use std::cell::{Cell, RefCell};
use std::rc::Weak;

use tickwire_proto::internal::{Listener, Message, Millis, Platform, SocketEvent, SocketStatus, Wakeup};
use tickwire_proto::{Error, ErrorCode, Result};

use super::{Harness, Socket};

#[derive(Default)]
pub(super) struct World {
    pub(super) seen: RefCell<Vec<Socket>>,
    /// What JavaScript would read in place.
    pub(super) last_message: RefCell<Vec<u8>>,
    pub(super) random: Cell<f64>,
    now: Cell<Millis>,
    deadline: Cell<Option<Millis>>,
    has_microtask: Cell<bool>,
    has_socket: Cell<bool>,
    socket_is_closing: Cell<bool>,
    /// The socket's `bufferedAmount` while the network takes nothing.
    stalled: Cell<Option<usize>>,
    refusal: Cell<Option<Error>>,
    page_is_hidden: Cell<bool>,
    page_is_watched: Cell<bool>,
}

impl World {
    pub(super) fn new(_: Weak<dyn Listener>) -> Self {
        // Not 0, so that a duration mistaken for a time shows.
        Self { now: Cell::new(1_000_000.0), ..Self::default() }
    }
}

impl Platform for World {
    fn now(&self) -> Millis {
        self.now.get()
    }

    fn random(&self) -> f64 {
        self.random.get()
    }

    fn open_socket(&self, _url: &str) -> Result<()> {
        self.refusal.take().map_or(Ok(()), Err)?;
        assert!(!self.has_socket.replace(true), "a second socket was opened beside the first");
        self.socket_is_closing.set(false);
        self.stalled.set(None);
        self.seen.borrow_mut().push(Socket::Opened);
        Ok(())
    }

    fn socket_status(&self) -> Option<SocketStatus> {
        let status = SocketStatus { closing: self.socket_is_closing.get(), buffered: self.stalled.get().unwrap_or(0) };
        self.has_socket.get().then_some(status)
    }

    fn send(&self, message: &Message) -> bool {
        assert!(
            self.has_socket.get() && !self.socket_is_closing.get(),
            "a message went to a socket that would drop it"
        );
        self.stalled.update(|stalled| stalled.map(|buffered| buffered + message.bytes().len()));
        self.seen.borrow_mut().push(match message.clone() {
            Message::Binary(bytes) => Socket::Sent(bytes),
            Message::Text(text) => Socket::SentText(text.try_into().unwrap()),
        });
        true
    }

    fn close_socket(&self, code: u16, reason: &str) {
        if self.has_socket.take() {
            self.seen.borrow_mut().push(Socket::Closed(code, reason.to_owned()));
        }
    }

    fn set_timer(&self, deadline: Millis) {
        self.deadline.set(Some(deadline).filter(|deadline| deadline.is_finite()));
    }

    fn queue_microtask(&self) {
        self.has_microtask.set(true);
    }

    fn queue_task(&self) -> bool {
        true
    }

    fn watch_page(&self, is_watching: bool) {
        self.page_is_watched.set(is_watching);
    }

    fn is_page_hidden(&self) -> bool {
        self.page_is_hidden.get()
    }
}

impl Harness {
    fn world(&self) -> &World {
        &self.driver.platform
    }

    fn report(&mut self, wakeup: Wakeup) {
        self.drive(|driver| driver.wake(wakeup));
    }

    fn report_from_page(&mut self, wakeup: Wakeup) {
        if self.world().page_is_watched.get() {
            self.report(wakeup);
        }
    }

    pub(crate) fn socket_opens(&mut self) {
        self.report(Wakeup::Socket(SocketEvent::Open(None)));
    }

    pub(crate) fn socket_opens_with(&mut self, protocol: &str) {
        self.report(Wakeup::Socket(SocketEvent::Open(Some(protocol.to_owned()))));
    }

    pub(crate) fn next_socket_cannot_be_made(&mut self, cause: &str) {
        self.world().refusal.set(Some(Error::new(ErrorCode::ConnectFailed, cause)));
    }

    /// From now on, what the socket is given stays in its buffer.
    pub(crate) fn network_stalls(&mut self) {
        self.world().stalled.update(|stalled| stalled.or(Some(0)));
    }

    pub(crate) fn network_drains(&mut self) {
        self.world().stalled.set(None);
    }

    pub(crate) fn goes_online(&mut self) {
        self.report_from_page(Wakeup::Online);
    }

    pub(crate) fn page_is_left(&mut self) {
        self.report_from_page(Wakeup::PageLeft);
    }

    pub(crate) fn page_is_restored(&mut self) {
        self.report_from_page(Wakeup::PageRestored);
    }

    pub(crate) fn page_hides(&mut self, is_hidden: bool) {
        self.world().page_is_hidden.set(is_hidden);
        self.report_from_page(Wakeup::Visibility);
    }

    /// Lets time pass with no timer firing, as in a hidden tab or a long frame.
    pub(crate) fn freeze(&mut self, millis: Millis) {
        self.world().now.update(|now| now + millis);
    }

    pub(crate) fn socket_begins_to_close(&mut self) {
        self.world().socket_is_closing.set(true);
    }

    pub(crate) fn socket_closes(&mut self, code: u16, reason: &str) {
        self.world().socket_is_closing.set(false);
        self.report(Wakeup::Socket(SocketEvent::Close(Some(code), reason.to_owned())));
    }

    pub(crate) fn receive(&mut self, bytes: &[u8]) {
        self.world().last_message.replace(bytes.to_vec());
        let event = SocketEvent::binary(self.driver.buffer(), bytes.len(), |room| room.copy_from_slice(bytes));
        self.report(Wakeup::Socket(event));
    }

    pub(crate) fn receive_text(&mut self, text: &str) {
        self.world().last_message.replace(text.into());
        self.report(Wakeup::Socket(SocketEvent::Message(Message::Text(text.into()))));
    }

    /// The game's code has returned.
    pub(crate) fn microtask(&mut self) {
        if self.world().has_microtask.take() {
            self.report(Wakeup::Microtask);
        }
    }

    /// The code that awaited a reply has run.
    pub(crate) fn next_task(&mut self) {
        self.report(Wakeup::NextTask);
    }

    /// Lets time pass, waking the driver at its deadlines only.
    pub(crate) fn advance(&mut self, millis: Millis) {
        let end = self.now() + millis;
        while let Some(due) = self.deadline().filter(|due| *due <= end) {
            self.world().now.update(|now| now.max(due));
            self.wake();
            assert_ne!(self.deadline(), Some(due), "a deadline outlived its timeout");
        }
        self.world().now.set(end);
    }

    /// A timer that fires whether or not anything is due.
    pub(crate) fn wake(&mut self) {
        self.report(Wakeup::Timer(self.now()));
    }

    pub(crate) fn wants_microtask(&self) -> bool {
        self.world().has_microtask.get()
    }

    pub(crate) fn has_socket(&self) -> bool {
        self.world().has_socket.get()
    }

    pub(crate) fn now(&self) -> Millis {
        self.world().now.get()
    }

    pub(crate) fn deadline(&self) -> Option<Millis> {
        self.world().deadline.get()
    }

    pub(crate) fn has_timer(&self) -> bool {
        self.deadline().is_some()
    }
}
