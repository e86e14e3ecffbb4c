//! Finds where each JSON object of a stream ends.
//!
//! Only the structure is checked. An object with a misspelt value still has a sure end, and the game's own parser
//! refuses it; one with a broken structure has none.

use super::json_value::{command, member};
use super::{Decoder, Input};
use crate::quote::Quoted;
use crate::{Result, error};

pub(super) struct JsonDecoder {
    key: String,
    delimiter: Vec<u8>,
    /// The delimiter's last byte, if that is a control character: no JSON on one line holds it.
    line_end: Option<u8>,
    /// How much of the open value has been scanned, so that one in many pieces takes linear time.
    scanned: usize,
    structure: Structure,
    /// While the rest of a broken object is passed over, how long its line is so far.
    discarded: Option<usize>,
}

impl JsonDecoder {
    pub(super) fn new(key: &str, delimiter: &[u8]) -> Self {
        Self {
            key: key.to_owned(),
            delimiter: delimiter.to_vec(),
            line_end: delimiter.last().copied().filter(|byte| *byte < b' '),
            scanned: 0,
            structure: Structure::default(),
            discarded: None,
        }
    }

    /// Takes the rest of a broken line, and the lines that go on with it as those of an indented object do.
    fn take_broken_lines(&mut self, input: &mut Input<'_>) -> Result<()> {
        while let (Some(discarded), rest @ [first, ..]) = (self.discarded, input.rest()) {
            if discarded == 0 && !matches!(first, b' ' | b'\t' | b'"') {
                self.discarded = None;
                break;
            }
            let end = rest.iter().position(|byte| Some(*byte) == self.line_end);
            let size = end.unwrap_or(rest.len());
            if discarded == 0 {
                input.skip(&rest[..size], "it goes on with a broken object");
            }
            input.check_size(discarded + size)?;
            input.take(size + usize::from(end.is_some()));
            self.discarded = Some(if end.is_some() || input.is_text { 0 } else { discarded + size });
        }
        Ok(())
    }

    /// Takes what lies before the next value.
    fn take_stray_text(&self, input: &mut Input<'_>) {
        let rest = input.rest();
        let stray = &rest[..rest.iter().position(|byte| matches!(byte, b'{' | b'[')).unwrap_or(rest.len())];
        // White space, the NUL that ends a C string, a byte order mark, or the delimiter.
        let is_padding = |byte: &u8| b" \t\r\n\0\xef\xbb\xbf".contains(byte) || self.delimiter.contains(byte);
        if let Some(start) = stray.iter().position(|byte| !is_padding(byte)) {
            input.skip(&stray[start..], "it is no JSON object");
        }
        input.take(stray.len());
    }

    fn take_object(&self, input: &mut Input<'_>, size: usize) {
        let object = &input.rest()[..size];
        match member(object, &self.key).filter(|_| object[0] == b'{').and_then(command) {
            Some(cmd) => input.push(cmd, 0..size),
            None => {
                input.skip(object, &format!("it is no object with an integer or a string as {}", Quoted(&self.key)))
            }
        }
        input.take(size);
    }

    /// The open value cannot go on as the byte after its first `size` does.
    fn take_broken(&mut self, input: &mut Input<'_>, size: usize) -> Result<()> {
        let broken = &input.rest()[..size];
        // Without a brace it is only text with a bracket, such as the colour code `ESC[32m`.
        if broken.contains(&b'{') {
            if self.line_end.is_none() {
                let broken = Quoted::bytes(broken);
                return Err(error!(BadMessage, "{broken} is broken JSON, and no delimiter marks the next object"));
            }
            self.discarded = Some(size);
        }
        input.skip(broken, "it is no JSON object");
        input.take(size);
        Ok(())
    }
}

impl Decoder for JsonDecoder {
    fn decode(&mut self, input: &mut Input<'_>) -> Result<()> {
        loop {
            if self.scanned == 0 {
                self.take_broken_lines(input)?;
                self.take_stray_text(input);
            }
            let rest = input.rest();
            let mut outcome = Outcome::Open;
            while outcome == Outcome::Open && self.scanned < rest.len() {
                let byte = rest[self.scanned];
                outcome = if Some(byte) == self.line_end { Outcome::Broken } else { self.structure.step(byte) };
                self.scanned += usize::from(outcome != Outcome::Broken);
            }
            input.check_size(self.scanned)?;
            if outcome == Outcome::Open {
                return Ok(());
            }
            let size = std::mem::take(&mut self.scanned);
            self.structure.reset();
            match outcome {
                Outcome::Closed => self.take_object(input, size),
                _ => self.take_broken(input, size)?,
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Open,
    Closed,
    Broken,
}

/// What the last byte was part of.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    BeforeValue,
    BeforeKey,
    /// A number, or a word such as `true`.
    InWord,
    InString,
    InEscape,
    AfterValue,
}

#[derive(Default)]
struct Structure {
    /// The bracket that closes each open object or array, the innermost last.
    closers: Vec<u8>,
    place: Place,
}

impl Structure {
    fn reset(&mut self) {
        self.closers.clear();
        self.place = Place::BeforeValue;
    }

    fn step(&mut self, byte: u8) -> Outcome {
        use Place::*;
        let in_object = |closers: &[u8]| closers.last() == Some(&b'}');
        self.place = match (self.place, byte) {
            (InString, b'\\') => InEscape,
            (InString, b'"') => AfterValue,
            (InString | InEscape, _) => InString,

            (InWord, b' ' | b'\t' | b'\r' | b'\n') => AfterValue,
            (place, b' ' | b'\t' | b'\r' | b'\n') => place,
            (_, b',') if in_object(&self.closers) => BeforeKey,
            (_, b',') => BeforeValue,
            (InWord | AfterValue, b':') if in_object(&self.closers) => BeforeValue,
            (_, b'}' | b']') if self.closers.last() == Some(&byte) => {
                self.closers.pop();
                AfterValue
            }
            (BeforeValue, b'{') => {
                self.closers.push(b'}');
                BeforeKey
            }
            (BeforeValue, b'[') => {
                self.closers.push(b']');
                BeforeValue
            }
            (BeforeValue | BeforeKey, b'"') => InString,
            (AfterValue, _) | (_, b'{' | b'[' | b'}' | b']' | b':' | b'"') => return Outcome::Broken,
            (BeforeValue | BeforeKey | InWord, _) => InWord,
        };
        if self.closers.is_empty() { Outcome::Closed } else { Outcome::Open }
    }
}
