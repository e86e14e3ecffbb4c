//! The sockets of a simulation, whose other ends are in the host.

use std::{
    collections::HashMap,
    io, mem,
    net::{Ipv6Addr, SocketAddr},
    sync::Arc,
    task::{Context, Poll, ready},
};

use tickwire_proto::{
    Error, ErrorCode,
    internal::{
        Message, close_frame,
        server::{Ending, Input, Transmit},
    },
};
use tokio::sync::mpsc;

use super::{events::Event, link::Link};
use crate::{Visitor, admission::Gate, base64::Base64, transport::Transport};

const NORMAL: u16 = 1000;
const ABNORMAL: u16 = 1006;

pub(super) struct Pipes {
    gate: Arc<Gate>,
    link: Arc<Link>,
    open: HashMap<u32, mpsc::UnboundedSender<Input>>,
}

struct Pipe {
    socket: u32,
    link: Arc<Link>,
    inputs: mpsc::UnboundedReceiver<Input>,
    max_message: usize,
    is_closed: bool,
}

impl Pipes {
    pub(super) fn new(gate: Arc<Gate>, link: Arc<Link>) -> Self {
        Self { gate, link, open: HashMap::new() }
    }

    pub(super) fn dial(&mut self, socket: u32, kind: String) {
        let (sender, inputs) = mpsc::unbounded_channel();
        self.open.insert(socket, sender);
        let link = self.link.clone();
        let mut pipe = Box::new(Pipe { socket, link, inputs, max_message: usize::MAX, is_closed: false });
        let (gate, peer) = (self.gate.clone(), SocketAddr::from((Ipv6Addr::LOCALHOST, 0)));
        let (uri, headers, kind) = (Default::default(), Default::default(), Some(kind));
        let visitor = Visitor { peer, source: peer, uri, headers, kind, room: None, ticket: None };
        self.gate.sessions.tasks.spawn(async move {
            let outcome = gate.find_destination(&mut *pipe, Ok(visitor), true).await;
            gate.hand_over(pipe, outcome).await;
        });
    }

    pub(super) fn send(&self, socket: u32, data: Vec<u8>) {
        let _ = self.open.get(&socket).map(|pipe| pipe.send(Input::Message(Message::Binary(data))));
    }

    /// With no code, the link breaks.
    pub(super) fn hang_up(&mut self, socket: u32, code: Option<u16>) {
        let _ = self.open.remove(&socket).map(|pipe| pipe.send(code.map_or(Input::Lost, Input::Closed)));
    }
}

impl Pipe {
    fn close(&mut self, (code, reason): (u16, String)) {
        if !mem::replace(&mut self.is_closed, true) {
            self.link.tell(&Event::SocketClosed { socket: self.socket, code, reason });
        }
    }

    fn end(&mut self, ending: &Ending) {
        self.close(match ending {
            Ending::Normal => (NORMAL, String::new()),
            Ending::Dropped(error) => close_frame(error),
        });
    }
}

impl Transport for Pipe {
    fn set_max_message(&mut self, bytes: usize) {
        self.max_message = bytes;
    }

    fn poll_receive(&mut self, cx: &mut Context) -> Poll<Input> {
        Poll::Ready(match ready!(self.inputs.poll_recv(cx)) {
            Some(Input::Message(message)) if message.bytes().len() > self.max_message => {
                let why = format!("a message has at most {} bytes", self.max_message);
                Input::Fault(Error::new(ErrorCode::PacketTooLarge, why))
            }
            input => input.unwrap_or(Input::Lost),
        })
    }

    fn has_space(&self) -> bool {
        true
    }

    fn send(&mut self, transmit: Transmit) {
        match transmit {
            Transmit::Message(message) => {
                self.link.tell(&Event::SocketData { socket: self.socket, data: Base64(message.bytes().to_vec()) });
            }
            Transmit::Close(ending) => self.end(&ending),
            Transmit::Ping => {}
        }
    }

    fn poll_flush(&mut self, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_close(&mut self, _: &mut Context, ending: &Ending) -> Poll<()> {
        self.end(ending);
        Poll::Ready(())
    }

    fn abandon(self: Box<Self>) {}

    fn memory(&self) -> usize {
        0
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.close((ABNORMAL, String::new()));
    }
}
