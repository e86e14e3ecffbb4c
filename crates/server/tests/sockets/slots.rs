//! How many players there can be, and who gives way.

use std::net::SocketAddr;

use tickwire_server::Limits;

use crate::{resume::Resumer, support::*};

const FROM: &str = "x-forwarded-for";
const CROWD: &str = "203.0.113.1";
const LONER: &str = "198.51.100.1";

async fn behind_proxy(change: impl FnOnce(&mut Limits)) -> SocketAddr {
    serve(relay().limits(limits(change)).trust_proxy("127.0.0.0/8".parse().unwrap())).await
}

/// Absent players from these addresses, each alone in a room.
async fn absent<const N: usize>(server: SocketAddr, addresses: [&str; N]) -> [Resumer; N] {
    let mut players = Vec::new();
    for (index, address) in addresses.into_iter().enumerate() {
        players.push(Resumer::begin_with(server, &format!("/rooms/test/{index}"), &[(FROM, address)]).await);
        players[index].cut_as(index + 1).await;
    }
    players.try_into().ok().unwrap()
}

#[tokio::test]
async fn an_address_has_its_limit_with_its_absent_players_counted() {
    let server = behind_proxy(|limits| limits.max_per_address = 2).await;
    let [mut first, _second] = absent(server, ["2001:db8::1", "2001:db8::2"]).await;
    let mut third = Peer::open(server, "/rooms/test", &[(FROM, "2001:db8::3")]).await;
    third.expect_close(4009, "SERVER_FULL: see --max-per-address").await;
    assert_eq!(Peer::open(server, "/rooms/test", &[(FROM, LONER)]).await.receive().await.0, WELCOME);
    first.resume().await;
}

#[tokio::test]
async fn an_untrusted_private_peer_has_no_limit() {
    let server = serve(relay().limits(limits(|limits| limits.max_per_address = 1))).await;
    absent(server, [CROWD, CROWD]).await;
}

#[tokio::test]
async fn in_a_full_server_the_longest_absent_of_the_address_with_the_most_gives_way() {
    let changes: [fn(&mut Limits); 2] = [|limits| limits.max_connections = 3, |limits| limits.max_awaiting = 3];
    for change in changes {
        let server = behind_proxy(change).await;
        let [mut loner, older, mut newer] = absent(server, [LONER, CROWD, CROWD]).await;
        drop(Resumer::begin(server, "/rooms/test/new").await);
        metric(server, r#"closed_total{cause="RESUME_FAILED"} 1"#).await;
        older.expect_failure().await;
        loner.resume().await;
        newer.resume().await;
    }
}

#[tokio::test]
async fn among_too_many_rooms_one_whose_players_are_all_absent_gives_way() {
    let server = behind_proxy(|limits| limits.max_rooms = 3).await;
    let [mut accompanied, mut loner, alone] = absent(server, [CROWD, LONER, CROWD]).await;
    let _companion = Peer::join(server, "test/0").await;
    let _newcomer = Peer::join(server, "test/new").await;
    alone.expect_failure().await;
    accompanied.resume().await;
    loner.resume().await;
    Peer::connect(server, "test/more").await.expect_close(4009, "SERVER_FULL").await;
}
