//! A client that is dropped with work pending leaves nothing behind, and nothing throws later.
#![cfg(target_arch = "wasm32")]

mod common;

use std::time::Duration;

use common::page::{self, Watch};
use common::{Log, Network, code, open, packet, sleep};
use tickwire::{Client, ErrorCode, Flush, Heartbeat, Options, Reconnect, RequestOptions, SendOptions};
use wasm_bindgen_test::wasm_bindgen_test;

const MOMENT: Duration = Duration::from_millis(5);

/// Drops the client once `start` has left something pending, and returns its network.
async fn drop_after(options: Options, start: impl FnOnce(&Client, &Network)) -> Network {
    let (watch, network) = (Watch::new(), Network::default());
    let client = Client::new(network.carry(options)).unwrap();
    let log = Log::of(&client);
    start(&client, &network);
    let (listeners, sockets) = (watch.listeners(), network.count());
    log.take();
    drop(client);
    sleep(40).await;
    page::fire("online");
    assert_eq!(watch.stop(), [""; 0]);
    assert!(listeners > 0, "the watch sees the client's listeners");
    assert_eq!((watch.listeners(), log.closures(), log.take().as_str(), network.count()), (0, 0, "", sockets));
    assert!(sockets == 0 || network.newest().is_released());
    network
}

fn options() -> Options {
    Options::new("ws://game.invalid")
}

#[wasm_bindgen_test]
async fn with_a_microtask_pending_its_packets_still_leave() {
    let network = drop_after(options().flush(Flush::Microtask), |client, network| {
        open(client, network);
        client.send(1, |w| w).unwrap();
    });
    assert_eq!(network.await.newest().sent(), [packet(1, &[])]);
}

#[wasm_bindgen_test]
async fn with_a_microtask_pending_no_handler_runs_after_the_drop() {
    let (network, log) = (Network::default(), Log::default());
    let client = Client::new(network.options().flush(Flush::Microtask)).unwrap();
    client.handle(1, log.handler("one"));
    let socket = open(&client, &network);
    client.send(1, |w| w).unwrap();
    drop(client);
    socket.delivers_empty(&[1]);
    sleep(0).await;
    assert_eq!(log.take(), "");
}

#[wasm_bindgen_test]
async fn with_a_heartbeat_pending() {
    let beating = options().heartbeat(Heartbeat::new(1).interval(MOMENT));
    assert!(drop_after(beating, |client, network| _ = open(client, network)).await.newest().sent().is_empty());
}

#[wasm_bindgen_test]
async fn with_a_reconnect_pending() {
    let reconnecting = options().reconnect(Reconnect::new().max_delay(MOMENT));
    drop_after(reconnecting, |client, network| open(client, network).fails()).await;
}

#[wasm_bindgen_test]
async fn with_the_url_pending() {
    let slow = Options::with_url_from(|| async {
        sleep(5).await;
        Ok("ws://game.invalid".to_owned())
    });
    assert_eq!(drop_after(slow, |client, _| _ = client.connect()).await.count(), 0);
}

#[wasm_bindgen_test]
async fn with_the_login_pending_its_link_fails_and_the_hook_ends() {
    let log = Log::default();
    let hook_log = log.clone();
    let logging_in = options().on_connect(move |link| {
        let (log, reply) = (hook_log.clone(), link.request(1, RequestOptions::new(), |w| w));
        async move {
            assert_eq!(code(reply.await), ErrorCode::Destroyed);
            assert_eq!(code(link.request(1, RequestOptions::new(), |w| w).await), ErrorCode::Destroyed);
            assert!(!link.send(1, SendOptions::new(), |w| w)? && link.client().is_none());
            log.push("ended");
            Ok(())
        }
    });
    drop_after(logging_in, |client, network| _ = open(client, network)).await;
    assert_eq!((log.take().as_str(), log.closures()), ("ended", 0));
}
