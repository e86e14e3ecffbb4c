//! The Origin check and the admission hook.

use tickwire_server::{
    Context, Error, ErrorCode, PlayerId, Room, RoomKind, Server, Visitor,
    prometheus_client::{metrics::counter::Counter, registry::Registry},
};

use crate::support::*;

/// Announces each join and leave with the player's identity.
struct Herald;

impl Room for Herald {
    fn join(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        let identity = cx.identity(player).unwrap().to_owned();
        cx.broadcast(JOINED, |w| w.write_bytes(identity.as_bytes()))
    }

    fn leave(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        self.join(cx, player)
    }
}

async fn by_ticket(visitor: Visitor) -> Result<String, Error> {
    tokio::task::yield_now().await;
    let ticket = visitor.query("ticket").or_else(|| visitor.header("cookie").map(str::to_owned));
    let ticket = ticket.ok_or_else(|| Error::new(ErrorCode::Forbidden, "log in first"))?;
    assert_ne!(ticket, "panic", "as asked");
    Ok(format!("{ticket} in {:?}", visitor.kind().zip(visitor.room())))
}

fn guarded() -> Server {
    Server::new().room("test", RoomKind::new(|_| Herald).seats(2).public(true)).admit(by_ticket)
}

#[tokio::test]
async fn the_room_knows_a_players_identity_from_join_to_leave() {
    let address = serve(guarded()).await;
    let mut first = Peer::connect(address, "test/a?x=1&ticket=zo%C3%AB+k").await;
    first.expect(JOINED, r#"zoë k in Some(("test", "a"))"#.as_bytes()).await;
    Peer::open(address, "/rooms/test", &[("cookie", "id=7")]).await.leave().await;
    for _join_then_leave in 0..2 {
        first.expect(JOINED, b"id=7 in None").await;
    }
}

#[tokio::test]
async fn a_refusal_or_a_panic_takes_no_seat_and_keeps_no_slot() {
    let address = serve(guarded().limits(limits(|limits| limits.max_connections = 1))).await;
    Peer::connect(address, "test/a").await.expect_close(4010, "FORBIDDEN: log in first").await;
    Peer::connect(address, "test/a?ticket=panic").await.expect_close(4014, "UPSTREAM_FAILED").await;
    assert!(get(address, "/rooms", &[]).await.0.starts_with("HTTP/1.0 403"));
    assert_eq!(get(address, "/rooms?ticket=a", &[]).await.1, "[]");
    assert_eq!(Peer::connect(address, "test/a?ticket=a").await.receive().await.0, JOINED);
}

#[tokio::test]
async fn the_gateway_dials_only_for_those_it_admits() {
    let (game, target) = game_server().await;
    let address = serve(Server::new().gateway(target).admit(by_ticket)).await;
    Peer::open(address, "/", &[]).await.expect_close(4010, "FORBIDDEN").await;
    Peer::open(address, "/?ticket=a", &[("origin", "https://other.test")]).await.expect_close(4010, "FORBIDDEN").await;
    assert_eq!(game.into_std().unwrap().accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[tokio::test]
async fn pages_of_other_sites_can_neither_join_nor_list_unless_allowed() {
    let address = serve(relay().allow_origin("https://portal.test".parse().unwrap())).await;
    for origin in ["http://localhost:5173", "https://portal.test"] {
        assert_eq!(Peer::open(address, "/rooms/test", &[("origin", origin)]).await.receive().await.0, WELCOME);
        let (head, _) = get(address, "/rooms", &[&format!("Origin: {origin}")]).await;
        assert!(head.contains(&format!("access-control-allow-origin: {origin}")), "{head}");
    }
    Peer::open(address, "/rooms/test", &[("origin", "https://other.test")]).await.expect_close(4010, "FORBIDDEN").await;
    assert!(get(address, "/rooms", &["Origin: https://other.test"]).await.0.starts_with("HTTP/1.0 403"));
}

#[tokio::test]
async fn a_page_that_points_its_own_name_at_the_server_gets_nothing() {
    let (game, target) = game_server().await;
    let server = relay().gateway(target).files("/", env!("CARGO_MANIFEST_DIR"));
    let address = serve(server.allow_origin("https://game.example".parse().unwrap())).await;
    for path in ["/", "/rooms/test"] {
        let mut peer = Peer::open(address, path, &[("host", "other.test"), ("origin", "http://other.test")]).await;
        peer.expect_close(4010, "FORBIDDEN: see --allow-origin").await;
    }
    assert!(game.into_std().unwrap().accept().is_err());
    for path in ["/Cargo.toml", "/rooms"] {
        let (head, body) = get(address, path, &["Host: other.test"]).await;
        assert!(head.starts_with("HTTP/1.0 403") && body.contains("--allow-origin"), "{head}");
        assert!(get(address, path, &["Host: game.example"]).await.0.starts_with("HTTP/1.0 200"));
    }
    assert_eq!(get(address, "/healthz", &["Host: other.test"]).await.1, "ok\n");
}

#[tokio::test]
async fn a_games_metrics_are_served_with_the_servers_and_not_in_public() {
    let (mut registry, goals) = (Registry::default(), Counter::<u64>::default());
    registry.register("goals", "Goals", goals.clone());
    let address = serve(relay().metrics(registry)).await;
    goals.inc();
    let text = metrics(address).await;
    assert!(text.contains("\ngoals_total 1\n") && text.contains("\ntickwire_rooms 0\n"), "{text}");
    assert!(get(address, "/metrics", &[]).await.0.starts_with("HTTP/1.0 404"));
}
