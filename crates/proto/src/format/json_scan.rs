//! Just enough of JSON to find where an object ends and what one of its members holds. The game's own parser
//! does the rest.

/// A position in JSON text, with the nesting there.
#[derive(Debug, Default)]
pub(super) struct Scan {
    pub(super) at: usize,
    pub(super) depth: usize,
    /// Nothing but white space has followed the outermost brace yet.
    pub(super) opening: bool,
    pub(super) in_string: bool,
    escaped: bool,
    /// The last byte that was no white space.
    pub(super) last: u8,
    /// How far into the open value a `{` last began a message or a line; 0 if none has.
    pub(super) restart: usize,
}

impl Scan {
    pub(super) fn at(at: usize) -> Self {
        Self { at, ..Self::default() }
    }

    pub(super) fn step(&mut self, byte: u8) {
        self.at += 1;
        if byte > b' ' {
            self.last = byte;
        }
        match byte {
            _ if self.escaped => self.escaped = false,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.escaped = byte == b'\\',
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }
}

/// The text of the value of `object`'s own member `name`: the last of that name, as `JSON.parse` has it.
pub(super) fn member<'a>(object: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let mut scan = Scan::default();
    let (mut start, mut wanted, mut found) = (1, false, None);
    for (at, &byte) in object.iter().enumerate() {
        if scan.depth == 1 && !scan.in_string && matches!(byte, b':' | b',' | b'}') {
            let part = object.get(start..at)?.trim_ascii();
            if wanted {
                found = Some(part);
            }
            wanted = byte == b':' && is_string(part, name);
            start = at + 1;
        }
        scan.step(byte);
    }
    found
}

fn is_string(value: &[u8], text: &str) -> bool {
    match value {
        _ if holds(value, b'\\') => string(value).is_some_and(|string| string == text),
        [b'"', inner @ .., b'"'] => inner == text.as_bytes(),
        _ => false,
    }
}

/// The value as a whole number that JavaScript holds exactly. Some writers spell 1 as `1.0`.
pub(super) fn integer(value: &[u8]) -> Option<i64> {
    const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;
    let value = value.strip_suffix(b".0").unwrap_or(value);
    let (sign, digits) = value.strip_prefix(b"-").map_or((1, value), |digits| (-1, digits));
    let mut number = 0;
    for digit in digits {
        number = number * 10 + i64::from(char::from(*digit).to_digit(10)?);
        if number > MAX_SAFE_INTEGER {
            return None;
        }
    }
    (!digits.is_empty()).then_some(sign * number)
}

/// The value as a string. PHP escapes `/`, and Python all that is not ASCII, so a command may well be escaped.
pub(super) fn string(value: &[u8]) -> Option<String> {
    let [b'"', inner @ .., b'"'] = value else { return None };
    let mut chars = str::from_utf8(inner).ok()?.chars();
    let mut text = String::new();
    let mut high_surrogate = None;
    while let Some(char) = chars.next() {
        let mut code = match if char == '\\' { Err(chars.next()?) } else { Ok(char) } {
            Err('u') => (0..4).try_fold(0, |code, _| Some(code * 16 + chars.next()?.to_digit(16)?))?,
            Err('b') => 8,
            Err('t') => 9,
            Err('n') => 10,
            Err('f') => 12,
            Err('r') => 13,
            Ok(char) | Err(char) => char.into(),
        };
        match (high_surrogate.take(), code) {
            (None, 0xd800..0xdc00) => {
                high_surrogate = Some(code);
                continue;
            }
            (Some(high), 0xdc00..0xe000) => code = 0x10000 + ((high - 0xd800) << 10) + (code - 0xdc00),
            (Some(_), _) => return None,
            (None, _) => {}
        }
        text.push(char::from_u32(code)?);
    }
    high_surrogate.is_none().then_some(text)
}

/// `contains`, less the tuned search that it would add to the download.
pub(super) fn holds(bytes: &[u8], byte: u8) -> bool {
    bytes.iter().copied().any(|held| held == byte)
}
