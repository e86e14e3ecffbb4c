//! The `tickwire-server` binary.

use std::{net::SocketAddr, process::Stdio};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    process::Command,
};

use crate::support::*;

fn serve(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire-server"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).arg("serve").args(arguments).kill_on_drop(true);
    command
}

async fn get(address: SocketAddr, path: &str) -> String {
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await.unwrap();
    let mut response = String::new();
    soon(stream.read_to_string(&mut response)).await.unwrap();
    response
}

#[tokio::test]
async fn serves_relay_rooms_and_files_at_the_address_it_prints() {
    let mut server = serve(&["--listen", "127.0.0.1:0", "--www", "src"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let line = soon(lines.next_line()).await.unwrap().unwrap();
    let address = line.strip_prefix("listening on http://").unwrap().parse().unwrap();

    Peer::connect(address, "relay/a").await.expect(WELCOME, &ids(&[1])).await;
    assert!(get(address, "/lib.rs").await.ends_with(include_str!("../../src/lib.rs")));
    assert!(get(address, "/../Cargo.toml").await.starts_with("HTTP/1.0 404"));
}

#[tokio::test]
async fn names_what_keeps_it_from_starting() {
    let occupant = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let taken = occupant.local_addr().unwrap().to_string();
    let cases: [(&[&str], &str); 3] = [
        (&["--listen", &taken], "cannot listen on 127.0.0.1"),
        (&["--listen", "8084"], "cannot listen on 8084"),
        (&["--listen", "127.0.0.1:0", "--www", "missing"], "--www missing is not a folder"),
    ];
    for (arguments, complaint) in cases {
        let output = soon(serve(arguments).output()).await.unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && stderr.contains(complaint), "{arguments:?}: {stderr}");
    }
}
