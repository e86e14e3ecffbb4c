//! Carries a player's bytes to their room's node and back. The owner sees the player's own frames, so its
//! limits, pings and close codes hold as they would with no node between.

use std::{io::Cursor, pin::pin, time::Duration};

use tickwire_proto::{Error, ErrorCode};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, copy_buf, split},
    time::timeout,
};
use tokio_util::sync::CancellationToken;
use tungstenite::protocol::frame::{
    FrameHeader,
    coding::{Control, OpCode},
};

use crate::{Limits, session::shutting_down, transport::websocket::Wire};

const UPWARD_BUFFER_BYTES: usize = 1 << 10;
const DOWNWARD_BUFFER_BYTES: usize = 4 << 10;

/// Runs until either side ends. An error is for the player, who has had no close and no half of a frame.
pub(crate) async fn run(
    player: &mut Wire,
    owner: Wire,
    limits: &Limits,
    shutdown: &CancellationToken,
) -> Result<(), Error> {
    let ((from_player, to_player), (from_owner, mut to_owner)) = (split(player), split(owner));
    let upwards = async {
        let _ = copy_buf(&mut BufReader::with_capacity(UPWARD_BUFFER_BYTES, from_player), &mut to_owner).await;
        let _ = to_owner.shutdown().await;
    };
    let mut downwards = pin!(pass_down(from_owner, to_player, limits.idle_timeout, shutdown));
    tokio::select! {
        outcome = &mut downwards => outcome,
        () = upwards => timeout(limits.close_timeout, downwards).await.unwrap_or(Ok(())),
    }
}

/// The owner pings three times in `patience`, so only one that is stuck is silent for so long.
async fn pass_down(
    mut owner: impl AsyncRead + Unpin,
    mut player: impl AsyncWrite + Unpin,
    patience: Duration,
    shutdown: &CancellationToken,
) -> Result<(), Error> {
    let (mut frames, mut bytes) = (Frames::default(), Vec::with_capacity(DOWNWARD_BUFFER_BYTES));
    loop {
        bytes.clear();
        let read = tokio::select! {
            biased;
            () = shutdown.cancelled(), if frames.may_close() => return Err(shutting_down()),
            read = timeout(patience, owner.read_buf(&mut bytes)) => read,
        };
        if !matches!(read, Ok(Ok(1..))) {
            let lost = Error::new(ErrorCode::UpstreamFailed, "the room's node was lost");
            return if frames.may_close() { Err(lost) } else { Ok(()) };
        }
        if frames.follow(&bytes).is_none() || !matches!(timeout(patience, player.write_all(&bytes)).await, Ok(Ok(()))) {
            return Ok(());
        }
    }
}

/// Where in the owner's stream of frames the player is.
#[derive(Default)]
struct Frames {
    header: Vec<u8>,
    payload_left: u64,
    has_closed: bool,
}

impl Frames {
    /// `None` if these are no frames.
    fn follow(&mut self, mut bytes: &[u8]) -> Option<()> {
        loop {
            let skipped = self.payload_left.min(bytes.len() as u64);
            self.payload_left -= skipped;
            let Some((&byte, rest)) = bytes[skipped as usize..].split_first() else { return Some(()) };
            bytes = rest;
            self.header.push(byte);
            if let Some((header, length)) = FrameHeader::parse(&mut Cursor::new(&self.header)).ok()? {
                self.has_closed |= header.opcode == OpCode::Control(Control::Close);
                self.payload_left = length;
                self.header.clear();
            }
        }
    }

    /// Whether a close frame could come next.
    fn may_close(&self) -> bool {
        self.header.is_empty() && self.payload_left == 0 && !self.has_closed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_gaps_between_frames_however_they_are_cut() {
        // Payloads of the close's opcode, with each of the three sizes of length.
        let frames = [
            vec![0x89, 0],
            [&[0x82, 3][..], &[0x88; 3]].concat(),
            [&[0x82, 126, 1, 0][..], &[0x88; 256]].concat(),
            [&[0x82, 127, 0, 0, 0, 0, 0, 1, 0, 0][..], &[0x88; 65_536]].concat(),
        ];
        let gaps = [2, 7, 267, 65_813];
        let stream = [frames.concat(), vec![0x88, 0]].concat();
        for size in [1, 2, 3, 7, 89, 267, 4096, 65_813] {
            let (mut follower, mut at) = (Frames::default(), 0);
            for piece in stream.chunks(size) {
                follower.follow(piece).unwrap();
                at += piece.len();
                assert_eq!(follower.may_close(), gaps.contains(&at), "at {at}, in pieces of {size}");
            }
        }
    }
}
