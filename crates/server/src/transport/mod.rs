//! What carries a session's messages. Sessions know only [`Transport`].

mod decoder;
pub(crate) mod websocket;

use std::{
    future::poll_fn,
    io,
    task::{Context, Poll},
    time::Duration,
};

use tickwire_proto::internal::{
    Frame, FrameKind, Message, Welcome,
    server::{Ending, Input, Transmit},
};
use tokio::time::timeout;

/// The size of a message on a socket that has no session. It holds a request to the lobby, with its ticket.
const MAX_STRANGERS_MESSAGE: usize = 17 << 10;

/// How long a refusal waits for its answer. Nothing is queued ahead of it, and descriptors may be short.
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(2);

/// One socket that carries whole messages both ways, in order. It keeps no buffer while it is quiet.
pub(crate) trait Transport: Send {
    /// Sets the size beyond which a message is a fault.
    fn set_max_message(&mut self, bytes: usize);

    /// The next message or sign of life. Last comes a close, a loss or a fault, and it is not polled after that.
    fn poll_receive(&mut self, cx: &mut Context) -> Poll<Input>;

    /// Whether more should be sent before the next flush.
    fn has_space(&self) -> bool;

    /// Queues something for the next flush.
    fn send(&mut self, transmit: Transmit);

    /// Writes what is queued. It fails only once, and from then on never completes.
    fn poll_flush(&mut self, cx: &mut Context) -> Poll<io::Result<()>>;

    /// Tells the peer the ending and waits for their answer, or answers their close.
    fn poll_close(&mut self, cx: &mut Context, ending: &Ending) -> Poll<()>;

    /// Drops the socket with no close, unless the peer's own can be answered at once.
    fn abandon(self: Box<Self>);

    /// The bytes that its buffers take.
    fn memory(&self) -> usize;
}

/// Sends one packet to a resuming client that gets no session, and closes.
pub(crate) async fn answer(transport: &mut dyn Transport, packet: &[u8], patience: Duration) {
    // A client reads no packet before a welcome. With no grace, it does not try to resume.
    let welcome = Welcome { silence: u32::MAX, grace: 0, token: &[0] }.write();
    for (kind, payload) in [(FrameKind::Welcome, &welcome[..]), (FrameKind::Binary, packet)] {
        transport.send(Transmit::Message(Message::Binary(Frame::write(kind, 0, payload))));
    }
    let _ = timeout(patience, poll_fn(|cx| transport.poll_close(cx, &Ending::Normal))).await;
}

/// Closes a socket that gets no session.
pub(crate) async fn refuse(transport: &mut dyn Transport, refusal: &Ending) {
    let _ = timeout(REFUSAL_TIMEOUT, poll_fn(|cx| transport.poll_close(cx, refusal))).await;
}
