//! Matchmaking, and the list of rooms.

use serde_json::{Value, json};
use tickwire_server::{Relay, RoomKind};

use crate::support::*;

async fn start_trios() -> std::net::SocketAddr {
    serve(relay().room("trio", RoomKind::new(|_| Relay::default()).seats(3))).await
}

async fn list(address: std::net::SocketAddr, path: &str) -> Value {
    serde_json::from_str(&get(address, path, &[]).await.1).unwrap()
}

#[tokio::test]
async fn matchmaking_fills_the_fullest_room_of_its_kind_before_it_makes_one() {
    let address = start_trios().await;
    let mut peers = Vec::new();
    for path in ["test/other", "trio/match-1", "trio/two", "trio/two"] {
        peers.push(Peer::join(address, path).await);
    }
    for welcome in [&[3, 1, 2][..], &[2, 1], &[3, 1, 2], &[1]] {
        let mut peer = Peer::connect(address, "trio").await;
        peer.expect(WELCOME, &ids(welcome)).await;
        peers.push(peer);
    }
    let room = |name, players| json!({ "kind": "trio", "name": name, "players": players, "seats": 3 });
    assert_eq!(list(address, "/rooms/trio").await, json!([room("match-1", 3), room("match-2", 1), room("two", 3)]));
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_matches_all_find_a_seat_in_as_few_rooms_as_can_be() {
    let address = start_trios().await;
    let _peers = futures_util::future::join_all((0..30).map(|_| Peer::join(address, "trio"))).await;
    assert_eq!(list(address, "/rooms").await.as_array().unwrap().len(), 10);
}

#[tokio::test]
async fn the_list_keeps_names_as_text_and_forgets_empty_rooms() {
    let address = start_trios().await;
    let peer = Peer::join(address, "test/%22%0A%3Cb%3E%2F%C3%A9").await;
    let listed = json!([{ "kind": "test", "name": "\"\n<b>/é", "players": 1, "seats": 50 }]);
    assert_eq!(list(address, "/rooms").await, listed);
    peer.leave().await;
    assert_eq!(list(address, "/rooms").await, json!([]));
    assert!(get(address, "/rooms/unknown", &[]).await.0.starts_with("HTTP/1.0 404"));
}

#[tokio::test]
async fn a_socket_that_is_not_for_a_room_is_told_where_they_are() {
    let address = start_relay().await;
    for path in ["/", "/rooms", "/rooms/", "/room/test/a"] {
        Peer::open(address, path, &[]).await.expect_close(4002, "BAD_ROOM").await;
    }
}

#[tokio::test]
async fn a_missing_folder_of_files_is_named() {
    let outcome = soon(relay().files("/", "missing").serve(game_server().await.0)).await;
    assert_eq!(outcome.unwrap_err().to_string(), "there is no folder missing");
}
