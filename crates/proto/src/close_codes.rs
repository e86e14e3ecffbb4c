//! How `tickwire-server` tells a client why it closes: a close code, and a reason that starts with the
//! error code's name. A client believes only both together, since other servers give the same numbers
//! meanings of their own. The numbers are part of the wire protocol and never change.

use crate::quote::Quoted;
use crate::{Error, ErrorCode, error};

pub(crate) const NORMAL: u16 = 1000;
pub(crate) const GOING_AWAY: u16 = 1001;
const NO_STATUS: u16 = 1005;
pub(crate) const ABNORMAL: u16 = 1006;
const INTERNAL_ERROR: u16 = 1011;
const MAX_REASON_BYTES: usize = 123;

const CLOSE_CODES: &[(u16, ErrorCode)] = &[
    (4001, ErrorCode::RoomFull),
    (4002, ErrorCode::BadRoom),
    (4003, ErrorCode::Kicked),
    (4004, ErrorCode::TooSlow),
    (4005, ErrorCode::RoomFailed),
    (4006, ErrorCode::BadLength),
    (4007, ErrorCode::PacketTooLarge),
    (4008, ErrorCode::BadMessage),
    (4009, ErrorCode::ServerFull),
    (4010, ErrorCode::Forbidden),
    (4011, ErrorCode::RateLimited),
    (4012, ErrorCode::IdleTimeout),
    (4013, ErrorCode::ShuttingDown),
    (4014, ErrorCode::UpstreamFailed),
    (4015, ErrorCode::ResumeFailed),
    (4016, ErrorCode::NoSuchRoom),
    (4017, ErrorCode::RoomLocked),
    (4018, ErrorCode::Outdated),
    (4019, ErrorCode::Replaced),
    (4020, ErrorCode::RestoreFailed),
];

/// The close code and reason with which a server reports `error`.
pub fn close_frame(error: &Error) -> (u16, String) {
    let known = CLOSE_CODES.iter().find(|(_, code)| *code == error.code());
    let mut reason = error.to_string();
    while reason.len() > MAX_REASON_BYTES {
        reason.pop();
    }
    (known.map_or(INTERNAL_ERROR, |(number, _)| *number), reason)
}

/// What the end of an open socket means; `None` for an ordinary goodbye.
pub(crate) fn close_error(number: u16, reason: &str) -> Option<Error> {
    let known = CLOSE_CODES.iter().find(|(known, code)| *known == number && reason.starts_with(code.as_str()));
    let code = match number {
        NORMAL | NO_STATUS => return None,
        ABNORMAL => return Some(error!(ConnectionLost, "the connection broke")),
        _ => known.map_or(ErrorCode::ClosedByServer, |(_, code)| *code),
    };
    Some(Error::new(code, format_args!("the server closed the connection with {number} {}", Quoted(reason))))
}

/// Whether a page's script can have closed with `number`. Any other, such as 1001, is a browser's or a proxy's.
pub(crate) fn is_goodbye(number: u16) -> bool {
    matches!(number, NORMAL | NO_STATUS | 3000..=4999)
}

/// Refuses what a browser's `close()` would throw for.
pub(crate) fn check_own_close(number: u16, reason: &str) -> Result<(), Error> {
    if !matches!(number, NORMAL | 3000..=4999) {
        return Err(error!(BadArgument, "a close code must be 1000, or from 3000 to 4999"));
    }
    if reason.len() > MAX_REASON_BYTES {
        return Err(error!(BadArgument, "a close reason must be at most {} bytes", MAX_REASON_BYTES));
    }
    Ok(())
}
