//! The `tickwire-server` binary: its flags and endpoints.

use std::{net::SocketAddr, process::Stdio};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    net::TcpStream,
    process::{Child, Command},
};

use crate::support::*;

fn command(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire-server"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).args(line.split(' ')).kill_on_drop(true);
    command.env_remove("TICKWIRE_CLUSTER_SECRET");
    command
}

pub(crate) async fn launch(line: &str) -> (Child, SocketAddr) {
    launched(command(&format!("{line} --listen 127.0.0.1:0 --admin 127.0.0.1:0"))).await
}

pub(crate) async fn launched(mut command: Command) -> (Child, SocketAddr) {
    let mut server = command.kill_on_drop(true).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut address_after =
        async |words| soon(lines.next_line()).await.unwrap().unwrap().strip_prefix(words).unwrap().parse().unwrap();
    let (address, admin) = (address_after("listening on http://").await, address_after("admin on http://").await);
    ADMINS.lock().unwrap().insert(address, admin);
    (server, address)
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
        ("serve --listen 127.0.0.1:0 --trust-proxy nginx", "is not an IP address"),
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
        ("--max-packet-rate 2", frame(1, b"").repeat(100), 4011),
        ("--max-byte-rate 20", frame(1, &[0; 1000]), 4011),
    ];
    for (flag, message, code) in cases {
        let (_server, address) = launch(&format!("serve {flag}")).await;
        let mut peer = Peer::join(address, "relay").await;
        peer.send_message(message).await;
        peer.socket.close(None).await.unwrap();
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
    let line = format!(
        "gateway --to {target} --max-connections 1 --allow-origin https://portal.test --allow-origin file:// --www src"
    );
    let (_server, address) = launch(&line).await;
    let mut peer = Peer::open(address, "/", &[("origin", "https://portal.test")]).await;
    peer.send_message("four").await;
    let (mut upstream, _) = soon(game.accept()).await.unwrap();
    soon(upstream.read_u32()).await.unwrap();
    // Electron's pages pass the check of origins, which comes first.
    Peer::open(address, "/", &[("origin", "file://")]).await.expect_close(4009, "SERVER_FULL").await;

    assert_eq!(get(address, "/healthz", &[]).await.1, "ok\n");
    assert_eq!(get(address, "/lib.rs", &[]).await.1, include_str!("../../src/lib.rs"));
    let metrics = metrics(address).await;
    let figures = ["connections 1", "rooms 0", "admitted_total 1", "received_bytes_total 4", "sent_bytes_total 0"];
    for figure in figures.into_iter().chain([r#"closed_total{cause="SERVER_FULL"} 1"#]) {
        assert!(metrics.contains(&format!("\ntickwire_{figure}\n")), "{figure} in {metrics}");
    }
}

#[tokio::test]
async fn a_flag_makes_named_rooms_public() {
    for (line, is_listed) in [("serve", false), ("serve --public-rooms", true)] {
        let (_server, address) = launch(line).await;
        let _player = Peer::join(address, "relay/friends").await;
        assert_eq!(get(address, "/rooms", &[]).await.1.contains("friends"), is_listed);
    }
}
