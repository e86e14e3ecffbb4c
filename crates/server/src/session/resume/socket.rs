//! One WebSocket of a resumable session, and what was read from it ahead of the backend.

use std::{
    collections::VecDeque,
    future::poll_fn,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, SinkExt, StreamExt};
use tickwire_proto::{
    Error,
    internal::{self, Frame, WILL_RESUME},
};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::{
    Limits,
    admission::gate::Gate,
    session::{BACKLOG_BYTES, Ending, allowance::Allowance, charge},
    transport::{
        link::{self, Parting},
        websocket::WebSocket,
    },
};

/// The layer's own pings must fit under even the lowest packet rate.
const MIN_CONTROL_RATE: usize = 100;

pub(super) enum Heard {
    Frame(Frame),
    /// The client has closed, and wants no resume.
    Goodbye,
    /// The socket broke, or the client left it in order to resume.
    Lost,
    /// The client broke a rule.
    Fault(Error),
}

pub(super) struct Socket {
    inner: WebSocket,
    can_write: bool,
    /// Frames that carry nothing new.
    pub(super) controls: Allowance,
    /// The newest acknowledgement that the client has sent.
    pub(super) ack: u32,
    /// Frames of messages that the backend has yet to take. They are not acknowledged, so they can go
    /// with the socket: the client sends them again.
    held: VecDeque<Frame>,
    held_bytes: usize,
}

impl Socket {
    pub(super) fn new(inner: WebSocket, limits: &Limits) -> Self {
        let controls = Allowance::new(limits.max_packet_rate.max(MIN_CONTROL_RATE), "pings and pongs");
        Self { inner, can_write: true, controls, ack: 0, held: VecDeque::new(), held_bytes: 0 }
    }

    pub(super) fn into_inner(self) -> WebSocket {
        self.inner
    }

    /// Writes what `outgoing` yields, until something is heard. Neither direction waits for the other. Cancel safe.
    pub(super) async fn exchange(&mut self, mut outgoing: impl FnMut() -> Option<Message>, may_read: bool) -> Heard {
        poll_fn(|cx| {
            // What the player sent before the socket broke can still be read.
            if self.can_write && matches!(self.poll_write(cx, &mut outgoing), Poll::Ready(Err(_))) {
                self.can_write = false;
            }
            if may_read { self.poll_read(cx) } else { Poll::Pending }
        })
        .await
    }

    fn poll_write(
        &mut self,
        cx: &mut Context,
        outgoing: &mut impl FnMut() -> Option<Message>,
    ) -> Poll<Result<(), tungstenite::Error>> {
        loop {
            ready!(self.inner.poll_ready_unpin(cx))?;
            match outgoing() {
                Some(message) => self.inner.start_send_unpin(message)?,
                None => return self.inner.poll_flush_unpin(cx),
            }
        }
    }

    fn poll_read(&mut self, cx: &mut Context) -> Poll<Heard> {
        let message = loop {
            match ready!(self.inner.poll_next_unpin(cx)) {
                Some(Ok(Message::Binary(bytes))) => break internal::Message::Binary(bytes.into()),
                Some(Ok(Message::Text(text))) => break internal::Message::Text(text.as_bytes().to_vec()),
                Some(Ok(Message::Ping(_) | Message::Pong(_) | Message::Frame(_))) => {
                    if let Err(flood) = self.controls.spend(1) {
                        return Poll::Ready(Heard::Fault(flood));
                    }
                }
                Some(Ok(Message::Close(Some(close)))) if close.code == WILL_RESUME.into() => {
                    // Answers the close, if that takes no waiting.
                    let _ = self.inner.flush().now_or_never();
                    return Poll::Ready(Heard::Lost);
                }
                Some(Ok(Message::Close(_))) => return Poll::Ready(Heard::Goodbye),
                Some(Err(error)) => {
                    return Poll::Ready(match link::read_failure(error) {
                        Parting::Over(Ending::Dropped(fault)) => Heard::Fault(fault),
                        _ => Heard::Lost,
                    });
                }
                None => return Poll::Ready(Heard::Lost),
            }
        };
        Poll::Ready(Frame::parse(message).map_or_else(Heard::Fault, Heard::Frame))
    }

    pub(super) fn hold(&mut self, frame: Frame) {
        self.held_bytes += charge(&frame.payload);
        self.held.push_back(frame);
    }

    /// The oldest held frame, with the newest acknowledgement in place of its own.
    pub(super) fn release(&mut self) -> Option<Frame> {
        let frame = self.held.pop_front()?;
        self.held_bytes -= charge(&frame.payload);
        Some(Frame { ack: self.ack, ..frame })
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// A client waits for acknowledgements long before this, so its own never get stuck behind its data.
    pub(super) fn is_full(&self) -> bool {
        self.held_bytes >= BACKLOG_BYTES
    }

    /// Tells the client the ending, or answers its close.
    pub(super) async fn close(self, ending: &Ending, gate: &Gate) {
        link::dismiss(self.inner, ending, gate).await;
    }
}
