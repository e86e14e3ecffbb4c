//! The server clock of the Rust `Client`, in virtual time.
#![cfg(all(target_arch = "wasm32", feature = "netcode"))]

mod common;

use std::cell::RefCell;
use std::rc::Rc;

use common::{FakeSocket, Log, Network, closed_client, code, open};
use tickwire::{Budget, Client, Dispatch, ErrorCode, Event, Options, Reconnect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_test::wasm_bindgen_test;

#[wasm_bindgen(inline_js = "
export class Time {
  #real = { setTimeout, clearTimeout };
  #timers = new Map();
  #lastId = 0;
  now = 0;
  constructor() {
    performance.now = () => this.now;
    globalThis.clearTimeout = (id) => this.#timers.delete(id);
    globalThis.setTimeout = (call, delay) => {
      this.#timers.set(++this.#lastId, { call, due: this.now + delay });
      return this.#lastId;
    };
  }
  get timers() { return this.#timers.size; }
  pass(millis) {
    for (; millis > 0; millis--) {
      this.now++;
      for (const [id, { call, due }] of this.#timers) if (due <= this.now && this.#timers.delete(id)) call();
    }
  }
  restore() { delete performance.now; Object.assign(globalThis, this.#real); }
}")]
extern "C" {
    /// Stands in for the timers and `performance.now()`, which starts at 0.
    type Time;
    #[wasm_bindgen(constructor)]
    fn new() -> Time;
    #[wasm_bindgen(method, getter)]
    fn now(this: &Time) -> f64;
    #[wasm_bindgen(method, getter)]
    fn timers(this: &Time) -> usize;
    #[wasm_bindgen(method)]
    fn pass(this: &Time, millis: u32);
    #[wasm_bindgen(method)]
    fn restore(this: &Time);
}

const PING: u8 = 3;
const PONG: u8 = 4;
const WELCOME: u8 = 6;

/// The server's end of a resuming client.
struct Server {
    network: Network,
    log: Log,
    time: Time,
}

impl Server {
    fn with_client(configure: impl FnOnce(Options) -> Options) -> (Self, Client) {
        let time = Time::new();
        let (client, network, log) = closed_client(|options| configure(options.resume(true)));
        (Self { network, log, time }, client)
    }

    fn socket(&self) -> FakeSocket {
        self.network.newest()
    }

    fn send(&self, kind: u8, payload: &[&[u8]]) {
        self.socket().delivers(&[&payload.concat()[..], &[0, 0, 0, 0, kind]].concat());
    }

    /// Allows an hour of silence, so that the session's own pings and timeouts play no part.
    fn welcome(&self) {
        let hour = 3_600_000_u32.to_be_bytes();
        self.send(WELCOME, &[&hour, &hour, &[7; 16]]);
    }

    fn accept(&self, client: &Client) {
        open(client, &self.network);
        self.welcome();
    }

    /// What the pings since the last call want echoed.
    fn pings(&self) -> Vec<Vec<u8>> {
        self.socket().sent().iter().filter(|frame| frame.ends_with(&[PING])).map(|frame| frame[..8].to_vec()).collect()
    }

    fn count_pings_in(&self, millis: u32) -> usize {
        self.time.pass(millis);
        self.pings().len()
    }

    /// Answers the ping that has just left, from 10 ms away, by a clock that is `offset` ahead.
    fn answer(&self, offset: f64) {
        let ping = self.pings().pop().expect("a ping");
        let server_time = self.time.now() + 10.0 + offset;
        self.time.pass(20);
        self.send(PONG, &[&ping, &server_time.to_be_bytes()]);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.time.restore();
    }
}

#[wasm_bindgen_test]
fn it_reads_the_servers_time_from_the_first_answer_on() {
    let (server, client) = Server::with_client(|options| options);
    server.accept(&client);
    let clock = client.server_clock().unwrap();
    assert_eq!((clock.now(), clock.offset(), clock.round_trip()), (None, None, None));

    server.answer(5000.0);
    assert_eq!((clock.now(), clock.offset(), clock.round_trip()), (Some(5020.0), Some(5000.0), Some(20.0)));
    server.time.pass(30);
    assert_eq!(clock.now(), Some(5050.0));
}

#[wasm_bindgen_test]
fn it_pings_quickly_once_open_and_then_rarely() {
    let (server, client) = Server::with_client(|options| options);
    let _clock = client.server_clock().unwrap();
    open(&client, &server.network);
    assert_eq!(server.count_pings_in(1000), 0);

    server.welcome();
    assert_eq!(server.count_pings_in(79 * 55), 80);
    assert_eq!(server.count_pings_in(1999), 0);
    assert_eq!(server.count_pings_in(8001), 5);
}

#[wasm_bindgen_test]
fn a_resume_keeps_the_time_and_pings_quickly_again() {
    let (server, client) = Server::with_client(|options| options.reconnect(Reconnect::new()));
    let clock = client.server_clock().unwrap();
    server.accept(&client);
    server.answer(5000.0);
    server.time.pass(10_000);

    server.socket().fails();
    server.time.pass(1000);
    assert_eq!(clock.now(), Some(16_020.0));
    server.socket().opens();
    server.welcome();
    assert_eq!((server.log.take().as_str(), server.network.count()), ("open; open", 2));
    assert_eq!((clock.offset(), server.count_pings_in(1000)), (Some(5000.0), 19));
}

#[wasm_bindgen_test]
fn a_new_session_starts_afresh() {
    let (server, client) = Server::with_client(|options| options);
    let clock = client.server_clock().unwrap();
    server.accept(&client);
    server.answer(5000.0);

    server.socket().closes(1000);
    assert_eq!((clock.now(), server.time.timers()), (Some(5020.0), 0));
    server.accept(&client);
    assert_eq!(clock.now(), None);
    server.answer(100.0);
    assert_eq!(clock.now(), Some(140.0));
}

#[wasm_bindgen_test]
fn it_needs_a_living_client_with_resume() {
    let (client, ..) = closed_client(|options| options);
    assert_eq!(code(client.server_clock()), ErrorCode::BadArgument);

    let (client, ..) = closed_client(|options| options.resume(true));
    client.destroy();
    assert_eq!(code(client.server_clock()), ErrorCode::Destroyed);
}

#[wasm_bindgen_test]
fn an_answer_with_no_time_is_a_warning() {
    let (server, client) = Server::with_client(|options| options);
    let clock = client.server_clock().unwrap();
    server.accept(&client);
    server.answer(f64::NAN);
    assert_eq!((server.log.take().as_str(), clock.now()), ("open; warning BAD_MESSAGE", None));

    server.time.pass(35);
    server.answer(5000.0);
    assert_eq!(clock.offset(), Some(5000.0));
}

#[wasm_bindgen_test]
fn dropping_it_stops_the_pings_for_good() {
    let (server, client) = Server::with_client(|options| options);
    server.accept(&client);
    let timers = server.time.timers();
    drop(client.server_clock().unwrap());
    assert_eq!((server.time.timers(), server.count_pings_in(5000)), (timers, 1));

    server.socket().closes(1000);
    server.accept(&client);
    assert_eq!(server.count_pings_in(5000), 0);
}

#[wasm_bindgen_test]
fn a_listener_may_read_it_and_drop_it() {
    let (server, client) = Server::with_client(|options| options);
    let (clock, log) = (Rc::new(RefCell::new(client.server_clock().ok())), server.log.clone());
    client.on_pong(move |_, _| log.push(&format!("{:?}", clock.take().and_then(|clock| clock.now())))).keep();
    server.accept(&client);
    server.answer(5000.0);
    assert_eq!((server.log.take().as_str(), server.count_pings_in(5000)), ("open; Some(5020.0)", 0));
}

#[wasm_bindgen_test]
fn it_keeps_no_client_alive_and_runs_on_without_one() {
    let (server, client) = Server::with_client(|options| options);
    let clock = client.server_clock().unwrap();
    server.accept(&client);
    server.answer(5000.0);

    drop(client);
    assert!(server.socket().is_released());
    server.time.pass(100);
    assert_eq!((clock.now(), server.time.timers()), (Some(5120.0), 0));
}

#[wasm_bindgen_test]
fn a_late_pump_or_poll_costs_no_accuracy() {
    let (server, client) = Server::with_client(|options| options.dispatch(Dispatch::Manual));
    let clock = client.server_clock().unwrap();
    server.accept(&client);
    client.pump(Budget::new());
    server.answer(5000.0);
    assert_eq!((server.count_pings_in(500), clock.now()), (9, None));

    assert!(matches!(client.poll(), Some(Event::Pong(_))));
    assert_eq!((clock.now(), clock.round_trip()), (Some(5520.0), Some(20.0)));
}

#[wasm_bindgen_test]
fn one_pump_that_spans_two_sessions_keeps_them_apart() {
    let (server, client) = Server::with_client(|options| options.dispatch(Dispatch::Manual));
    server.accept(&client);
    let clock = client.server_clock().unwrap();
    server.answer(5000.0);
    server.socket().closes(1000);
    server.accept(&client);

    client.pump(Budget::new());
    assert_eq!(clock.now(), None);
    server.answer(100.0);
    client.pump(Budget::new());
    assert_eq!((clock.offset(), server.count_pings_in(1000)), (Some(100.0), 18));
}
