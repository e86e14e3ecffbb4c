//! One WebSocket: its messages become a room's events, and the player's outbox becomes its messages.

use std::sync::Arc;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use tickwire_proto::{
    Error, ErrorCode, Format, Frames,
    internal::{self, Deframer, close_frame},
};
use tokio::{sync::mpsc, time};

use crate::{
    PlayerId,
    directory::Admission,
    host::Event,
    limits::{CLOSE_GRACE, GATHER_BYTES},
    outbox::{Ending, Next, Outbox},
    player::Player,
};

/// Serves a socket to its end. A refusal is a close frame, since a browser cannot read an HTTP one.
pub(crate) async fn run(socket: WebSocket, admission: Result<Admission, Error>) {
    let (sink, mut stream) = socket.split();
    let outbox = Arc::new(Outbox::default());
    let format = admission.as_ref().map_or_else(|_| Format::short(), |admission| admission.kind.format.clone());
    let reading = async {
        match admission {
            Ok(admission) => play(&mut stream, admission, &outbox).await,
            Err(refusal) => outbox.close(Ending::Dropped(refusal)),
        }
        // Closing with unread input resets the connection, which could destroy the last packets.
        while let Some(Ok(_)) = stream.next().await {}
    };
    let grace_over = async {
        outbox.closed().await;
        time::sleep(CLOSE_GRACE).await;
    };
    tokio::select! {
        _ = async { tokio::join!(reading, write(sink, &outbox, &format)) } => {}
        () = grace_over => {}
    }
}

/// Keeps the player in the room until either side ends it.
async fn play(stream: &mut SplitStream<WebSocket>, admission: Admission, outbox: &Arc<Outbox>) {
    let Admission { player, seat, kind, events } = admission;
    // Sending fails only if the room has failed, and then dropping its `Player` closes the outbox.
    let join = Event::Join(player, Player::new(seat, outbox.clone()));
    let _ = events.send(join).await;
    tokio::select! {
        ending = read(stream, kind.format.clone(), player, &events) => {
            let _ = events.send(Event::Leave(player, ending)).await;
        }
        () = outbox.closed() => {}
    }
}

async fn read(
    stream: &mut SplitStream<WebSocket>,
    format: Format,
    player: PlayerId,
    events: &mpsc::Sender<Event>,
) -> Ending {
    let mut deframer = Deframer::new(format);
    loop {
        let message = match stream.next().await {
            Some(Ok(Message::Binary(bytes))) => internal::Message::Binary(bytes.into()),
            Some(Ok(Message::Text(text))) => internal::Message::Text(text.as_bytes().to_vec()),
            Some(Ok(Message::Ping(_) | Message::Pong(_))) => continue,
            Some(Ok(Message::Close(_))) | None => return Ending::Left,
            Some(Err(error)) => return read_failure(error),
        };
        let deframed = deframer.push(message);
        for packet in deframed.batch.into_packets() {
            if events.send(Event::Packet(player, packet)).await.is_err() {
                return Ending::Left;
            }
        }
        if let Some(fault) = deframed.skipped.or(deframed.fault) {
            return Ending::Dropped(fault);
        }
    }
}

/// Tells a connection that broke from a peer that broke the WebSocket rules or the size limit.
fn read_failure(error: axum::Error) -> Ending {
    use tungstenite::error::{Error as Cause, ProtocolError::ResetWithoutClosingHandshake};

    let error = error.into_inner();
    match error.downcast_ref() {
        Some(Cause::Io(_) | Cause::Protocol(ResetWithoutClosingHandshake)) => Ending::Left,
        Some(Cause::Capacity(_)) => Ending::Dropped(Error::new(ErrorCode::PacketTooLarge, error)),
        _ => Ending::Dropped(Error::new(ErrorCode::BadMessage, error)),
    }
}

async fn write(mut sink: SplitSink<WebSocket, Message>, outbox: &Outbox, format: &Format) -> Result<(), axum::Error> {
    let gather = if format.is_self_delimiting() { GATHER_BYTES } else { 0 };
    let ending = loop {
        match outbox.next(gather).await {
            Next::Message(bytes) if format.frames() == Frames::Text => {
                sink.send(Message::Text(bytes.try_into().map_err(axum::Error::new)?)).await?;
            }
            Next::Message(bytes) => sink.send(Message::Binary(bytes)).await?,
            Next::Close(ending) => break ending,
        }
    };
    let (code, reason) = match ending {
        Ending::Left => (close_code::NORMAL, String::new()),
        Ending::Dropped(error) => close_frame(&error),
    };
    let reason = reason.into();
    sink.send(Message::Close(Some(CloseFrame { code, reason }))).await
}
