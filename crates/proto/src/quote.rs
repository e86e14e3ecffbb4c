//! Puts messages together. `format!` would do, but its machinery is a kilobyte of the download.

use crate::{Cmd, Error};

/// Something that can stand for a `{}` in a message.
#[doc(hidden)]
pub trait Part {
    /// Appends its words to `text`.
    fn add_to(&self, text: &mut String);
}

/// Makes a `String` from a template and one [`Part`] for each `{}` in it.
#[doc(hidden)]
#[macro_export]
macro_rules! text {
    ($template:literal $(, $part:expr)* $(,)?) => {
        $crate::internal::fill($crate::template!($template $(, $part)*), &[$(&$part),*])
    };
}

/// Makes an [`Error`] from a code's name, and a message as `text!` takes it.
#[doc(hidden)]
#[macro_export]
macro_rules! error {
    ($code:ident, $template:literal $(, $part:expr)* $(,)?) => {
        $crate::Error::from_parts($crate::ErrorCode::$code, $crate::template!($template $(, $part)*), &[$(&$part),*])
    };
}

/// The template, once the compiler has checked that it has a gap for each part.
#[doc(hidden)]
#[macro_export]
macro_rules! template {
    ($template:literal $(, $part:expr)*) => {
        const {
            let parts: &[&str] = &[$(stringify!($part)),*];
            assert!($crate::internal::count_gaps($template) == parts.len(), "each gap needs one part");
            $template
        }
    };
}

/// How many gaps `template` has.
pub const fn count_gaps(template: &str) -> usize {
    let (mut rest, mut count) = (template.as_bytes(), 0);
    while let [first, after @ ..] = rest {
        count += (*first == b'{') as usize;
        rest = after;
    }
    count
}

/// `template`, with `parts` in its gaps.
#[inline(never)]
pub fn fill(template: &str, parts: &[&dyn Part]) -> String {
    let (mut text, mut parts) = (String::new(), parts.iter());
    for char in template.chars() {
        match char {
            '{' => parts.next().into_iter().for_each(|part| part.add_to(&mut text)),
            '}' => {}
            _ => text.push(char),
        }
    }
    text
}

impl<T: Part + ?Sized> Part for &T {
    fn add_to(&self, text: &mut String) {
        T::add_to(self, text);
    }
}

impl Part for str {
    fn add_to(&self, text: &mut String) {
        text.push_str(self);
    }
}

impl Part for String {
    fn add_to(&self, text: &mut String) {
        text.push_str(self);
    }
}

impl Part for i64 {
    fn add_to(&self, text: &mut String) {
        if *self < 0 {
            text.push('-');
        }
        add_digits(self.unsigned_abs(), text);
    }
}

impl Part for usize {
    fn add_to(&self, text: &mut String) {
        add_digits(*self as u64, text);
    }
}

fn add_digits(number: u64, text: &mut String) {
    if number >= 10 {
        add_digits(number / 10, text);
    }
    text.push(char::from(b'0' + (number % 10) as u8));
}

impl Part for Cmd {
    fn add_to(&self, text: &mut String) {
        match self.word() {
            Some(word) => Quoted(word).add_to(text),
            None => self.key.add_to(text),
        }
    }
}

impl Part for Error {
    fn add_to(&self, text: &mut String) {
        for piece in [self.code().as_str(), ": ", self.message()] {
            text.push_str(piece);
        }
    }
}

/// Someone else's text inside a message: quoted, cut short, and unable to fake a log line.
#[derive(Debug)]
pub struct Quoted<'a>(pub &'a str);

impl<'a> Quoted<'a> {
    /// Quotes as much of `bytes` as is UTF-8.
    pub(crate) fn bytes(bytes: &'a [u8]) -> Self {
        let valid = str::from_utf8(bytes).or_else(|error| str::from_utf8(&bytes[..error.valid_up_to()]));
        Self(valid.unwrap_or_default())
    }
}

impl Part for Quoted<'_> {
    fn add_to(&self, text: &mut String) {
        const MAX_CHARS: usize = 123;

        text.push('"');
        let mut chars = self.0.chars();
        for char in chars.by_ref().take(MAX_CHARS) {
            text.push(if char.is_control() { char::REPLACEMENT_CHARACTER } else { char });
        }
        text.push_str(if chars.next().is_some() { "…\"" } else { "\"" });
    }
}

/// Bytes inside a message, as `[00 1f]`.
pub(crate) struct Hex<'a>(pub(crate) &'a [u8]);

impl Part for Hex<'_> {
    fn add_to(&self, text: &mut String) {
        let mut before = '[';
        for byte in self.0 {
            let [high, low] = hex_digits(*byte);
            text.push(std::mem::replace(&mut before, ' '));
            text.push(high.into());
            text.push(low.into());
        }
        text.push(']');
    }
}

pub(crate) fn hex_digits(byte: u8) -> [u8; 2] {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    [digit(byte >> 4), digit(byte & 15)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_std_writes_them() {
        for number in [0, 9, 10, -1, 65_535, i64::MAX, i64::MIN] {
            assert_eq!(text!("<{}>", number), format!("<{number}>"));
        }
    }

    #[test]
    fn a_part_is_not_taken_for_a_template() {
        assert_eq!(text!("{} {} {}", "{}", Quoted("a\n{}"), Hex(&[0, 31])), "{} \"a\u{fffd}{}\" [00 1f]");
    }
}
