//! The backend that carries a session's bytes, unchanged, to and from a TCP server.

use std::{fmt, io, pin::pin, time::Duration};

use tickwire_proto::{Error, ErrorCode};
use tokio::{
    io::{AsyncWriteExt, copy, sink},
    net::{
        TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    time::timeout,
};
use tracing::warn;

use crate::{
    Limits,
    session::{Ending, Outbox, Port, payload},
};

/// The most that one message to the player holds.
const CHUNK_BYTES: usize = 64 << 10;

/// The reason reaches the player, so it never names the target.
fn failure(what: impl fmt::Display) -> Error {
    Error::new(ErrorCode::UpstreamFailed, format_args!("the game server {what}"))
}

pub(crate) async fn connect(target: &str, patience: Duration) -> Result<TcpStream, Error> {
    let connected = timeout(patience, TcpStream::connect(target)).await.unwrap_or_else(|late| Err(late.into()));
    connected.and_then(|stream| stream.set_nodelay(true).map(|()| stream)).map_err(|error| {
        warn!(?target, %error, "cannot reach the game server");
        failure(format_args!("cannot be reached: {}", error.kind()))
    })
}

/// Runs until either side ends, and the other has been given what was on its way.
pub(crate) async fn run(mut port: Port, mut upstream: TcpStream, limits: Limits) {
    let (outbox, stop) = (port.outbox.clone(), port.stop.clone());
    let (mut reader, writer) = upstream.split();
    let downwards = async {
        outbox.close(tokio::select! {
            ending = to_player(&reader, &outbox) => ending,
            ending = stop.wait() => ending,
            () = outbox.closed() => Ending::Normal,
        });
        // Closing with unread input resets the connection, which could destroy the player's last bytes.
        let _ = copy(&mut reader, &mut sink()).await;
    };
    let upwards = async {
        outbox.close(to_upstream(&mut port, writer, limits.idle_timeout).await);
    };
    let (mut downwards, mut upwards) = (pin!(downwards), pin!(upwards));
    tokio::select! {
        () = &mut upwards => drop(timeout(limits.close_timeout, downwards).await),
        () = &mut downwards => upwards.await,
    }
}

/// Reads only when the player has taken the last chunk, so a slow player slows the server down.
async fn to_player(upstream: &ReadHalf<'_>, outbox: &Outbox) -> Ending {
    loop {
        outbox.emptied().await;
        // The buffer is made once there is something to read, so a quiet connection holds none.
        let chunk = upstream.readable().await.and_then(|()| {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            upstream.try_read_buf(&mut chunk).map(|_| chunk)
        });
        match chunk {
            Ok(chunk) if chunk.is_empty() => return Ending::Normal,
            Ok(chunk) => {
                if let Err(error) = outbox.push(chunk.into_boxed_slice().into()) {
                    return error.into();
                }
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return failure(format_args!("broke the connection: {}", error.kind())).into(),
        }
    }
}

/// Takes the next message only when the server has taken the last, so a slow server slows the player down.
async fn to_upstream(port: &mut Port, mut upstream: WriteHalf<'_>, patience: Duration) -> Ending {
    let ending = loop {
        let message = match port.receive().await {
            Ok(message) => message,
            Err(ending) => break ending,
        };
        if let Err(error) = port.spend_packets(1).await {
            break error.into();
        }
        if let Err(error) = write(&mut upstream, payload(&message), patience).await {
            break error.into();
        }
    };
    let _ = upstream.shutdown().await;
    ending
}

async fn write(upstream: &mut WriteHalf<'_>, mut bytes: &[u8], patience: Duration) -> Result<(), Error> {
    while !bytes.is_empty() {
        match timeout(patience, upstream.write(bytes)).await {
            Ok(Ok(written)) => bytes = &bytes[written..],
            // The server has gone. The reading half reports that, after the server's last bytes.
            Ok(Err(_)) => break,
            Err(_) => return Err(failure(format_args!("read nothing for {patience:?}"))),
        }
    }
    Ok(())
}
