//! Copies both ways, each at the pace of its slower end.

use std::{io, pin::pin, time::Duration};

use futures_util::FutureExt;
use tickwire_proto::{Frames, internal::Message};
use tickwire_room::internal::Framed;
use tokio::{
    io::{AsyncWriteExt, Interest, copy, sink},
    net::{
        TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    time::timeout,
};

use super::failure;
use crate::session::{Channel, Ending, Event, Inbox, Outbox};

/// The most that one message to the player holds.
const CHUNK_BYTES: usize = 64 << 10;

/// Runs until either side ends, and the other has been given what was on its way. The game server may take nothing
/// for `patience`, and has `close_timeout` to hang up.
pub(crate) async fn run(mut channel: Channel, mut upstream: TcpStream, patience: Duration, close_timeout: Duration) {
    let (inbox, outbox) = (channel.inbox.clone(), channel.outbox.clone());
    let (mut reader, writer) = upstream.split();
    let downwards = async {
        tokio::select! {
            biased;
            // After a goodbye, the session ends once the player's last bytes are written.
            ending = inbox.hung_up(|_| true) => if ending != Ending::Normal { outbox.close(ending) },
            () = outbox.closed() => {}
            ending = to_player(&reader, &inbox, &outbox) => outbox.close(ending),
        }
        // Closing with unread input resets the connection, which could destroy the player's last bytes.
        let _ = copy(&mut reader, &mut sink()).await;
    };
    let upwards = async { outbox.close(to_upstream(&mut channel, writer, patience).await) };
    let (mut downwards, mut upwards) = (pin!(downwards), pin!(upwards));
    tokio::select! {
        () = &mut upwards => drop(Box::pin(timeout(close_timeout, downwards)).await),
        () = &mut downwards => upwards.await,
    }
}

/// Reads only when the player has taken the last chunk, so a slow player slows the server down.
async fn to_player(upstream: &ReadHalf<'_>, inbox: &Inbox, outbox: &Outbox) -> Ending {
    let mut closed_in_absence = false;
    loop {
        let resumes = inbox.resumes();
        outbox.emptied().await;
        // The end of the stream may be behind bytes that had to wait for the player's return.
        closed_in_absence |= inbox.resumes() != resumes && has_closed(upstream);
        // The buffer is made once there is something to read, so a quiet connection holds none.
        let chunk = upstream.readable().await.and_then(|()| {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            upstream.try_read_buf(&mut chunk).map(|_| chunk)
        });
        match chunk {
            Ok(chunk) if !chunk.is_empty() => {
                let chunk = Framed { bytes: chunk.into_boxed_slice().into(), frames: Frames::Binary, can_join: false };
                if let Err(error) = outbox.defer(&chunk) {
                    return error.into();
                }
                outbox.release();
            }
            Ok(_) if closed_in_absence => return failure("closed while the player was away").into(),
            Ok(_) if inbox.is_settled() && matches!(upstream.as_ref().take_error(), Ok(None)) => return Ending::Normal,
            Ok(_) => return failure("closed before it had all of the player's bytes").into(),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return failure(format_args!("broke the connection: {}", error.kind())).into(),
        }
    }
}

fn has_closed(upstream: &ReadHalf<'_>) -> bool {
    matches!(upstream.ready(Interest::READABLE).now_or_never(), Some(Ok(ready)) if ready.is_read_closed())
}

/// Takes the next message only when the server has taken the last, so a slow server slows the player down.
async fn to_upstream(channel: &mut Channel, mut upstream: WriteHalf<'_>, patience: Duration) -> Ending {
    let ending = loop {
        let (Message::Binary(bytes) | Message::Text(bytes), _receipt) = match channel.receive().await {
            Ok(Event::Message(message, receipt)) => (message, receipt),
            Ok(Event::Away | Event::Back) => continue,
            Err(ending) => break ending,
        };
        if let Err(ending) = channel.pace(1, 0).await {
            break ending;
        }
        match write(&mut upstream, &bytes, patience).await {
            Ok(()) => {}
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                break failure(format_args!("read nothing for {patience:?}")).into();
            }
            // The server has gone. The reading half reports that after the server's last bytes, and sees from the
            // receipt that these were not written.
            Err(_) => {
                channel.inbox.hung_up(|_| true).await;
                break failure("closed before it had all of the player's bytes").into();
            }
        }
    };
    let _ = upstream.shutdown().await;
    ending
}

async fn write(upstream: &mut WriteHalf<'_>, mut bytes: &[u8], patience: Duration) -> io::Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[timeout(patience, upstream.write(bytes)).await??..];
    }
    Ok(())
}
