//! The `tickwire-server` binary as a process: its signals, its log and its descriptors.
#![cfg(unix)]

use tokio::{
    io::AsyncReadExt,
    process::{Child, Command},
};

use crate::{
    command::{launch, launched},
    resume::Resumer,
    support::*,
};

/// Signals our own child, and gives its log once it has ended well.
async fn stop(server: Child, signal: &str) -> String {
    let kill = format!("kill -{signal} {}", server.id().unwrap());
    assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
    let output = soon(server.wait_with_output()).await.unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn sigterm_tells_the_players_after_their_queued_packets() {
    let (server, address) = launch("serve --max-byte-rate 1000000000").await;
    let (mut behind, mut sender) = (Peer::join(address, "relay").await, Peer::join(address, "relay").await);
    behind.expect(JOINED, &ids(&[2])).await;
    let mut witness = Peer::join(address, "relay").await;
    for _ in 0..150 {
        sender.send(1, &[0; 60_000]).await;
        witness.receive().await;
    }
    let hearing = async move {
        assert_eq!((sender.close_code().await, witness.close_code().await), (4013, 4013));
        behind.expect(JOINED, &ids(&[3])).await;
        for _ in 0..150 {
            assert_eq!(behind.receive().await.0, 1);
        }
        assert_eq!(behind.close_code().await, 4013);
    };
    let (log, ()) = tokio::join!(stop(server, "TERM"), hearing);
    assert!(log.contains("shutting down connections=3") && !log.contains("in time"), "{log}");
}

#[tokio::test]
async fn a_gateway_shuts_down_both_sides_and_takes_its_timeouts_from_flags() {
    let (game, target) = game_server().await;
    let (server, address) =
        launch(&format!("gateway --to {target} --close-timeout 300 --handshake-timeout 7000 --log debug")).await;
    let mut peer = Peer::open(address, "/", &[]).await;
    let (mut upstream, _) = soon(game.accept()).await.unwrap();
    let log = stop(server, "INT").await;
    assert!(log.contains("handshake_timeout: 7s, idle_timeout: 60s, close_timeout: 300ms"), "{log}");
    peer.expect_close(4013, "SHUTTING_DOWN").await;
    assert_eq!(soon(upstream.read(&mut [0])).await.unwrap(), 0);
}

#[tokio::test]
async fn sigterm_tells_a_resuming_player_and_does_not_wait_for_an_absent_one() {
    let flags = "--resume-grace 90000 --resume-silence 9000 --max-awaiting 7 --max-memory 8000000000";
    let (server, address) = launch(&format!("serve {flags} --close-timeout 60000 --log debug")).await;
    let mut absent = Resumer::begin(address, "/rooms/relay/a").await;
    absent.cut().await;
    let mut present = Resumer::begin(address, "/rooms/relay/b").await;
    present.resume().await;
    let welcome = present.welcome.clone();
    assert_eq!(welcome[..8], ids(&[9000, 90_000]));
    let (log, heard) = tokio::join!(stop(server, "TERM"), async move { present.rest().await });
    assert_eq!(heard, (frame(WELCOME, &ids(&[1])), 4013));
    assert!(["max_awaiting: 7", "max_memory: 8000000000", "resumed"].iter().all(|part| log.contains(part)), "{log}");
    let token = &welcome[8..];
    let hex: String = token.iter().map(|byte| format!("{byte:02x}")).collect();
    assert!(!log.contains(&hex) && !log.contains(&format!("{token:?}")), "{log}");
}

#[tokio::test]
async fn logs_hold_no_query_and_no_line_of_a_players_making() {
    let (server, address) = launch("serve --log trace").await;
    Peer::join(address, "relay/a%0Aforged%1B?ticket=secret").await.leave().await;
    Peer::connect(address, "b%0Aforged%1B/a?ticket=secret").await.expect_close(4002, "BAD_ROOM").await;
    let log = stop(server, "TERM").await;
    assert!(log.contains("/rooms/relay/a%0Aforged") && log.contains("BAD_ROOM"), "{log}");
    assert!(!log.contains("secret") && !log.contains("\nforged") && !log.contains('\x1b'), "{log}");
}

#[tokio::test]
async fn a_log_that_is_not_read_or_is_closed_stops_nothing() {
    for is_closed in [false, true] {
        let (mut server, address) = launch("serve").await;
        server.stderr.take_if(|_| is_closed);
        // Each refusal has a line of over 300 bytes, and a pipe holds 64 KiB.
        for _ in 0..400 {
            Peer::connect(address, &"x".repeat(200)).await.expect_close(4002, "BAD_ROOM").await;
        }
        let _unread = server.stderr.take();
        let mut peer = Peer::join(address, "relay").await;
        tokio::join!(stop(server, "TERM"), async move { peer.expect_close(4013, "SHUTTING_DOWN").await });
    }
}

#[tokio::test]
async fn short_of_descriptors_it_refuses_newcomers_and_still_answers_and_resumes() {
    let mut shell = Command::new("sh");
    let script = r#"ulimit -Sn 40; ulimit -Hn 100; exec "$0" serve --listen 127.0.0.1:0 --admin 127.0.0.1:0"#;
    shell.args(["-c", script, env!("CARGO_BIN_EXE_tickwire-server")]);
    let (server, address) = launched(shell).await;
    let mut resumer = Resumer::begin(address, "/rooms/relay/a").await;
    let mut players = Vec::new();
    for _ in 0..35 {
        players.push(Peer::join(address, "relay/a").await);
    }
    for _ in 0..100 {
        Peer::connect(address, "relay/a").await.expect_close(4009, "SERVER_FULL").await;
    }
    assert_eq!(get(address, "/healthz", &[]).await.1, "ok\n");
    resumer.resume().await;
    drop((players, resumer));
    assert!(stop(server, "TERM").await.contains("allows 36 players"));
}

#[tokio::test]
async fn a_proxy_that_is_not_trusted_is_logged_once() {
    let (server, address) = launch("serve").await;
    for _ in 0..2 {
        Peer::open(address, "/rooms/relay", &[("x-forwarded-for", "203.0.113.1")]).await.leave().await;
    }
    assert_eq!(stop(server, "TERM").await.matches("--trust-proxy").count(), 1);
}
