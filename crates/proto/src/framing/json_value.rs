//! Just enough of JSON to read and write one member of an object. The game's own parser does the rest.

use crate::Cmd;

/// The text of the value of `object`'s own member `name`: the last of that name, as `JSON.parse` has it.
pub(super) fn member<'a>(object: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let (mut depth, mut in_string, mut escaped) = (0, false, false);
    let (mut start, mut wanted, mut found) = (1, false, None);
    for (at, &byte) in object.iter().enumerate() {
        if depth == 1 && !in_string && matches!(byte, b':' | b',' | b'}') {
            let part = object.get(start..at)?.trim_ascii();
            if wanted {
                found = Some(part);
            }
            wanted = byte == b':' && is_string(part, name);
            start = at + 1;
        }
        match byte {
            _ if escaped => escaped = false,
            b'"' => in_string = !in_string,
            _ if in_string => escaped = byte == b'\\',
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    found
}

/// The value as a command.
pub(super) fn command(value: &[u8]) -> Option<Cmd> {
    integer(value).map(Cmd::from).or_else(|| Some(string(value)?.as_str().into()))
}

fn is_string(value: &[u8], text: &str) -> bool {
    match value {
        _ if value.contains(&b'\\') => string(value).is_some_and(|string| string == text),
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
fn string(value: &[u8]) -> Option<String> {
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

/// Appends a number or a string.
pub(super) fn write(value: &Cmd, json: &mut Vec<u8>) {
    let Some(word) = value.word() else { return json.extend_from_slice(value.to_string().as_bytes()) };
    json.push(b'"');
    for byte in word.bytes() {
        match byte {
            b'"' | b'\\' => json.extend_from_slice(&[b'\\', byte]),
            ..b' ' => json.extend_from_slice(format!("\\u00{byte:02x}").as_bytes()),
            _ => json.push(byte),
        }
    }
    json.push(b'"');
}
