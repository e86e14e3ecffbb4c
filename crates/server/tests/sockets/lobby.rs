//! Matchmaking, and the list of rooms.

use serde_json::{Value, json};
use tickwire_server::{Error, ErrorCode, Relay, RoomKind, Server};

use crate::support::*;

pub(crate) fn public_relay() -> Server {
    Server::new().room("test", RoomKind::new(|_| Relay::default()).public(true))
}

async fn start_trios() -> std::net::SocketAddr {
    serve(public_relay().room("trio", RoomKind::new(|_| Relay::default()).seats(3).public(true))).await
}

pub(crate) async fn list(address: std::net::SocketAddr, path: &str) -> Value {
    serde_json::from_str(&get(address, path, &[]).await.1).unwrap()
}

/// Each named room is joined through the first node, and each stranger comes through the second.
pub(crate) async fn check_that_named_rooms_stay_private(one: std::net::SocketAddr, other: std::net::SocketAddr) {
    let mut peers = Vec::new();
    for name in ["QXFZ", "match-0", "match-1", "match-1798524000000"] {
        peers.push(Peer::join(one, &format!("test/{name}")).await);
        peers.push(Peer::join(other, &format!("test/{name}")).await);
    }
    assert_eq!(list(other, "/rooms").await, json!([]));
    let mut stranger = Peer::connect(other, "test").await;
    stranger.expect(WELCOME, &ids(&[1])).await;

    let listed = list(one, "/rooms").await;
    assert_eq!(listed.as_array().unwrap().len(), 1);
    let by_name = format!("test/{}", listed[0]["name"].as_str().unwrap());
    let mut friend = Peer::connect(one, &by_name).await;
    friend.expect(WELCOME, &ids(&[2, 1])).await;

    // Someone who read the list late opens the room again, and it is as public as it was.
    stranger.leave().await;
    friend.leave().await;
    let _late = Peer::join(one, &by_name).await;
    soon(async { while list(other, "/rooms").await != listed {} }).await;
    Peer::connect(other, "test").await.expect(WELCOME, &ids(&[2, 1])).await;
}

#[tokio::test]
async fn only_the_rooms_that_matchmaking_made_are_matched_and_listed() {
    let address = start_relay().await;
    check_that_named_rooms_stay_private(address, address).await;
}

#[tokio::test]
async fn matchmaking_is_no_way_around_a_check_of_the_room() {
    let address = serve(relay().admit(|visitor| async move {
        let is_invited = visitor.room().is_none_or(|room| visitor.query("invitation").as_deref() == Some(room));
        is_invited.then(String::new).ok_or_else(|| Error::new(ErrorCode::Forbidden, "not invited"))
    }))
    .await;
    let mut stranger = Peer::join(address, "test").await;
    let mut invited = Peer::connect(address, "test/match-1?invitation=match-1").await;
    invited.expect(WELCOME, &ids(&[1])).await;
    let _also_invited = Peer::join(address, "test/match-1?invitation=match-1").await;
    Peer::connect(address, "test/match-1").await.expect_close(4010, "FORBIDDEN").await;
    let _another_stranger = Peer::join(address, "test").await;
    stranger.expect(JOINED, &ids(&[2])).await;
}

#[tokio::test]
async fn matchmaking_fills_the_fullest_room_of_a_public_kind_before_it_makes_one() {
    let address = start_trios().await;
    let mut peers = Vec::new();
    for path in ["test/other", "trio/one", "trio/two", "trio/two"] {
        peers.push(Peer::join(address, path).await);
    }
    for welcome in [&[3, 1, 2][..], &[2, 1], &[3, 1, 2], &[1]] {
        let mut peer = Peer::connect(address, "trio").await;
        peer.expect(WELCOME, &ids(welcome)).await;
        peers.push(peer);
    }
    let room = |name, players| json!({ "kind": "trio", "name": name, "players": players, "seats": 3 });
    let listed = list(address, "/rooms/trio").await;
    let made = listed[0]["name"].as_str().unwrap();
    assert!(made.starts_with("match-"));
    assert_eq!(listed, json!([room(made, 1), room("one", 3), room("two", 3)]));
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
