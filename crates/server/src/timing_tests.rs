//! The whole server in paused time. It listens on in-memory pipes, since that clock would run ahead
//! of bytes that are still in the kernel.

use std::{future, io, net::SocketAddr, time::Duration};

use axum::serve::Listener;
use futures_util::{SinkExt, StreamExt};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex},
    sync::mpsc,
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_tungstenite::{WebSocketStream, client_async, tungstenite::Message};

use crate::{Context, Error, Packet, PlayerId, Relay, Room, RoomKind, Server};

struct Pipes(mpsc::UnboundedReceiver<DuplexStream>);

impl Listener for Pipes {
    type Io = DuplexStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (DuplexStream, SocketAddr) {
        (self.0.recv().await.unwrap(), self.local_addr().unwrap())
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(([127, 0, 0, 1], 0).into())
    }
}

struct Dialler(mpsc::UnboundedSender<DuplexStream>);
type Socket = WebSocketStream<DuplexStream>;

impl Dialler {
    fn pipe(&self) -> DuplexStream {
        let (ours, theirs) = duplex(4096);
        self.0.send(theirs).unwrap();
        ours
    }

    async fn join(&self) -> Socket {
        self.join_kind("relay").await
    }

    async fn join_kind(&self, kind: &str) -> Socket {
        client_async(format!("ws://localhost/rooms/{kind}/a"), self.pipe()).await.unwrap().0
    }
}

fn relay(server: Server, stop: impl Future<Output = ()>) -> (Dialler, impl Future<Output = ()>) {
    let (sender, pipes) = mpsc::unbounded_channel();
    (Dialler(sender), server.room("relay", RoomKind::new(|_| Relay::default())).run(Pipes(pipes), stop))
}

fn start(server: Server) -> Dialler {
    let (dialler, running) = relay(server, future::pending());
    tokio::spawn(running);
    dialler
}

/// How many seconds `future` takes, and its output.
async fn timed<T>(future: impl Future<Output = T>) -> (u64, T) {
    let start = Instant::now();
    let output = timeout(Duration::from_secs(3600), future).await.unwrap();
    (start.elapsed().as_secs(), output)
}

async fn close_code(socket: &mut Socket) -> u16 {
    loop {
        if let Message::Close(close) = socket.next().await.unwrap().unwrap() {
            return close.unwrap().code.into();
        }
    }
}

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

/// Broadcasts command 1, multicasts 2, answers any other, and broadcasts 9 on each tick.
struct Repeater;

impl Room for Repeater {
    fn packet(&mut self, cx: &mut Context, from: PlayerId, packet: &Packet) -> Result<(), Error> {
        match packet.cmd().number() {
            Some(1) => cx.broadcast(1, |w| w),
            Some(2) => cx.multicast([from], 2, |w| w),
            _ => cx.send(from, packet.cmd(), |w| w),
        }
    }

    fn tick(&mut self, cx: &mut Context, _: Duration) -> Result<(), Error> {
        cx.broadcast(9, |w| w)
    }
}

/// Sends each command at its millisecond, and gives the millisecond and the commands of each message that comes back.
async fn repeated(kind: RoomKind, script: &[(u64, u8)]) -> Vec<(u128, Vec<u8>)> {
    let server = start(Server::new().room("test", kind));
    let (mut sink, stream) = server.join_kind("test").await.split();
    let start = Instant::now();
    let sending = async {
        for &(at, cmd) in script {
            sleep_until(start + Duration::from_millis(at)).await;
            sink.send(vec![0, 4, 0, cmd].into()).await.unwrap();
        }
    };
    let commands = |message: Message| message.into_data().chunks(4).map(|packet| packet[3]).collect();
    let receiving = (stream.take_until(sleep(Duration::from_millis(150))))
        .map(|message| (start.elapsed().as_millis(), commands(message.unwrap())))
        .collect();
    tokio::join!(sending, receiving).1
}

#[tokio::test(start_paused = true)]
async fn broadcasts_leave_once_a_window_and_at_once_after_a_pause() {
    let heard = repeated(RoomKind::new(|_| Repeater), &[(10, 1), (12, 1), (20, 2), (26, 1), (100, 1)]).await;
    assert_eq!(heard, [(10, vec![1]), (25, vec![1, 2]), (40, vec![1]), (100, vec![1])]);
}

#[tokio::test(start_paused = true)]
async fn a_direct_send_or_a_tick_takes_the_waiting_broadcasts_along() {
    let kind =
        RoomKind::new(|_| Repeater).broadcast_window(Duration::from_secs(1)).tick_every(Duration::from_millis(100));
    let heard = repeated(kind, &[(10, 1), (20, 1), (30, 3), (40, 1)]).await;
    assert_eq!(heard, [(10, vec![1]), (30, vec![1, 3]), (100, vec![1, 9])]);
}

#[tokio::test(start_paused = true)]
async fn without_a_window_nothing_waits() {
    let heard = repeated(RoomKind::new(|_| Repeater).broadcast_window(Duration::ZERO), &[(10, 1), (11, 2)]).await;
    assert_eq!(heard, [(10, vec![1]), (11, vec![2])]);
}

#[tokio::test(start_paused = true)]
async fn the_answers_to_one_message_leave_as_one() {
    let server = start(Server::new().room("test", RoomKind::new(|_| Repeater)));
    let (mut socket, burst) = (server.join_kind("test").await, Message::from([0, 4, 0, 3].repeat(128)));
    socket.send(burst.clone()).await.unwrap();
    assert_eq!(socket.next().await.unwrap().unwrap(), burst);
}
