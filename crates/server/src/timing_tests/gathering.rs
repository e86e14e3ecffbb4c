use tokio::time::sleep_until;

use super::*;
use crate::{Context, Error, Packet, PlayerId, Room};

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
