use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_quiet_player_who_answers_pings_stays() {
    let server = start(Server::new());
    let mut socket = server.join().await;
    assert!(socket.next().await.unwrap().unwrap().is_binary());
    for _ in 0..100 {
        let (seconds, message) = timed(socket.next()).await;
        assert_eq!((seconds, message.unwrap().unwrap()), (20, Message::Ping("".into())));
    }
}

#[tokio::test(start_paused = true)]
async fn a_silent_player_is_told_at_sixty_seconds_and_cut_ten_later() {
    let server = start(Server::new());
    let mut pipe = server.join().await.into_inner();
    let mut heard = Vec::new();
    let told = async {
        while !String::from_utf8_lossy(&heard).contains("IDLE_TIMEOUT") {
            assert_ne!(pipe.read_buf(&mut heard).await.unwrap(), 0);
        }
    };
    assert_eq!(timed(told).await.0, 60);
    assert_eq!(timed(pipe.read_to_end(&mut heard)).await.0, 10);
}

#[tokio::test(start_paused = true)]
async fn a_player_who_talks_but_never_reads_is_too_slow_and_delays_nobody() {
    let server = start(Server::new());
    let (mut deaf, mut other) = (server.join().await, server.join().await);
    other.next().await;
    other.send([&[0x40, 0, 0, 1][..], &[0; 0x3FFC]].concat().into()).await.unwrap();
    for _ in 0..9 {
        deaf.send(vec![0, 4, 0, 2].into()).await.unwrap();
        let next_packet = async { while !other.next().await.unwrap().unwrap().is_binary() {} };
        assert_eq!(timed(next_packet).await.0, 0);
        sleep(Duration::from_secs(7)).await;
    }
    assert_eq!(timed(close_code(&mut deaf)).await, (0, 4004));
}

#[tokio::test(start_paused = true)]
async fn headers_that_never_end_are_cut_at_five_seconds() {
    let server = start(Server::new());
    for sent in ["", "GET /rooms/relay/a HTTP/1.1\r\n"] {
        let mut pipe = server.pipe();
        pipe.write_all(sent.as_bytes()).await.unwrap();
        assert_eq!(timed(pipe.read_to_end(&mut Vec::new())).await.0, 5);
    }
}

#[tokio::test(start_paused = true)]
async fn a_hook_that_hangs_admits_nobody() {
    let server = start(Server::new().admit(|_| future::pending()));
    assert_eq!(timed(close_code(&mut server.join().await)).await, (5, 4014));
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_waits_for_players_but_for_ten_seconds_at_most() {
    for (answers, seconds) in [(true, 1), (false, 11)] {
        let (server, running) = relay(Server::new(), sleep(Duration::from_secs(1)));
        let player = async {
            let mut socket = server.join().await;
            assert_eq!(close_code(&mut socket).await, 4013);
            if answers {
                socket.flush().await.unwrap();
            }
            socket
        };
        assert_eq!(tokio::join!(timed(running), player).0.0, seconds);
    }
}

#[tokio::test(start_paused = true)]
async fn a_download_that_stalls_is_ended() {
    let server = start(Server::new().files("/", env!("CARGO_MANIFEST_DIR")));
    let file = include_str!("../server.rs");
    for (pause, is_whole) in [(69, true), (71, false)] {
        let (mut pipe, mut response) = (server.pipe(), Vec::new());
        pipe.write_all(b"GET /src/server.rs HTTP/1.0\r\n\r\n").await.unwrap();
        pipe.read_u8().await.unwrap();
        sleep(Duration::from_secs(pause)).await;
        pipe.read_to_end(&mut response).await.unwrap();
        assert_eq!(response.ends_with(file.as_bytes()), is_whole);
    }
}
