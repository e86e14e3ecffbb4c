use std::fmt;

/// Why a call was refused. A refused call changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// An option is out of range; the text says which.
    BadOption(&'static str),
    /// An argument makes no sense; the text says which.
    BadArgument(&'static str),
    /// The named number is NaN, or further from zero than 2^53.
    BadNumber(&'static str),
    /// [`InterpolatorOptions::max_entities`](crate::InterpolatorOptions::max_entities) is reached.
    TooManyEntities,
    /// [`PredictorOptions::max_pending`](crate::PredictorOptions::max_pending) is reached.
    TooManyInputs,
}

impl Error {
    /// The stable code, as JavaScript sees it.
    pub fn code(&self) -> &'static str {
        match self {
            Self::BadOption(_) => "BAD_OPTION",
            Self::BadArgument(_) | Self::BadNumber(_) => "BAD_ARGUMENT",
            Self::TooManyEntities | Self::TooManyInputs => "QUEUE_FULL",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadOption(text) | Self::BadArgument(text) => f.write_str(text),
            Self::BadNumber(name) => write!(f, "{name} must be a number between -2^53 and 2^53"),
            Self::TooManyEntities => f.write_str("too many entities: remove those that left, or raise the limit"),
            Self::TooManyInputs => f.write_str("too many inputs await the server's confirmation"),
        }
    }
}

impl std::error::Error for Error {}

/// Below this, no sum or product that this crate forms can overflow.
const LARGEST: f64 = (1u64 << 53) as f64;

pub(crate) fn check_number(value: f64, name: &'static str) -> Result<(), Error> {
    if value.abs() <= LARGEST { Ok(()) } else { Err(Error::BadNumber(name)) }
}

pub(crate) fn check_duration(value: f64, complaint: &'static str) -> Result<(), Error> {
    check_option((0.0..=LARGEST).contains(&value), complaint)
}

pub(crate) fn check_option(valid: bool, complaint: &'static str) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(Error::BadOption(complaint)) }
}
