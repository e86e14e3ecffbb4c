use super::*;
use crate::{Context, Error, Packet, PlayerId, Room};

struct Echo;

impl Room for Echo {
    fn packet(&mut self, cx: &mut Context, from: PlayerId, packet: &Packet) -> Result<(), Error> {
        cx.send(from, packet.cmd(), |w| w)
    }
}

#[tokio::test(start_paused = true)]
async fn the_answers_to_one_message_leave_as_one_and_at_once() {
    let server = start(Server::new().room("test", RoomKind::new(|_| Echo)));
    let (mut socket, burst) = (server.join_kind("test").await, Message::from([0, 4, 0, 3].repeat(128)));
    sleep(Duration::from_secs(1)).await;
    let sent = Instant::now();
    socket.send(burst.clone()).await.unwrap();
    assert_eq!((socket.next().await.unwrap().unwrap(), sent.elapsed()), (burst, Duration::ZERO));
}
