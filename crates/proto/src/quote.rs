//! Other people's text and bytes, as an error's message shows them.

use std::fmt::{self, Write};

/// Text that is quoted, cut short, and unable to fake a log line.
#[derive(Debug)]
pub struct Quoted<'a>(pub &'a str);

impl<'a> Quoted<'a> {
    /// Quotes as much of `bytes` as is UTF-8.
    pub(crate) fn bytes(bytes: &'a [u8]) -> Self {
        Self(bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
    }
}

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_CHARS: usize = 123;

        f.write_char('"')?;
        let mut chars = self.0.chars();
        for char in chars.by_ref().take(MAX_CHARS) {
            f.write_char(if char.is_control() { char::REPLACEMENT_CHARACTER } else { char })?;
        }
        f.write_str(if chars.next().is_some() { "…\"" } else { "\"" })
    }
}

/// Bytes as `[00 1f]`.
pub(crate) struct Hex<'a>(pub(crate) &'a [u8]);

impl fmt::Display for Hex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('[')?;
        for (index, byte) in self.0.iter().enumerate() {
            write!(f, "{}{byte:02x}", if index == 0 { "" } else { " " })?;
        }
        f.write_char(']')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_stays_on_one_short_line() {
        assert_eq!(format!("{} {}", Quoted("a\nb"), Hex(&[0, 31])), "\"a\u{fffd}b\" [00 1f]");
        assert_eq!(Quoted(&"x".repeat(200)).to_string(), format!("\"{}…\"", "x".repeat(123)));
        assert_eq!(Quoted::bytes(b"ok\xffno").to_string(), "\"ok\"");
    }
}
