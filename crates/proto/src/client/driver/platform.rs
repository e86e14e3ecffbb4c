//! What a driver needs of the world: a socket, timers and a page.

use crate::client::SocketStatus;
use crate::config::Millis;
use crate::framing::Message;
use crate::{Result, memory};

/// A browser, or a test's virtual world. It reports to the [`Listener`] that it was made with, and may do so from
/// inside the socket's methods.
pub trait Platform {
    /// The time on a clock that never runs backwards.
    fn now(&self) -> Millis;
    /// A number from 0 to 1.
    fn random(&self) -> f64;

    /// Opens the one socket.
    fn open_socket(&self, url: &str) -> Result<()>;
    /// `None` if there is no socket.
    fn socket_status(&self) -> Option<SocketStatus>;
    /// Returns whether the socket took the message.
    fn send(&self, message: &Message) -> bool;
    /// Closes the socket if there is one, and reports nothing more from it.
    fn close_socket(&self, code: u16, reason: &str);

    /// Asks for a [`Wakeup::Timer`] at `deadline` or before, or for none if that is infinite.
    fn set_timer(&self, deadline: Millis);
    /// Asks for a [`Wakeup::Microtask`], once the running code has returned.
    fn queue_microtask(&self);
    /// Asks for a [`Wakeup::NextTask`], once every microtask has run. Returns whether it can.
    fn queue_task(&self) -> bool;

    /// Starts or stops reporting the page's events.
    fn watch_page(&self, is_watching: bool);
    /// Whether the page draws no frames.
    fn is_page_hidden(&self) -> bool;
}

/// The driver, as its platform sees it.
pub trait Listener {
    /// Reports what happened.
    fn wake(&self, wakeup: Wakeup);
    /// A buffer to copy a message over. It is a used one if there is any.
    fn buffer(&self) -> Vec<u8>;
}

/// What a platform reports.
#[derive(Debug)]
pub enum Wakeup {
    /// An event of the socket.
    Socket(SocketEvent),
    /// The timer fired, and this is the time.
    Timer(Millis),
    /// See [`Platform::queue_microtask`].
    Microtask,
    /// See [`Platform::queue_task`].
    NextTask,
    /// The network is back.
    Online,
    /// A navigation begins, which may yet leave the page where it is.
    PageLeaving,
    /// The page is being left.
    PageLeft,
    /// The page came back from the back/forward cache.
    PageRestored,
    /// The page may have been hidden or shown.
    Visibility,
}

/// What a socket reports.
#[derive(Debug)]
pub enum SocketEvent {
    /// With the subprotocol that the server selected, if the socket can tell.
    Open(Option<String>),
    /// A message.
    Message(Message),
    /// A message that is neither bytes nor text.
    Unreadable,
    /// A message for which there is no memory.
    OutOfMemory,
    /// The code and the reason; no code if the socket failed.
    Close(Option<u16>, String),
}

impl SocketEvent {
    /// A binary message of `size` bytes, which `fill` copies into `buffer`.
    pub fn binary(mut buffer: Vec<u8>, size: usize, fill: impl FnOnce(&mut [u8])) -> Self {
        if size <= buffer.capacity() {
            buffer.resize(size, 0);
        } else if memory::has(size) {
            buffer = vec![0; size];
        } else {
            return Self::OutOfMemory;
        }
        fill(&mut buffer);
        Self::Message(Message::Binary(buffer))
    }
}
