//! The server's end of a WebSocket.

use std::{
    io,
    mem::MaybeUninit,
    pin::Pin,
    task::{Context, Poll, Waker, ready},
};

use bytes::Bytes;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tickwire_proto::{
    Error, ErrorCode,
    internal::{
        Message, close_frame,
        server::{Ending, Input, Transmit},
    },
};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tungstenite::protocol::frame::{
    CloseFrame, Frame,
    coding::{CloseCode, Data, OpCode},
};

use super::{MAX_STRANGERS_MESSAGE, Transport, decoder::Decoder};

/// The most that one read takes. Its buffer is on the stack.
const READ_BYTES: usize = 32 << 10;

/// How much is gathered for one write.
const WRITE_BYTES: usize = 64 << 10;

/// An HTTP connection after its upgrade.
pub(crate) type Wire = TokioIo<Upgraded>;

pub(crate) struct WebSocket {
    wire: Wire,
    decoder: Decoder,
    max_message: usize,
    reading: Reading,
    output: Vec<u8>,
    /// How much of `output` the wire has taken.
    written: usize,
    writing: Writing,
    /// The answer to the last ping. RFC 6455 lets it stand for the earlier ones.
    pong: Option<Vec<u8>>,
    has_sent_close: bool,
}

enum Reading {
    Open,
    /// The peer has sent this close.
    Closed(Option<Box<CloseFrame>>),
    /// No more frames can be found. RFC 6455 may have a close code for the cause.
    Failed(Option<CloseCode>),
    Lost,
}

#[derive(PartialEq)]
enum Writing {
    Ready,
    Blocked,
    Over,
}

impl WebSocket {
    /// Takes only small messages until [`Transport::set_max_message`].
    pub(crate) fn new(wire: Wire) -> Box<Self> {
        Box::new(Self {
            wire,
            decoder: Decoder::default(),
            max_message: MAX_STRANGERS_MESSAGE,
            reading: Reading::Open,
            output: Vec::new(),
            written: 0,
            writing: Writing::Ready,
            pong: None,
            has_sent_close: false,
        })
    }

    /// One that can only be closed, since its input may be in the middle of a frame.
    #[cfg(feature = "redis")]
    pub(crate) fn mid_stream(wire: Wire) -> Box<Self> {
        Box::new(Self { reading: Reading::Failed(None), ..*Self::new(wire) })
    }

    /// The connection, and what was read from it behind the last message.
    #[cfg(feature = "redis")]
    pub(crate) fn into_wire(mut self) -> (Wire, Vec<u8>) {
        (self.wire, self.decoder.take_unread())
    }

    /// Reads once, and hands the bytes to `take`. False at the end of the stream.
    fn poll_read(wire: &mut Wire, cx: &mut Context, take: impl FnOnce(&[u8])) -> Poll<bool> {
        let mut space = [MaybeUninit::uninit(); READ_BYTES];
        let mut buffer = ReadBuf::uninit(&mut space);
        let outcome = ready!(Pin::new(wire).poll_read(cx, &mut buffer));
        take(buffer.filled());
        Poll::Ready(outcome.is_ok() && !buffer.filled().is_empty())
    }

    fn received(&mut self, message: tungstenite::Message) -> Input {
        use tungstenite::Message::*;

        match message {
            Binary(bytes) => Input::Message(Message::Binary(bytes.into())),
            Text(text) => Input::Message(Message::Text(Bytes::from(text).into())),
            Ping(payload) => {
                self.pong = Some(payload.into());
                Input::Alive
            }
            Pong(_) | Frame(_) => Input::Alive,
            Close(close) => {
                let code = close.as_ref().map_or(CloseCode::Status, |close| close.code);
                self.reading = Reading::Closed(close.map(Box::new));
                Input::Closed(code.into())
            }
        }
    }

    fn failed(&mut self, fault: tungstenite::Error) -> Input {
        let (code, error) = match fault {
            tungstenite::Error::Capacity(_) => {
                (None, Error::new(ErrorCode::PacketTooLarge, "a message is over the server's limit"))
            }
            tungstenite::Error::Utf8(_) => (Some(CloseCode::Invalid), Error::new(ErrorCode::BadMessage, fault)),
            _ => (Some(CloseCode::Protocol), Error::new(ErrorCode::BadMessage, fault)),
        };
        (self.reading, self.decoder) = (Reading::Failed(code), Decoder::default());
        Input::Fault(error)
    }

    fn queue(&mut self, frame: Frame) {
        if !self.has_sent_close && self.writing != Writing::Over {
            self.output.reserve(frame.len());
            frame.header().format(frame.payload().len() as u64, &mut self.output).expect("a Vec takes any write");
            self.output.extend_from_slice(frame.payload());
        }
    }

    fn queue_close(&mut self, ending: &Ending) {
        let close = match (ending, &mut self.reading) {
            (Ending::Normal, Reading::Closed(theirs)) => theirs.take().map(|close| *close),
            (Ending::Normal, _) => Some(CloseFrame { code: CloseCode::Normal, reason: "".into() }),
            (Ending::Dropped(error), reading) => {
                let (own_code, reason) = close_frame(error);
                let code = if let Reading::Failed(Some(code)) = reading { *code } else { own_code.into() };
                Some(CloseFrame { code, reason: reason.into() })
            }
        };
        self.queue(Frame::close(close));
        self.has_sent_close = true;
    }

    fn poll_write(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        while self.written < self.output.len() {
            match ready!(Pin::new(&mut self.wire).poll_write(cx, &self.output[self.written..]))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => self.written += count,
            }
        }
        (self.output, self.written) = (Vec::new(), 0);
        Poll::Ready(Ok(()))
    }

    /// Reads on to the peer's close, or to the end of the stream. Unread input would turn dropping the connection
    /// into a reset, which can destroy the close code.
    fn poll_discard(&mut self, cx: &mut Context) -> Poll<()> {
        loop {
            match self.reading {
                Reading::Open => drop(ready!(self.poll_receive(cx))),
                Reading::Failed(_) if ready!(Self::poll_read(&mut self.wire, cx, |_| ())) => {}
                Reading::Failed(_) => self.reading = Reading::Lost,
                Reading::Closed(_) | Reading::Lost => return Poll::Ready(()),
            }
        }
    }
}

impl Transport for WebSocket {
    fn set_max_message(&mut self, bytes: usize) {
        self.max_message = bytes;
    }

    fn poll_receive(&mut self, cx: &mut Context) -> Poll<Input> {
        loop {
            match self.decoder.decode(self.max_message) {
                Ok(Some(message)) => return Poll::Ready(self.received(message)),
                Err(fault) => return Poll::Ready(self.failed(fault)),
                Ok(None) if ready!(Self::poll_read(&mut self.wire, cx, |bytes| self.decoder.extend(bytes))) => {}
                Ok(None) => {
                    self.reading = Reading::Lost;
                    return Poll::Ready(Input::Lost);
                }
            }
        }
    }

    fn has_space(&self) -> bool {
        self.writing == Writing::Ready && self.output.len() < WRITE_BYTES
    }

    fn send(&mut self, transmit: Transmit) {
        let data = |payload: Vec<u8>, kind| Frame::message(payload, OpCode::Data(kind), true);
        match transmit {
            Transmit::Message(Message::Binary(payload)) => self.queue(data(payload, Data::Binary)),
            Transmit::Message(Message::Text(payload)) => self.queue(data(payload, Data::Text)),
            Transmit::Ping => self.queue(Frame::ping(Bytes::new())),
            Transmit::Close(ending) => self.queue_close(&ending),
        }
    }

    fn poll_flush(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        if self.writing == Writing::Over {
            return Poll::Pending;
        }
        let mut outcome = self.poll_write(cx);
        // A pong joins only an empty buffer, so that a peer who pings and never reads piles up none.
        if let Poll::Ready(Ok(())) = outcome
            && let Some(payload) = self.pong.take()
        {
            self.queue(Frame::pong(payload));
            outcome = self.poll_write(cx);
        }
        match outcome {
            Poll::Pending => self.writing = Writing::Blocked,
            Poll::Ready(Ok(())) => self.writing = Writing::Ready,
            Poll::Ready(Err(_)) => (self.writing, self.output, self.written) = (Writing::Over, Vec::new(), 0),
        }
        outcome
    }

    fn poll_close(&mut self, cx: &mut Context, ending: &Ending) -> Poll<()> {
        self.queue_close(ending);
        self.max_message = MAX_STRANGERS_MESSAGE;
        let is_read = self.poll_discard(cx).is_ready();
        if self.writing != Writing::Over {
            let _ = ready!(self.poll_flush(cx));
        }
        // Its close could not be recognized, so the peer must be made to hang up.
        if self.writing != Writing::Over && matches!(self.reading, Reading::Failed(_)) {
            let _ = ready!(Pin::new(&mut self.wire).poll_shutdown(cx));
            self.writing = Writing::Over;
        }
        if is_read { Poll::Ready(()) } else { Poll::Pending }
    }

    fn abandon(mut self: Box<Self>) {
        if let Reading::Closed(_) = self.reading {
            let _ = self.poll_close(&mut Context::from_waker(Waker::noop()), &Ending::Normal);
        }
    }

    fn memory(&self) -> usize {
        self.decoder.memory() + self.output.capacity()
    }
}
