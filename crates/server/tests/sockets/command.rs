//! The `tickwire-server` binary: its flags, endpoints, logs and signals.

use std::{net::SocketAddr, process::Stdio};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    net::TcpStream,
    process::{Child, Command},
};

use crate::{resume::Resumer, support::*};

fn command(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire-server"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).args(line.split(' ')).kill_on_drop(true);
    command.env_remove("TICKWIRE_CLUSTER_SECRET").stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

async fn launch(line: &str) -> (Child, SocketAddr) {
    let mut server = command(&format!("{line} --listen 127.0.0.1:0")).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let line = soon(lines.next_line()).await.unwrap().unwrap();
    (server, line.strip_prefix("listening on http://").unwrap().parse().unwrap())
}

#[tokio::test]
async fn serves_relay_rooms_and_files_at_the_address_it_prints() {
    let (_server, address) = launch("serve --www src").await;
    Peer::connect(address, "relay/a").await.expect(WELCOME, &ids(&[1])).await;
    assert_eq!(get(address, "/lib.rs", &[]).await.1, include_str!("../../src/lib.rs"));
    assert!(get(address, "/../Cargo.toml", &[]).await.0.starts_with("HTTP/1.0 404"));
}

#[tokio::test]
async fn names_what_keeps_it_from_starting() {
    let (_occupant, taken) = game_server().await;
    let cases = [
        (&*format!("serve --listen {taken}"), "cannot listen on 127.0.0.1"),
        ("serve --listen 8084", "cannot listen on 8084"),
        ("serve --listen 127.0.0.1:0 --www missing", "--www missing is not a folder"),
        ("serve --listen 127.0.0.1:0 --seats 0", "--seats"),
        ("serve --listen 127.0.0.1:0 --allow-origin game.test", "is not an origin"),
        ("serve --listen 127.0.0.1:0 --advertise node:1", "--redis <URL>"),
        (&*format!("serve --listen 127.0.0.1:0 --redis redis://{taken}"), "--redis needs TICKWIRE_CLUSTER_SECRET"),
        ("gateway --listen 127.0.0.1:0", "--to <HOST:PORT>"),
        ("gateway --listen 127.0.0.1:0 --to 9000", "expected a host and a port"),
    ];
    for (line, complaint) in cases {
        let output = soon(command(line).output()).await.unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && stderr.contains(complaint), "{line}: {stderr}");
    }
}

#[tokio::test]
async fn the_manual_has_every_flag_with_its_default() {
    let manual = include_str!("../../../../docs/operations.md");
    let help = String::from_utf8(command("serve --help").output().await.unwrap().stdout).unwrap();
    let defaults: Vec<_> = (help.split("  --").skip(1))
        .filter_map(|entry| Some((entry.split_once(' ')?.0, entry.split_once("[default: ")?.1.split_once(']')?.0)))
        .collect();
    assert_eq!(defaults.len(), 18);
    for (flag, default) in defaults {
        let row = manual.lines().find(|line| line.starts_with(&format!("| `--{flag}")));
        assert!(row.is_some_and(|row| row.contains(&format!("`{default}`"))), "--{flag} is {default}");
    }
}

#[tokio::test]
async fn flags_limit_who_joins() {
    let (_server, address) = launch("serve --seats 2 --max-rooms 2 --max-room-name 3 --max-connections 4").await;
    let _pair = (Peer::join(address, "relay/abc").await, Peer::join(address, "relay/abc").await);
    Peer::connect(address, "relay/abc").await.expect_close(4001, "ROOM_FULL").await;
    Peer::connect(address, "relay/abcd").await.expect_close(4002, "BAD_ROOM").await;
    let _third = Peer::join(address, "relay").await;
    Peer::connect(address, "relay/c").await.expect_close(4009, "SERVER_FULL: the server has its limit of 2 r").await;
    let _fourth = Peer::join(address, "relay").await;
    Peer::connect(address, "relay").await.expect_close(4009, "SERVER_FULL: the server has its limit of 4 c").await;
}

#[tokio::test]
async fn flags_limit_what_a_player_does() {
    let cases = [
        ("--max-message 100", frame(1, &[0; 97]), 4007),
        ("--max-packet-rate 2", frame(1, b"").repeat(11), 4011),
        ("--max-byte-rate 20", frame(1, &[0; 97]), 4011),
    ];
    for (flag, message, code) in cases {
        let (_server, address) = launch(&format!("serve {flag}")).await;
        let mut peer = Peer::join(address, "relay").await;
        peer.send_message(message).await;
        assert_eq!(peer.close_code().await, code, "{flag}");
    }
}

#[tokio::test]
async fn a_flag_limits_the_queue() {
    let (_server, address) = launch("serve --max-queued 1000 --max-byte-rate 1000000000").await;
    let (mut stalled, mut sender) = (Peer::join(address, "relay").await, Peer::join(address, "relay").await);
    for _ in 0..250 {
        sender.send(1, &[0; 60_000]).await;
    }
    sender.expect(LEFT, &ids(&[1])).await;
    assert_eq!(stalled.close_code().await, 4004);
}

#[tokio::test]
async fn flags_set_the_timeouts() {
    let (_server, address) = launch("serve --idle-timeout 100 --handshake-timeout 500").await;
    let mut silent = Peer::connect(address, "relay").await;
    // While this one waits to be cut, the first reads nothing and so answers no ping.
    let mut mute = TcpStream::connect(address).await.unwrap();
    assert_eq!(soon(mute.read(&mut [0])).await.unwrap(), 0);
    assert_eq!(silent.close_code().await, 4012);
}

#[tokio::test]
async fn a_gateway_reports_its_health_and_its_figures() {
    let (game, target) = game_server().await;
    let line = format!("gateway --to {target} --max-connections 1 --allow-origin https://portal.test");
    let (_server, address) = launch(&line).await;
    let mut peer = Peer::open(address, "/", &[("origin", "https://portal.test")]).await;
    peer.send_message("four").await;
    let (mut upstream, _) = soon(game.accept()).await.unwrap();
    soon(upstream.read_u32()).await.unwrap();
    Peer::open(address, "/", &[]).await.expect_close(4009, "SERVER_FULL").await;

    assert_eq!(get(address, "/healthz", &[]).await.1, "ok\n");
    let (_, metrics) = get(address, "/metrics", &[]).await;
    let figures = ["connections 1", "rooms 0", "admitted_total 1", "received_bytes_total 4", "sent_bytes_total 0"];
    for figure in figures.into_iter().chain([r#"closed_total{cause="SERVER_FULL"} 1"#]) {
        assert!(metrics.contains(&format!("\ntickwire_{figure}\n")), "{figure} in {metrics}");
    }
}

/// Signals our own child, and gives its log once it has ended well.
#[cfg(unix)]
async fn stop(server: Child, signal: &str) -> String {
    let kill = format!("kill -{signal} {}", server.id().unwrap());
    assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
    let output = soon(server.wait_with_output()).await.unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_tells_the_players_after_their_queued_packets() {
    let (server, address) = launch("serve").await;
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
    assert!(log.contains("shutting down connections=3") && !log.contains("WARN"), "{log}");
}

#[cfg(unix)]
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

#[cfg(unix)]
#[tokio::test]
async fn sigterm_tells_a_resuming_player_and_does_not_wait_for_an_absent_one() {
    let flags = "--resume-grace 90000 --resume-silence 9000 --max-awaiting 7 --max-replay-memory 8000000000";
    let (server, address) = launch(&format!("serve {flags} --close-timeout 60000 --log debug")).await;
    let mut absent = Resumer::begin(address, "/rooms/relay/a").await;
    absent.cut().await;
    let mut present = Resumer::begin(address, "/rooms/relay/b").await;
    present.resume().await;
    let welcome = present.welcome.clone();
    assert_eq!(welcome[..8], ids(&[9000, 90_000]));
    let (log, heard) = tokio::join!(stop(server, "TERM"), async move { present.rest().await });
    assert_eq!(heard, (frame(WELCOME, &ids(&[1])), 4013));
    assert!(log.contains("max_awaiting: 7, max_replay_memory: 8000000000") && log.contains("resumed"), "{log}");
    let token = &welcome[8..];
    let hex: String = token.iter().map(|byte| format!("{byte:02x}")).collect();
    assert!(!log.contains(&hex) && !log.contains(&format!("{token:?}")), "{log}");
}

#[cfg(unix)]
#[tokio::test]
async fn logs_hold_no_query_and_no_line_of_a_players_making() {
    let (server, address) = launch("serve --log trace").await;
    Peer::join(address, "relay/a%0Aforged%1B?ticket=secret").await.leave().await;
    Peer::connect(address, "b%0Aforged%1B/a?ticket=secret").await.expect_close(4002, "BAD_ROOM").await;
    let log = stop(server, "TERM").await;
    assert!(log.contains("/rooms/relay/a%0Aforged") && log.contains("BAD_ROOM"), "{log}");
    assert!(!log.contains("secret") && !log.contains("\nforged") && !log.contains('\x1b'), "{log}");
}
