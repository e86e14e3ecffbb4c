//! Senders are slowed down, and readers are safe from them.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use tokio::time::sleep_until;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;

use super::*;
use crate::Limits;

/// Packets of command 1, each of `size` bytes.
fn packets(count: usize, size: u16) -> Message {
    let mut packet = [size.to_be_bytes(), [0, 1]].concat();
    packet.resize(size.into(), 0);
    packet.repeat(count).into()
}

/// Joins and reads for ever. The count is of the bytes after the welcome.
async fn count_bytes(server: &Dialler) -> Arc<AtomicUsize> {
    let (mut reader, count) = (server.join().await, Arc::new(AtomicUsize::new(0)));
    reader.next().await;
    let counted = count.clone();
    tokio::spawn(async move {
        while let Some(Ok(message)) = reader.next().await {
            counted.fetch_add(message.len(), Relaxed);
        }
    });
    count
}

/// The news of the sender's joining.
const NEWS_BYTES: usize = 8;

#[tokio::test(start_paused = true)]
async fn a_burst_beyond_the_savings_arrives_whole_at_the_rate() {
    let server = start(Server::new().limits(Limits { max_packet_rate: 100, ..Limits::default() }));
    let (heard, mut sender) = (count_bytes(&server).await, server.join().await);
    tokio::spawn(async move {
        for _ in 0..1500 {
            sender.send(packets(1, 4)).await.unwrap();
        }
        while sender.next().await.is_some() {}
    });
    sleep(Duration::from_millis(5008)).await;
    assert_eq!(heard.load(Relaxed), NEWS_BYTES + 1000 * 8);
    sleep(Duration::from_secs(100)).await;
    assert_eq!(heard.load(Relaxed), NEWS_BYTES + 1500 * 8);
}

#[tokio::test(start_paused = true)]
async fn a_closed_players_backlog_has_the_close_timeout_and_what_is_lost_is_told() {
    for (count, seconds, code) in [(1400, 9, 1000), (15_000, 9, 4011)] {
        let server = start(Server::new().limits(Limits { max_packet_rate: 100, ..Limits::default() }));
        let mut sender = server.join().await;
        sender.send(packets(count, 4)).await.unwrap();
        sender.close(Some(CloseFrame { code: 1000.into(), reason: "".into() })).await.unwrap();
        assert_eq!(timed(close_code(&mut sender)).await, (seconds, code));
    }
}

#[tokio::test(start_paused = true)]
async fn pings_are_paced_and_those_of_a_player_who_does_not_read_share_a_pong() {
    let server = start(Server::new().limits(Limits { max_packet_rate: 1, ..Limits::default() }));
    let mut socket = server.join().await;
    let pinging = async {
        for _ in 0..75_000 {
            socket.feed(Message::Ping("ping".into())).await.unwrap();
        }
        socket.flush().await.unwrap();
    };
    assert_eq!(timed(pinging).await.0, 2);
    sleep(Duration::from_secs(1)).await;
    let answers = socket.take_until(sleep(Duration::from_secs(1))).count().await;
    assert!((2..1000).contains(&answers), "{answers}");
}

/// Whether a reader with 1 Mbit/s lasts for four minutes beside a sender who rejoins after each `per_visit` messages.
async fn slow_reader_survives(kind: RoomKind, message: Message, per_visit: usize) -> bool {
    // A queue that the excess of a fifth over the link's rate fills in that time.
    let server = start(Server::new().room("test", kind).limits(Limits { max_queued: 2 << 20, ..Limits::default() }));
    let mut reader = server.join_kind("test").await;
    let flooding = async {
        loop {
            let (mut sink, stream) = server.join_kind("test").await.split();
            let sending = async {
                for _ in 0..per_visit {
                    sink.send(message.clone()).await.unwrap();
                }
                sink.close().await.unwrap();
            };
            tokio::join!(sending, stream.count());
        }
    };
    let reading = async {
        let mut due = Instant::now();
        while let Some(Ok(message)) = reader.next().await
            && !message.is_close()
        {
            due = due.max(Instant::now()) + Duration::from_micros(8 * message.len() as u64);
            sleep_until(due).await;
        }
    };
    tokio::select! {
        () = flooding => unreachable!(),
        () = reading => false,
        () = sleep(Duration::from_secs(240)) => true,
    }
}

#[tokio::test(start_paused = true)]
async fn no_one_sender_outruns_a_reader_with_one_megabit() {
    let relay = || RoomKind::new(|_| Relay::default());
    for (message, per_visit) in
        [(packets(4, 60_000), usize::MAX), (packets(4, 60_000), 1), (packets(1000, 8), usize::MAX)]
    {
        assert!(slow_reader_survives(relay(), message.clone(), per_visit).await);
        assert!(!slow_reader_survives(relay().max_byte_rate(150_000), message, per_visit).await);
    }
}

#[tokio::test(start_paused = true)]
async fn the_backlogs_that_a_player_leaves_behind_share_one_rate() {
    let server = start(Server::new());
    let heard = count_bytes(&server).await;
    for _ in 0..20 {
        let mut sender = server.join().await;
        sender.send(packets(15, 60_000)).await.unwrap();
        sender.close(None).await.unwrap();
        tokio::spawn(sender.count());
        sleep(Duration::from_millis(200)).await;
    }
    sleep(Duration::from_secs(6)).await;
    let heard = heard.load(Relaxed);
    assert!((900_000..10 * (96 << 10)).contains(&heard), "{heard}");
}
