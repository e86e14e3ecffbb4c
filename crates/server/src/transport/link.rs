//! One WebSocket, carrying a session's messages both ways and keeping watch with pings.

use std::{future::poll_fn, pin::pin, sync::Arc};

use bytes::Bytes;
use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use tickwire_proto::{
    Error, ErrorCode, Frames,
    internal::{self, close_frame},
};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::{
    self, Message,
    error::ProtocolError::ResetWithoutClosingHandshake,
    protocol::{CloseFrame, Role, frame::coding::CloseCode},
};
use tracing::{debug, info};

use crate::{
    admission::gate::Gate,
    session::{
        Ending, Session,
        allowance::Allowance,
        charge,
        outbox::{GATHER_BYTES, Next},
        payload,
    },
    transport::{
        linger,
        websocket::{self, WebSocket, Wire},
    },
};

const PINGS_PER_IDLE_TIMEOUT: u32 = 3;

type Sink = SplitSink<WebSocket, Message>;
type Stream = SplitStream<WebSocket>;

/// Serves a plain client, whose session lasts as long as its socket.
pub(crate) async fn run(socket: WebSocket, gate: Arc<Gate>, session: Session) {
    let mut link = Link::new(socket, &gate);
    session.end(match link.carry(&session).await {
        Parting::Over(ending) | Parting::Lost(ending) => ending,
    });
    // Boxed, so that an open connection does not hold the memory that closing it takes.
    Box::pin(link.finish(session)).await;
}

/// Closes a socket that gets no session.
pub(crate) async fn refuse(socket: WebSocket, gate: &Gate, refusal: Error) {
    let refusal = refusal.into();
    record(gate, &refusal);
    dismiss(socket, &refusal, gate).await;
}

/// Counts and logs an ending or a refusal.
pub(crate) fn record(gate: &Gate, ending: &Ending) {
    gate.metrics.count_ending(ending);
    match ending {
        Ending::Normal => debug!("closed"),
        Ending::Dropped(error) => info!(cause = ?error.to_string(), "closed"),
    }
}

/// Why a link stopped carrying its session.
pub(crate) enum Parting {
    /// The player said goodbye or broke a rule, or the backend has finished.
    Over(Ending),
    /// The socket broke, fell silent or stalled, and the session itself is sound.
    Lost(Ending),
}

struct Link<'a> {
    sink: Sink,
    stream: Stream,
    gate: &'a Gate,
}

impl<'a> Link<'a> {
    fn new(socket: WebSocket, gate: &'a Gate) -> Self {
        let (sink, stream) = socket.split();
        Self { sink, stream, gate }
    }

    /// Moves messages both ways until something ends. It leaves the session as it is.
    async fn carry(&mut self, session: &Session) -> Parting {
        let writing = write(&mut self.sink, session, self.gate);
        let mut reading = pin!(read(&mut self.stream, session, self.gate));
        tokio::select! {
            parting = &mut reading => parting,
            written = writing => match written {
                Ok(ending) => Parting::Over(ending),
                // What the player sent before the socket broke can still be read.
                Err(Parting::Lost(Ending::Normal)) => reading.await,
                Err(parting) => parting,
            },
            ending = session.ended() => Parting::Over(ending),
        }
    }

    /// Sends an ended session's last messages, then the close.
    async fn finish(mut self, session: Session) {
        let gate = self.gate;
        // The seat and the slot go before the close is sent or answered, so a player who returns finds them free.
        let farewell = async {
            let ending = session.ended().await;
            record(gate, &ending);
            let last_words = async {
                let written = write(&mut self.sink, &session, gate).await;
                drop(session);
                if written.is_ok() {
                    close(&mut self.sink, &ending).await;
                }
            };
            tokio::join!(last_words, discard(&mut self.stream))
        };
        let _ = timeout(gate.limits.close_timeout, farewell).await;
    }
}

/// Closes a socket that has nothing more to carry.
pub(crate) async fn dismiss(socket: WebSocket, ending: &Ending, gate: &Gate) {
    let (mut sink, mut stream) = socket.split();
    let both = async { tokio::join!(close(&mut sink, ending), discard(&mut stream)) };
    let _ = timeout(gate.limits.close_timeout, both).await;
}

/// The same where the input may be in the middle of a frame.
pub(crate) async fn dismiss_unread(mut wire: Wire, ending: &Ending, gate: &Gate) {
    let farewell = async {
        websocket::send_once(&mut wire, Role::Server, close_message(ending)).await;
        linger::hang_up(&mut wire).await
    };
    let _ = timeout(gate.limits.close_timeout, farewell).await;
}

async fn read(stream: &mut Stream, session: &Session, gate: &Gate) -> Parting {
    let idle = gate.limits.idle_timeout;
    let mut pings = Allowance::new(gate.limits.max_packet_rate, "pings and pongs");
    loop {
        // The clock runs only here, so a player whom a busy backend holds back is never idle.
        let Ok(next) = timeout(idle, stream.next()).await else {
            return Parting::Lost(Error::new(ErrorCode::IdleTimeout, format!("nothing arrived for {idle:?}")).into());
        };
        let message = match next {
            Some(Ok(Message::Binary(bytes))) => internal::Message::Binary(bytes.into()),
            Some(Ok(Message::Text(text))) => internal::Message::Text(Bytes::from(text).into()),
            Some(Ok(Message::Ping(_) | Message::Pong(_) | Message::Frame(_))) => match pings.spend(1) {
                Ok(()) => continue,
                Err(flood) => return Parting::Over(flood.into()),
            },
            Some(Ok(Message::Close(_))) => return Parting::Over(Ending::Normal),
            Some(Err(error)) => return read_failure(error),
            None => return Parting::Lost(Ending::Normal),
        };
        gate.metrics.received.count(payload(&message).len());
        if !session.deliver(message).await {
            return Parting::Over(session.ended().await);
        }
    }
}

/// Tells a connection that broke from a peer that broke the WebSocket rules or the size limit.
pub(crate) fn read_failure(error: tungstenite::Error) -> Parting {
    use tungstenite::Error::{Capacity, Io, Protocol};

    match error {
        Io(_) | Protocol(ResetWithoutClosingHandshake) => Parting::Lost(Ending::Normal),
        Capacity(_) => {
            Parting::Over(Error::new(ErrorCode::PacketTooLarge, "a message is over the server's limit").into())
        }
        _ => Parting::Over(Error::new(ErrorCode::BadMessage, error).into()),
    }
}

/// Writes pings and the session's messages, up to its ending. If cancelled, the message that was
/// under way stays in the sink and leaves before the next.
async fn write(sink: &mut Sink, session: &Session, gate: &Gate) -> Result<Ending, Parting> {
    let idle = gate.limits.idle_timeout;
    let mut ping_due = pin!(sleep(idle / PINGS_PER_IDLE_TIMEOUT));
    loop {
        match timeout(idle, flush_with_ready(sink, session, gate)).await {
            Ok(Ok(())) => {}
            Ok(Err(_)) => return Err(Parting::Lost(Ending::Normal)),
            Err(_) => {
                let stall = Error::new(ErrorCode::TooSlow, format!("nothing was read for {idle:?}"));
                return Err(Parting::Lost(stall.into()));
            }
        }
        let message = tokio::select! {
            () = &mut ping_due => {
                ping_due.set(sleep(idle / PINGS_PER_IDLE_TIMEOUT));
                Message::Ping(Bytes::new())
            }
            next = session.next() => match next {
                Next::Message(bytes) => data_message(bytes, session, gate),
                Next::Close(ending) => return Ok(ending),
            },
        };
        sink.feed(message).await.map_err(|_| Parting::Lost(Ending::Normal))?;
    }
}

/// Makes one write of the last message and those that are ready behind it. Afterwards the sink accepts a
/// message at once, so that none is lost if feeding it is cancelled.
async fn flush_with_ready(sink: &mut Sink, session: &Session, gate: &Gate) -> Result<(), tungstenite::Error> {
    let mut gathered = 0;
    while gathered < GATHER_BYTES {
        poll_fn(|cx| sink.poll_ready_unpin(cx)).await?;
        let Some(bytes) = session.ready_message() else { break };
        gathered += charge(&bytes);
        sink.start_send_unpin(data_message(bytes, session, gate))?;
    }
    sink.flush().await
}

/// Counts a message as sent. A text message cannot hold bytes that are not UTF-8, so those leave as binary.
fn data_message(bytes: Bytes, session: &Session, gate: &Gate) -> Message {
    gate.metrics.sent.count(bytes.len());
    let text = (session.frames() == Frames::Text).then(|| bytes.clone().try_into().ok()).flatten();
    text.map_or(Message::Binary(bytes), Message::Text)
}

pub(crate) fn close_message(ending: &Ending) -> Message {
    let (code, reason) = match ending {
        Ending::Normal => (CloseCode::Normal.into(), String::new()),
        Ending::Dropped(error) => close_frame(error),
    };
    Message::Close(Some(CloseFrame { code: code.into(), reason: reason.into() }))
}

async fn close(sink: &mut Sink, ending: &Ending) {
    // If this fails, nobody is left to tell.
    let _ = sink.send(close_message(ending)).await;
}

/// Reads on to the player's close, which also answers it if it came first.
async fn discard(stream: &mut Stream) {
    while let Some(Ok(_)) = stream.next().await {}
}
