//! The Rust `Client`'s heartbeat, goodbye, reconnects and hooks.
#![cfg(target_arch = "wasm32")]

mod common;

use std::cell::Cell;
use std::time::Duration;

use common::{Log, Network, closed_client, code, open, open_client, open_client_with, packet, page, sleep};
use tickwire::{
    Client, Dispatch, Error, ErrorCode, Flush, Heartbeat, Options, Reconnect, RequestOptions, SendOptions, State,
};
use wasm_bindgen_test::wasm_bindgen_test;

const MOMENT: Duration = Duration::from_millis(5);
const HOUR: Duration = Duration::from_secs(3600);

#[wasm_bindgen_test]
async fn each_heartbeat_is_written_anew_and_its_answer_is_timed() {
    let (client, socket, log) = open_client();
    let count = Cell::new(0_u8);
    let heartbeat = Heartbeat::new(1).reply(2).body(move |w| w.write_u8(count.replace(count.get() + 1)));
    client.set_heartbeat(Some(heartbeat.interval(MOMENT))).unwrap();
    for _ in 0..4 {
        sleep(10).await;
    }
    let sent = socket.sent();
    assert_eq!(sent[1], packet(1, &[sent[0][4] + 1]));
    assert_eq!(client.stats().round_trip(), None);
    socket.delivers_empty(&[2]);
    assert!(client.stats().round_trip().is_some());
    client.set_heartbeat(None).unwrap();
    socket.sent();
    sleep(20).await;
    assert_eq!((socket.sent().len(), log.take().as_str()), (0, ""));
}

#[wasm_bindgen_test]
async fn silence_closes_without_the_sockets_help() {
    let heartbeat = Heartbeat::new(1).interval(MOMENT).timeout(MOMENT * 6);
    let (_client, socket, log) = open_client_with(|options| options.heartbeat(heartbeat));
    assert_eq!(log.next(1).await, "close HEARTBEAT_TIMEOUT");
    assert!(socket.is_released());
}

#[wasm_bindgen_test]
fn impossible_options_fail_at_once() {
    let refusal = |configure: fn(Options) -> Options| code(Client::new(configure(Network::default().options())));
    assert_eq!(refusal(|options| options.heartbeat(Heartbeat::new(70_000))), ErrorCode::OutOfRange);
    assert_eq!(refusal(|options| options.goodbye("bye", |w| w)), ErrorCode::OutOfRange);
    assert_eq!(refusal(|options| options.heartbeat(Heartbeat::new(1).interval(Duration::ZERO))), ErrorCode::BadOption);
    assert_eq!(refusal(|options| options.reconnect(Reconnect::new().min_delay(Duration::ZERO))), ErrorCode::BadOption);
}

#[wasm_bindgen_test]
fn the_goodbye_comes_last_however_the_game_leaves() {
    let endings: [fn(&mut Option<Client>); 4] = [
        |client| client.iter().for_each(Client::close),
        |client| client.iter().for_each(Client::destroy),
        |client| *client = None,
        |_| page::fire("pagehide"),
    ];
    for end in endings {
        let (client, socket, _) =
            open_client_with(|options| options.flush(Flush::Manual).goodbye(9, |w| w.write_u8(1)));
        client.send(1, |w| w).unwrap();
        let mut client = Some(client);
        end(&mut client);
        assert_eq!(socket.sent(), [[packet(1, &[]), packet(9, &[1])].concat()]);
        assert!(socket.is_released());
    }
}

#[wasm_bindgen_test]
async fn each_attempt_gets_a_fresh_url_and_logs_in_first_with_no_pump_or_flush() {
    let (network, token) = (Network::default(), Cell::new(0));
    let options = Options::with_url_from(move || {
        let url = format!("ws://game.invalid/{}", token.replace(token.get() + 1));
        async { Ok(url) }
    });
    let options = options.dispatch(Dispatch::Manual).flush(Flush::Manual).reconnect(Reconnect::new().max_delay(MOMENT));
    let client = Client::new(network.carry(options).on_connect(|link| async move {
        let challenge = link.request(1, RequestOptions::new(), |w| w).await?;
        link.send(2, SendOptions::new(), |w| w.write_bytes(challenge.body())).map(drop)
    }))
    .unwrap();
    client.connect();
    for token in 0..2 {
        client.send(3, |w| w).unwrap();
        client.flush();
        sleep(20).await;
        let socket = network.newest();
        assert_eq!(socket.url(), format!("ws://game.invalid/{token}"));
        socket.opens();
        sleep(0).await;
        assert_eq!(socket.sent(), [packet(1, &[])]);
        socket.delivers(&packet(1, &[token]));
        sleep(0).await;
        assert_eq!((socket.sent(), client.state()), (vec![packet(2, &[token]), packet(3, &[])], State::Open));
        socket.fails();
    }
    assert_eq!(client.stats().reconnects, 1);
}

#[wasm_bindgen_test]
async fn a_failing_hook_fails_the_connect_and_names_its_cause() {
    fn no_token<T>() -> std::future::Ready<tickwire::Result<T>> {
        std::future::ready(Err(Error::new(ErrorCode::RequestFailed, "no token")))
    }
    let network = Network::default();
    for options in [network.options().on_connect(|_| no_token()), network.carry(Options::with_url_from(no_token))] {
        let client = Client::new(options).unwrap();
        let connected = client.connect();
        network.newest().opens();
        let error = connected.await.unwrap_err();
        assert!(error.code() == ErrorCode::ConnectFailed && error.message().contains("no token"), "{error}");
    }
}

#[wasm_bindgen_test]
fn going_online_ends_the_wait_and_the_game_may_refuse_an_attempt() {
    let reconnect = Reconnect::new().min_delay(HOUR).max_delay(HOUR);
    let (client, network, log) =
        closed_client(|options| options.reconnect(reconnect).should_reconnect(|close, _| close.code != 4100));
    let attempts = log.clone();
    client.on_reconnecting(move |_, next| attempts.push(&format!("{} in {:?}", next.attempt, next.delay()))).keep();
    open(&client, &network).fails();
    page::fire("online");
    network.newest().opens();
    network.newest().closes(4100);
    assert_eq!(log.take(), "open; 1 in 3600s; open; close CLOSED_BY_SERVER");
}

#[wasm_bindgen_test]
async fn a_page_that_is_left_drops_its_socket_and_a_restored_one_makes_another() {
    let (client, network, _) = closed_client(|options| options.reconnect(Reconnect::new()));
    let stale = open(&client, &network);
    page::fire("pagehide");
    sleep(10).await;
    assert!(stale.is_released() && network.count() == 1);
    page::fire("pageshow");
    assert_eq!(network.count(), 2);
}

#[wasm_bindgen_test]
fn a_reconnecting_listener_may_close() {
    let network = Network::default();
    let client = Client::new(network.options().reconnect(Reconnect::new())).unwrap();
    let log = Log::of(&client);
    client.on_reconnecting(|client, _| client.close()).keep();
    open(&client, &network).fails();
    page::fire("online");
    assert_eq!((log.take().as_str(), network.count()), ("open; close", 1));
}
