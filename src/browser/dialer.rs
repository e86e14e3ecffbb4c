//! Opens a client's sockets, one at a time.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use tickwire_proto::Result;
use tickwire_proto::internal::{SUBPROTOCOL, SocketEvent, Wakeup};
use wasm_bindgen::JsValue;

use super::socket::{self, Socket, SocketFactory};
use super::{Callback, ClockSource, Waker, probe};

/// What sockets are made with.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(crate) protocols: Vec<String>,
    pub(crate) factory: Option<SocketFactory>,
    pub(crate) on_message: MakeOnMessage,
    /// A test's sockets come with a time of their own.
    pub(crate) clock: Option<ClockSource>,
}

/// Makes a socket's `onmessage`.
type MakeOnMessage = Rc<dyn Fn(&Waker) -> Box<dyn AsRef<JsValue>>>;

pub(super) struct Dialer {
    endpoint: Endpoint,
    waker: Waker,
    socket: RefCell<Option<Rc<Socket>>>,
    /// Whether a [`probe`] is worth trying, and whether one has got through while the server was up.
    wants_probes: bool,
    can_probe: Cell<bool>,
    /// The last attempt's socket never opened.
    is_failing: Cell<bool>,
    /// Counts the closes, so that a slow probe's answer cannot reach a later attempt.
    closes: Cell<u32>,
}

impl Dialer {
    pub(super) fn new(mut endpoint: Endpoint, resumes: bool, waker: Waker) -> Rc<Self> {
        if resumes {
            endpoint.protocols.push(SUBPROTOCOL.to_owned());
        }
        let (socket, can_probe, is_failing, closes) = Default::default();
        let wants_probes = resumes && probe::is_needed();
        Rc::new(Self { endpoint, waker, socket, wants_probes, can_probe, is_failing, closes })
    }

    pub(super) fn socket(&self) -> Option<Rc<Socket>> {
        self.socket.borrow().clone()
    }

    pub(super) fn open(self: &Rc<Self>, url: &str) -> Result<()> {
        if !(self.is_failing.replace(true) && self.can_probe.get()) {
            return self.open_now(url);
        }
        let (dialer, closes, address) = (Rc::downgrade(self), self.closes.get(), url.to_owned());
        probe::send(url, move |is_reachable| {
            if let Some(dialer) = dialer.upgrade().filter(|dialer| dialer.closes.get() == closes)
                && (!is_reachable || dialer.open_now(&address).is_err())
            {
                dialer.waker.wake(Wakeup::Socket(SocketEvent::Close(None, String::new())));
            }
        });
        Ok(())
    }

    pub(super) fn close(&self, code: u16, reason: &str) {
        self.closes.set(self.closes.get().wrapping_add(1));
        if let Some(socket) = self.socket.take() {
            socket.close(code, reason);
        }
    }

    fn open_now(self: &Rc<Self>, url: &str) -> Result<()> {
        let (dialer, address) = (Rc::downgrade(self), url.to_owned());
        let on_open = Callback::new(move |_| drop(dialer.upgrade().inspect(|dialer| dialer.opened(&address))));
        let on_close = self.waker.callback(|event| Wakeup::Socket(socket::read_close(event)));
        let on_message = (self.endpoint.on_message)(&self.waker);
        let Endpoint { protocols, factory, .. } = &self.endpoint;
        let socket = Rc::new(Socket::open(url, protocols, factory.as_ref(), on_open, on_message, on_close)?);
        self.socket.replace(Some(Rc::clone(&socket)));
        if socket.is_open() {
            self.opened(url);
        }
        Ok(())
    }

    fn opened(self: &Rc<Self>, url: &str) {
        self.is_failing.set(false);
        // A page's policy may forbid the fetch. Then a failed probe would prove nothing, and block every attempt.
        if self.wants_probes && !self.can_probe.get() {
            let dialer = Rc::downgrade(self);
            probe::send(url, move |is_reachable| drop(dialer.upgrade().inspect(|it| it.can_probe.set(is_reachable))));
        }
        let protocol = self.socket().and_then(|socket| socket.protocol());
        self.waker.wake(Wakeup::Socket(SocketEvent::Open(protocol)));
    }
}
