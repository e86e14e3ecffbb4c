use std::fmt;
use std::sync::Arc;

use crate::Cmd;

/// A result whose error is tickwire's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Makes an [`Error`] from a code's name and the arguments of `format!`.
#[doc(hidden)]
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorCode::$code, format_args!($($message)+))
    };
}

macro_rules! error_codes {
    ($($(#[$doc:meta])+ $variant:ident = $name:literal,)+) => {
        /// What went wrong, as a value to match on. JavaScript sees the same codes as strings.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorCode {
            $($(#[$doc])+ $variant,)+
        }

        impl ErrorCode {
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The code as JavaScript and the docs spell it, such as `"CONNECT_TIMEOUT"`.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

error_codes! {
    /// An option is misspelt, of the wrong type, or impossible.
    BadOption = "BAD_OPTION",
    /// An argument is of the wrong type, or makes no sense here.
    BadArgument = "BAD_ARGUMENT",
    /// The client was used after `destroy`.
    Destroyed = "DESTROYED",
    /// The JavaScript package was used before `init`.
    NotInitialized = "NOT_INITIALIZED",
    /// The JavaScript package could not load its wasm.
    InitFailed = "INIT_FAILED",
    /// The JavaScript package's wasm ran out of stack or memory while it worked for this client.
    Crashed = "CRASHED",

    /// A read wanted more bytes than the body has left.
    ReadPastEnd = "READ_PAST_END",
    /// A number or a string does not fit its field.
    OutOfRange = "OUT_OF_RANGE",
    /// A string is not valid Unicode.
    BadString = "BAD_STRING",
    /// A packet declared a length that no packet can have.
    BadLength = "BAD_LENGTH",
    /// A packet is larger than the format allows.
    PacketTooLarge = "PACKET_TOO_LARGE",
    /// A message is not in the format at all.
    BadMessage = "BAD_MESSAGE",

    /// The connection did not open in time.
    ConnectTimeout = "CONNECT_TIMEOUT",
    /// The address is malformed, or the server could not be reached.
    ConnectFailed = "CONNECT_FAILED",
    /// The game itself called off what it was waiting for.
    Aborted = "ABORTED",
    /// An open connection broke.
    ConnectionLost = "CONNECTION_LOST",
    /// The server closed the connection with a code other than 1000.
    ClosedByServer = "CLOSED_BY_SERVER",
    /// The server was silent for longer than the heartbeat's timeout.
    HeartbeatTimeout = "HEARTBEAT_TIMEOUT",
    /// The connection could not be resumed, so packets may be missing.
    ResumeFailed = "RESUME_FAILED",
    /// A packet was not sent because the client is closed.
    NotConnected = "NOT_CONNECTED",
    /// A packet was not sent because too many are waiting to leave.
    QueueFull = "QUEUE_FULL",
    /// Too many received packets are waiting for the game.
    InboxFull = "INBOX_FULL",

    /// A packet arrived that nothing handles.
    UnknownCommand = "UNKNOWN_COMMAND",
    /// A second handler took over a command.
    HandlerReplaced = "HANDLER_REPLACED",
    /// A receiver was added twice.
    AlreadyRegistered = "ALREADY_REGISTERED",
    /// The handler or receiver to remove is not there.
    NotRegistered = "NOT_REGISTERED",
    /// One of the game's handlers or listeners failed.
    HandlerFailed = "HANDLER_FAILED",
    /// The game's transform failed, or returned no packet.
    TransformFailed = "TRANSFORM_FAILED",
    /// The game's codec failed, or returned what is no packet.
    CodecFailed = "CODEC_FAILED",

    /// No reply came in time.
    RequestTimeout = "REQUEST_TIMEOUT",
    /// An earlier request's reply is overdue, and could not be told from this one's.
    ReplyOverdue = "REPLY_OVERDUE",
    /// The reply reports a failure.
    RequestFailed = "REQUEST_FAILED",
    /// Too many requests wait for their replies.
    TooManyRequests = "TOO_MANY_REQUESTS",

    /// The room has no free seat.
    RoomFull = "ROOM_FULL",
    /// The server has no such kind of room, or refuses the room's name.
    BadRoom = "BAD_ROOM",
    /// No room has that code.
    NoSuchRoom = "NO_SUCH_ROOM",
    /// The room takes no more players.
    RoomLocked = "ROOM_LOCKED",
    /// The client declares another protocol than the server, as an old tab does after a deploy.
    Outdated = "OUTDATED",
    /// A request's session was lost, and it may or may not have been handled. It is not sent again.
    OutcomeUnknown = "OUTCOME_UNKNOWN",
    /// Another tab has taken this player's seat.
    Replaced = "REPLACED",
    /// A room could not be saved.
    SaveFailed = "SAVE_FAILED",
    /// A room's save cannot be read or migrated. It is kept as it is.
    RestoreFailed = "RESTORE_FAILED",
    /// The room removed this player.
    Kicked = "KICKED",
    /// The player did not read what the server sent quickly enough.
    TooSlow = "TOO_SLOW",
    /// The room's code failed.
    RoomFailed = "ROOM_FAILED",
    /// The server has no room for another connection, or another room.
    ServerFull = "SERVER_FULL",
    /// The server refuses the page's origin, or does not admit this player.
    Forbidden = "FORBIDDEN",
    /// The player sent faster than the server allows.
    RateLimited = "RATE_LIMITED",
    /// The server waited too long to hear from the player.
    IdleTimeout = "IDLE_TIMEOUT",
    /// The server is stopping.
    ShuttingDown = "SHUTTING_DOWN",
    /// The gateway could not reach, or lost, the game server behind it.
    UpstreamFailed = "UPSTREAM_FAILED",
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// An error or a warning: a stable [`ErrorCode`], and a message for people.
// One pointer, so that the `Result` of every read fits in registers.
#[derive(Clone, Debug)]
pub struct Error(Arc<Details>);

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug)]
struct Details {
    code: ErrorCode,
    message: String,
    cmd: Option<Cmd>,
    cause: Option<Cause>,
    server_code: Option<i64>,
    reply: Option<Vec<u8>>,
}

impl Error {
    /// Makes an error, such as one for a handler to return.
    #[cold]
    pub fn new(code: ErrorCode, message: impl fmt::Display) -> Self {
        Self::with_message(code, message.to_string())
    }

    /// Apart from `new`, of which there is a copy for each type of message.
    fn with_message(code: ErrorCode, message: String) -> Self {
        Self(Arc::new(Details { code, message, cmd: None, cause: None, server_code: None, reply: None }))
    }

    /// The error for using a destroyed client.
    #[doc(hidden)]
    pub fn destroyed() -> Self {
        Self::new(ErrorCode::Destroyed, "the client is destroyed")
    }

    #[doc(hidden)]
    #[must_use]
    pub fn caused_by(self, cause: impl Into<Cause>) -> Self {
        self.with(|details| details.cause = Some(cause.into()))
    }

    #[doc(hidden)]
    #[must_use]
    pub fn about(self, cmd: &Cmd) -> Self {
        self.with(|details| details.cmd = Some(cmd.clone()))
    }

    pub(crate) fn with_reply(self, server_code: Option<i64>, reply: &[u8]) -> Self {
        self.with(|details| (details.server_code, details.reply) = (server_code, Some(reply.to_vec())))
    }

    /// Adds to an error that is still being made, and so has no clone.
    fn with(mut self, add: impl FnOnce(&mut Details)) -> Self {
        if let Some(details) = Arc::get_mut(&mut self.0) {
            add(details);
        }
        self
    }

    /// What went wrong.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    /// The cause in words. The wording may change between releases.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The command that this is about, if any.
    pub fn cmd(&self) -> Option<&Cmd> {
        self.0.cmd.as_ref()
    }

    /// For `REQUEST_FAILED`: the number by which the server reported the failure, if it is a number.
    pub fn server_code(&self) -> Option<i64> {
        self.0.server_code
    }

    /// For `REQUEST_FAILED`: the reply's body.
    pub fn reply(&self) -> Option<&[u8]> {
        self.0.reply.as_deref()
    }
}

/// The source is left out, since it may be of any type. The message tells of it.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.code(), self.message(), self.cmd(), self.server_code(), self.reply())
            == (other.code(), other.message(), other.cmd(), other.server_code(), other.reply())
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.message())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.cause.as_deref()?)
    }
}
