//! Two or three nodes in this process, and a real Redis. What happens when they fail is in `tests/e2e`.

use std::{
    net::SocketAddr,
    process::Stdio,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::{FutureExt, SinkExt, future::join_all};
use serde_json::{Value, json};
use tickwire_server::{Cluster, Context, Error, ErrorCode, PlayerId, Relay, Room, RoomKind, Server};
use tokio::{
    net::{TcpListener, TcpStream},
    process::{Child, Command},
    sync::Notify,
    time::sleep,
};

use crate::{
    lobby::{check_that_named_rooms_stay_private, list, public_relay},
    resume::{Resumer, hello},
    support::*,
};

const SECRET: &str = "a secret that only these tests know";

struct Redis {
    url: String,
    _process: Child,
}

impl Redis {
    async fn start() -> Self {
        let address: SocketAddr = game_server().await.1.parse().unwrap();
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--save", "", "--port", &address.port().to_string()]);
        let process = command.stdout(Stdio::null()).kill_on_drop(true).spawn().expect("run scripts/setup redis");
        soon(async {
            while TcpStream::connect(address).await.is_err() {
                sleep(Duration::from_millis(5)).await;
            }
        })
        .await;
        Self { url: format!("redis://{address}"), _process: process }
    }

    async fn node(&self, server: Server) -> SocketAddr {
        self.odd_node(server, SECRET, None).await
    }

    async fn odd_node(&self, server: Server, secret: &str, advertise: Option<&str>) -> SocketAddr {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let cluster = Cluster::connect(&self.url, advertise.unwrap_or(&address.to_string()), secret).await.unwrap();
        tokio::spawn(with_admin(server, address).await.cluster(cluster).serve(listener));
        address
    }

    async fn ask<T: redis::FromRedisValue>(&self, command: &str) -> T {
        let client = redis::Client::open(&*self.url).unwrap();
        let mut connection = client.get_multiplexed_async_connection().await.unwrap();
        redis::Cmd::new().arg(Vec::from_iter(command.split(' '))).query_async(&mut connection).await.unwrap()
    }

    async fn pair(&self, server: impl Fn() -> Server) -> (SocketAddr, SocketAddr) {
        (self.node(server()).await, self.node(server()).await)
    }
}

/// Waits until the list of rooms is as expected.
async fn listed(address: SocketAddr, is_expected: impl Fn(&Value) -> bool) {
    soon(async {
        while !is_expected(&list(address, "/rooms").await) {
            sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

struct Greeter;

impl Room for Greeter {
    fn join(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        let identity = cx.identity(player).unwrap_or_default().to_owned();
        cx.send(player, WELCOME, |w| w.write_bytes(identity.as_bytes()))
    }
}

#[tokio::test]
async fn the_hook_runs_once_before_any_claim_and_its_verdict_reaches_the_owner() {
    let (redis, asked) = (Redis::start().await, Arc::new(Mutex::new(Vec::new())));
    let server = || {
        let asked = asked.clone();
        Server::new().room("test", RoomKind::new(|_| Greeter)).admit(move |visitor| {
            asked.lock().unwrap().push(visitor.query("name"));
            std::future::ready(visitor.query("name").ok_or(Error::new(ErrorCode::Forbidden, "who?")))
        })
    };
    let (owner, entry) = redis.pair(server).await;
    Peer::connect(entry, "test/a").await.expect_close(4010, "FORBIDDEN: who?").await;
    let _first = Peer::join(owner, "test/a?name=first").await;
    let mut second = Peer::connect(entry, "test/a?name=%C3%A9%0D%0A%22").await;
    second.expect(WELCOME, "é\r\n\"".as_bytes()).await;
    metric(entry, "forwarded 1").await;
    assert_eq!(asked.lock().unwrap().len(), 3);
    Peer::open(entry, "/rooms/test/a?name=x", &[("origin", "https://other.test")])
        .await
        .expect_close(4010, "FORB")
        .await;
}

#[tokio::test]
async fn the_owners_limits_hold_for_forwarded_players() {
    let redis = Redis::start().await;
    let strict = limits(|limits| (limits.max_connections, limits.max_message) = (3, 100));
    let pairs = || Server::new().room("test", RoomKind::new(|_| Relay::default()).seats(2).public(true));
    let (owner, entry) = (redis.node(pairs().limits(strict)).await, redis.node(pairs()).await);
    let (mut host, mut guest) = (Peer::join(owner, "test/a").await, Peer::join(entry, "test/a").await);
    Peer::connect(entry, "test/a").await.expect_close(4001, "ROOM_FULL: all 2 seats").await;
    Peer::connect(entry, "other/a").await.expect_close(4002, "BAD_ROOM").await;
    Peer::connect(entry, &format!("test/{}", "a".repeat(129))).await.expect_close(4002, "BAD_ROOM").await;
    let _third = Peer::join(owner, "test/b").await;
    Peer::connect(entry, "test/b").await.expect_close(4009, "SERVER_FULL").await;
    // Matchmaking tries the full node's room first.
    Peer::connect(entry, "test").await.expect(WELCOME, &ids(&[1])).await;

    guest.send(1, &[0; 97]).await;
    guest.expect_close(4007, "PACKET_TOO_LARGE").await;
    host.expect(JOINED, &ids(&[2])).await;
    host.expect(LEFT, &ids(&[2])).await;
}

#[tokio::test]
async fn a_node_with_its_limit_of_rooms_leaves_the_name_to_others() {
    let redis = Redis::start().await;
    let (full, other) = redis.pair(|| relay().limits(limits(|limits| limits.max_rooms = 1))).await;
    let _first = Peer::join(full, "test/a").await;
    Peer::connect(full, "test/b").await.expect_close(4009, "SERVER_FULL").await;
    let _second = Peer::join(other, "test/b").await;
    Peer::connect(full, "test/b").await.expect(WELCOME, &ids(&[2, 1])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_matches_all_find_a_seat_in_as_few_rooms_as_can_be() {
    let redis = Redis::start().await;
    let trios = || Server::new().room("trio", RoomKind::new(|_| Relay::default()).seats(3));
    let nodes = join_all((0..3).map(|_| redis.node(trios()))).await;
    let _peers = join_all((0..90).map(|i| Peer::join(nodes[i % 3], "trio"))).await;
    let players =
        |list: &Value| list.as_array().unwrap().iter().map(|room| room["players"].clone()).collect::<Vec<_>>();
    listed(nodes[0], |list| players(list) == vec![json!(3); 30]).await;
}

#[tokio::test]
async fn only_the_rooms_that_matchmaking_made_are_matched_and_listed() {
    let redis = Redis::start().await;
    let (one, other) = redis.pair(relay).await;
    check_that_named_rooms_stay_private(one, other).await;
}

/// That release indexes every room under `rooms:KIND`, and counts a player up to the `seats` that it finds.
#[tokio::test]
async fn private_rooms_stay_private_beside_the_first_release() {
    let redis = Redis::start().await;
    let (node, (_, stopped)) = (redis.node(relay()).await, game_server().await);
    redis.ask::<()>(&format!("SET tickwire:1:node:old {stopped}")).await;
    redis.ask::<()>("HSET tickwire:1:room:test/theirs node old players 1 seats 50").await;
    redis.ask::<()>("ZADD tickwire:1:rooms:test 1 theirs 1 ours").await;

    Peer::connect(node, "test/theirs").await.expect_close(4014, "UPSTREAM_FAILED").await;
    let _friend = Peer::join(node, "test/ours").await;
    assert_eq!(list(node, "/rooms").await, json!([]));
    assert_eq!(redis.ask::<[u32; 2]>("HMGET tickwire:1:room:test/ours players seats").await, [0, 0]);
    assert_eq!(redis.ask::<Vec<String>>("ZRANGE tickwire:1:rooms:test 0 -1").await, ["theirs"]);
}

#[tokio::test]
async fn a_closing_room_keeps_its_claim() {
    struct Slow(Arc<Notify>);
    impl Room for Slow {
        fn join(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
            cx.send(player, WELCOME, |w| w)
        }

        async fn close(&mut self) -> Result<(), Error> {
            self.0.notify_one();
            std::future::pending().await
        }
    }
    let (redis, closing) = (Redis::start().await, Arc::new(Notify::new()));
    let told = closing.clone();
    let node = redis.node(Server::new().room("test", RoomKind::new(move |_| Slow(told.clone())))).await;
    Peer::join(node, "test/a").await.leave().await;
    soon(closing.notified()).await;
    redis.ask::<()>("DEL tickwire:1:room:test/a").await;
    soon(async {
        while redis.ask::<i64>("PTTL tickwire:1:room:test/a").await < 0 {
            sleep(Duration::from_millis(50)).await;
        }
    })
    .await;
}

#[tokio::test]
async fn the_list_spans_nodes_and_pages_and_keeps_names_as_text() {
    let redis = Redis::start().await;
    let (one, other) = redis.pair(public_relay).await;
    let odd = Peer::join(one, "test/%22%0A%00*%2F%C3%A9").await;
    listed(other, |list| *list == json!([{ "kind": "test", "name": "\"\n\0*/é", "players": 1, "seats": 50 }])).await;
    odd.leave().await;
    listed(other, |list| *list == json!([])).await;

    let mut peers = Vec::new();
    for room in 0..300 {
        peers.push(Peer::join([one, other][room % 2], &format!("test/{room}")).await);
    }
    listed(one, |list| list.as_array().unwrap().len() == 300).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn large_packets_and_a_clean_close_cross_the_hop() {
    let redis = Redis::start().await;
    let (owner, entry) = redis.pair(relay).await;
    let (mut host, mut guest) = (Peer::join(owner, "test/a").await, Peer::join(entry, "test/a").await);
    host.expect(JOINED, &ids(&[2])).await;
    let body: Vec<u8> = (0..60_000_u32).map(|i| (i % 251) as u8).collect();
    for _ in 0..20 {
        guest.send(1, &body).await;
        host.send(2, &body).await;
        host.expect(1, &[ids(&[2]), body.clone()].concat()).await;
        guest.expect(2, &[ids(&[1]), body.clone()].concat()).await;
    }
    guest.leave().await;
    host.expect(LEFT, &ids(&[2])).await;
    metric(entry, "connections 0").await;
}

#[tokio::test]
async fn a_resume_needs_no_slot_on_the_node_that_it_lands_on() {
    let redis = Redis::start().await;
    let (owner, full) = redis.pair(|| relay().limits(limits(|limits| limits.max_connections = 1))).await;
    let _occupant = Peer::join(full, "test/other").await;
    let mut resumer = Resumer::begin(owner, "/rooms/test/a").await;
    resumer.cut().await;
    resumer.address = full;
    resumer.resume().await;
    metric(owner, "resumes_total 1").await;
}

#[tokio::test]
async fn a_player_cannot_make_a_node_dial_an_address() {
    let (redis, (bait, bait_address)) = (Redis::start().await, game_server().await);
    let node = redis.node(relay()).await;
    // A cluster of the player's own, whose tokens lead to the bait.
    let foreign_redis = Redis::start().await;
    let foreign = foreign_redis.odd_node(relay(), "another secret", Some(&bait_address)).await;
    let sealed = Resumer::begin(foreign, "/rooms/test/a").await.welcome[8..].to_vec();
    for token in [sealed, [&[0; 16], bait_address.as_bytes()].concat(), vec![1]] {
        hello(node, "/rooms/test/a", &token, 0).await.expect_close(4015, "RESUME_FAILED").await;
    }
    assert!(bait.accept().now_or_never().is_none());
    for headers in [&[][..], &["tickwire-ticket: AAAA"]] {
        assert!(get(node, "/cluster/v1", headers).await.0.starts_with("HTTP/1.0 403"));
    }
}

#[tokio::test]
async fn a_misconfigured_node_is_named_as_the_cause() {
    let redis = Redis::start().await;
    let (entry, lone) = (redis.node(relay()).await, start_relay().await.to_string());
    let foreign_redis = Redis::start().await;
    let foreign = foreign_redis.odd_node(relay(), "another secret", None).await.to_string();
    let cases = [
        (&foreign, "has another TICKWIRE_CLUSTER_SECRET"),
        (&lone, "is not at its --advertise address"),
        (&entry.to_string(), "has restarted, or shares its --advertise address"),
    ];
    for (room, (advertise, complaint)) in cases.into_iter().enumerate() {
        let path = format!("test/{room}");
        let _host = Peer::join(redis.odd_node(relay(), SECRET, Some(advertise)).await, &path).await;
        Peer::connect(entry, &path)
            .await
            .expect_close(4014, &format!("UPSTREAM_FAILED: the room's node {complaint}"))
            .await;
    }
}

#[tokio::test]
async fn bad_settings_are_refused_without_showing_the_password() {
    let redis = Redis::start().await;
    let with_password = redis.url.replace("//", "//nobody:hunter2@");
    let cases = [
        ("127.0.0.1:6379", "node:1", SECRET, ErrorCode::BadArgument),
        ("http://:hunter2@127.0.0.1", "node:1", SECRET, ErrorCode::BadArgument),
        (&with_password, "node:1", SECRET, ErrorCode::UpstreamFailed),
        (&redis.url, "node:1", "", ErrorCode::BadArgument),
    ];
    let addresses = ["0.0.0.0:1", "[::]:1", "node", "node:0", ":1", "http://node:1", "a@node:1", ""];
    let addresses = addresses.map(|address| (&*redis.url, address, SECRET, ErrorCode::BadArgument));
    for (url, advertise, secret, code) in cases.into_iter().chain(addresses) {
        let error = Cluster::connect(url, advertise, secret).await.unwrap_err();
        assert!(error.code() == code && !error.to_string().contains("hunter2"), "{url} {advertise}: {error}");
    }
    for advertise in ["node-1.internal:8084", "[::1]:8084"] {
        Cluster::connect(&redis.url, advertise, SECRET).await.unwrap();
    }
}

#[tokio::test]
async fn a_node_with_another_secret_does_not_start() {
    let redis = Redis::start().await;
    // Once this is listed, the node has been through its first renewal.
    let node = redis.node(relay()).await;
    Peer::join(node, "test").await.leave().await;
    listed(node, |list| *list == json!([])).await;
    let error = Cluster::connect(&redis.url, "node:1", "another secret").await.unwrap_err();
    assert_eq!(error.to_string(), "BAD_ARGUMENT: the nodes that use this Redis have another secret");
}

#[tokio::test]
async fn a_close_that_comes_with_the_hello_frees_the_seat() {
    let redis = Redis::start().await;
    let (owner, entry) = redis.pair(relay).await;
    let mut host = Peer::join(owner, "test/a").await;
    let mut hasty = Peer::open(entry, "/rooms/test/a", &[("sec-websocket-protocol", "tickwire.v1")]).await;
    hasty.socket.feed(vec![0, 0, 0, 0, 5].into()).await.unwrap();
    hasty.socket.close(None).await.unwrap();
    host.expect(JOINED, &ids(&[2])).await;
    host.expect(LEFT, &ids(&[2])).await;
}
