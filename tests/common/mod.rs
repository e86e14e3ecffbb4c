//! What the browser tests share.
#![allow(dead_code, reason = "each test file is a crate of its own, and uses a part")]

pub(crate) mod page;
mod socket;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use socket::FakeSocket;
use tickwire::{Client, Error, ErrorCode, Options, Reader, Result};

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

/// A packet in the short format.
pub(crate) fn packet(cmd: u16, body: &[u8]) -> Vec<u8> {
    let length = u16::try_from(body.len() + 4).unwrap();
    [&length.to_be_bytes()[..], &cmd.to_be_bytes(), body].concat()
}

/// The code of a result that must be an error.
#[track_caller]
pub(crate) fn code<T: std::fmt::Debug>(result: Result<T>) -> ErrorCode {
    result.unwrap_err().code()
}

/// Lets microtasks, and timers due within `millis`, run.
pub(crate) async fn sleep(millis: u32) {
    gloo_timers::future::TimeoutFuture::new(millis).await;
}

/// What a game saw, in order.
#[derive(Clone, Default)]
pub(crate) struct Log(Rc<RefCell<Vec<String>>>);

impl Log {
    /// A log of the client's events.
    pub(crate) fn of(client: &Client) -> Self {
        let log = Self::default();
        let [open, close, warning, error] = std::array::from_fn(|_| log.clone());
        client.on_open(move |_| open.push("open")).keep();
        client
            .on_close(move |_, end| close.push(format!("close {}", end.error.as_ref().map_or("", name)).trim()))
            .keep();
        client.on_warning(move |_, cause| warning.push(&format!("warning {}", name(cause)))).keep();
        client.on_error(move |_, cause| error.push(&format!("error {} {}", name(cause), cause.cmd().unwrap()))).keep();
        log
    }

    /// A handler that logs `label`, and the body unless it is empty.
    pub(crate) fn handler(&self, label: &'static str) -> impl FnMut(&Client, &mut Reader<'_>) -> Result<()> + use<> {
        let log = self.clone();
        move |_, reader| {
            match reader.read_rest() {
                [] => log.push(label),
                body => log.push(&format!("{label} {body:?}")),
            }
            Ok(())
        }
    }

    pub(crate) fn push(&self, line: &str) {
        self.0.borrow_mut().push(line.to_owned());
    }

    /// The lines since the last call, joined by semicolons.
    pub(crate) fn take(&self) -> String {
        self.0.take().join("; ")
    }

    /// How many handlers and listeners of this log are alive.
    pub(crate) fn closures(&self) -> usize {
        Rc::strong_count(&self.0) - 1
    }

    /// Waits, for up to ten seconds, until there are `count` lines, and takes them.
    pub(crate) async fn next(&self, count: usize) -> String {
        for _ in 0..1000 {
            if self.0.borrow().len() >= count {
                break;
            }
            sleep(10).await;
        }
        self.take()
    }
}

fn name(error: &Error) -> &'static str {
    error.code().as_str()
}

/// The fake sockets that a client has made.
#[derive(Clone, Default)]
pub(crate) struct Network(Rc<RefCell<Vec<FakeSocket>>>);

impl Network {
    pub(crate) fn options(&self) -> Options {
        self.carry(Options::new("ws://game.invalid"))
    }

    pub(crate) fn carry(&self, options: Options) -> Options {
        let sockets = self.clone();
        options.socket(move |url, _| {
            let socket = FakeSocket::new(url);
            sockets.0.borrow_mut().push(socket.clone());
            Ok(socket.into())
        })
    }

    pub(crate) fn count(&self) -> usize {
        self.0.borrow().len()
    }

    pub(crate) fn newest(&self) -> FakeSocket {
        self.0.borrow().last().expect("a socket").clone()
    }
}

/// A closed client on fake sockets.
pub(crate) fn closed_client(configure: impl FnOnce(Options) -> Options) -> (Client, Network, Log) {
    let network = Network::default();
    let client = Client::new(configure(network.options())).unwrap();
    let log = Log::of(&client);
    (client, network, log)
}

/// Connects a client of `network`, and opens its socket.
pub(crate) fn open(client: &Client, network: &Network) -> FakeSocket {
    client.connect();
    network.newest().opens();
    network.newest()
}

/// An open client on a fake socket, with an empty log.
pub(crate) fn open_client() -> (Client, FakeSocket, Log) {
    open_client_with(|options| options)
}

pub(crate) fn open_client_with(configure: impl FnOnce(Options) -> Options) -> (Client, FakeSocket, Log) {
    let (client, network, log) = closed_client(configure);
    let socket = open(&client, &network);
    assert_eq!(log.take(), "open");
    (client, socket, log)
}
