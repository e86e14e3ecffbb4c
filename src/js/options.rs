//! Reads a client's options by their names.

use std::rc::Rc;

use js_sys::{Array, Uint8Array};
use tickwire_proto::internal::{Backoff, Config, HeartbeatConfig, Kind, PACKET_OVERHEAD, Quoted, Settings};
use tickwire_proto::{
    BinaryFormat, Dispatch, Encoding, Endian, Flush, Format, Frames, HeaderFields, Int, JsonFormat, LengthCounts,
    Result, Strings, TextFormat, error,
};
use wasm_bindgen::prelude::*;

use super::codec::JsCodec;
use super::host::Host;
use super::values::{items, number, numbers, text, to_cmd, to_field};
use crate::browser::{Endpoint, to_array};
use crate::plain::{get, object};

const DISPATCHES: [(&str, Dispatch); 3] = [
    ("immediate", Dispatch::Immediate),
    ("manual", Dispatch::Manual),
    ("manualWhileVisible", Dispatch::ManualWhileVisible),
];
const FLUSHES: [(&str, Flush); 3] =
    [("immediate", Flush::Immediate), ("microtask", Flush::Microtask), ("manual", Flush::Manual)];
const KINDS: [(&str, Kind); 4] =
    [("binary", Kind::Binary), ("json", Kind::Json), ("text", Kind::Text), ("codec", Kind::Codec)];
const FRAMES: [(&str, Frames); 2] = [("binary", Frames::Binary), ("text", Frames::Text)];
const ENDIANS: [(&str, Endian); 2] = [("big", Endian::Big), ("little", Endian::Little)];
const STRINGS: [(&str, Strings); 4] =
    [("u16", Strings::U16), ("u32", Strings::U32), ("dotnet", Strings::DotNet), ("java", Strings::Java)];
const LENGTH_COUNTS: [(&str, LengthCounts); 3] =
    [("packet", LengthCounts::Packet), ("rest", LengthCounts::Rest), ("body", LengthCounts::Body)];
type Preset = fn() -> Format;
const PRESETS: [(&str, Preset); 4] =
    [("short", Format::short), ("int32le", Format::int32le), ("json", Format::json), ("text", Format::text)];

pub(super) fn endpoint(options: &JsValue, host: &Host, on_message: JsValue) -> Endpoint {
    let on_message = Rc::new(move |_: &_| Box::new(on_message.clone()) as Box<_>);
    let clock = has(options, "clock").then(|| get(options, "clock").unchecked_into());
    let mut endpoint = Endpoint { protocols: Vec::new(), factory: None, on_message, clock };
    for protocol in items(options, "protocols").iter() {
        endpoint.protocols.push(protocol.as_string().unwrap_or_default());
    }
    if has(options, "socket") {
        let host = host.clone();
        endpoint.factory = Some(Rc::new(move |url, protocols| host.make_socket(url, &to_array(protocols))));
    }
    endpoint
}

pub(super) fn config(options: &JsValue, host: &Host) -> Result<Config> {
    let mut config = Config::default();
    read_millis(options, "connectTimeout", &mut config.connect_timeout);
    read_millis(options, "requestTimeout", &mut config.request_timeout);
    read_size(options, "maxInbox", &mut config.max_inbox);
    read_size(options, "maxOutbox", &mut config.max_outbox);
    read_size(options, "maxRequests", &mut config.max_requests);
    read_size(options, "maxBuffered", &mut config.max_buffered);
    read_size(options, "maxBatch", &mut config.max_batch);
    config.dispatch = choice(options, "dispatch", &DISPATCHES)?.unwrap_or_default();
    config.flush = choice(options, "flush", &FLUSHES)?;
    config.resume = has(options, "resume");
    config.join = get(options, "join").dyn_ref().map(Uint8Array::to_vec);
    config.transforms = has(options, "transform");
    config.says_goodbye = has(options, "goodbye");
    if has(options, "reconnect") {
        let (reconnect, backoff) = (&get(options, "reconnect"), config.reconnect.insert(Backoff::default()));
        read_millis(reconnect, "minDelay", &mut backoff.min_delay);
        read_millis(reconnect, "maxDelay", &mut backoff.max_delay);
        read_millis(reconnect, "stableAfter", &mut backoff.stable_after);
        read_size(reconnect, "attempts", &mut backoff.attempts);
    }
    let description = get(options, "format");
    if description.is_object() {
        config.format = format(&description, host)?;
    } else if let Some(preset) = choice(options, "format", &PRESETS)? {
        config.format = preset();
    }
    Ok(config)
}

pub(super) fn heartbeat(options: &JsValue) -> Option<HeartbeatConfig> {
    let mut heartbeat = options.is_object().then(|| HeartbeatConfig::new(to_cmd(&get(options, "reply"))))?;
    read_millis(options, "interval", &mut heartbeat.interval);
    heartbeat.timeout = number(options, "timeout");
    Some(heartbeat)
}

fn format(description: &JsValue, host: &Host) -> Result<Format> {
    let mut settings = Settings::new(choice(description, "type", &KINDS)?.unwrap_or(Kind::Binary));
    read_size(description, "maxPacket", &mut settings.max_packet);
    let endian = choice(description, "endian", &ENDIANS)?.unwrap_or_default();
    settings.encoding = Encoding::new(endian, choice(description, "strings", &STRINGS)?.unwrap_or_default());
    let (max_packet, frames) = (settings.max_packet, choice(description, "frames", &FRAMES)?.unwrap_or_default());
    let delimiter = get(description, "delimiter").as_string().unwrap_or_default();
    match settings.kind {
        Kind::Binary => {
            binary_format(description)?.max_packet(max_packet).endian(endian).strings(settings.encoding.strings).build()
        }
        Kind::Text => TextFormat::new().max_packet(max_packet).frames(frames).delimiter(delimiter).build(),
        Kind::Json => {
            let mut format = JsonFormat::new().max_packet(max_packet).frames(frames).delimiter(delimiter);
            if let Some(key) = get(description, "key").as_string() {
                format = format.key(key);
            }
            if let Some(key) = get(description, "errorKey").as_string() {
                format = format.error_key(key);
            }
            format.build()
        }
        Kind::Codec => {
            let codec = JsCodec::new(host.clone(), description, &mut settings);
            Format::new(settings, Box::new(codec))
        }
    }
}

fn binary_format(description: &JsValue) -> Result<BinaryFormat> {
    let mut format = BinaryFormat::new(header(&items(description, "header"))?);
    if let Some(counts) = choice(description, "lengthCounts", &LENGTH_COUNTS)? {
        format = format.length_counts(counts);
    }
    if let Some(bytes) = number(description, "lengthAdjust") {
        let bytes = i16::try_from(bytes as i32).map_err(|_| error!(BadOption, "lengthAdjust must fit an i16"))?;
        format = format.length_adjust(bytes);
    }
    if has(description, "sendHeader") {
        format = format.send_header(header(&items(description, "sendHeader"))?);
    }
    Ok(format)
}

fn header(fields: &Array) -> Result<HeaderFields> {
    let mut header = HeaderFields::new();
    for field in fields.iter() {
        let name = get(&field, "name").as_string().unwrap_or_default();
        let int = choice(&field, "type", &Int::NAMED)?.unwrap_or(Int::U8);
        header = match get(&field, "byDefault") {
            none if none.is_undefined() => header.field(&name, int),
            default => header.field_with_default(&name, int, to_field(&name, default, int == Int::U64)?),
        };
    }
    Ok(header)
}

/// To a `FormatFacts`.
pub(super) fn describe_format(format: &Format) -> JsValue {
    let limits = format.send_limits().map_or(JsValue::UNDEFINED, |limits| {
        numbers(&[
            ("minCmd", limits.min_cmd as f64),
            ("maxCmd", limits.max_cmd as f64),
            ("minBody", limits.min_body as f64),
            ("maxBody", limits.max_body as f64),
            ("overhead", (limits.header_size + PACKET_OVERHEAD) as f64),
        ])
    });
    object(&[
        ("kind", name_of(format.kind(), &KINDS)),
        ("little", (format.encoding().endian == Endian::Little).into()),
        ("strings", name_of(format.encoding().strings, &STRINGS)),
        ("limits", limits),
    ])
}

fn has(options: &JsValue, name: &str) -> bool {
    get(options, name).is_truthy()
}

fn read_millis(options: &JsValue, name: &str, option: &mut f64) {
    *option = number(options, name).unwrap_or(*option);
}

fn read_size(options: &JsValue, name: &str, option: &mut usize) {
    *option = number(options, name).map_or(*option, |size| size as usize);
}

fn choice<T: Copy>(options: &JsValue, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
    let place = find_choice(options, name, &mut choices.iter().map(|(name, _)| *name))?;
    Ok(place.map(|place| choices[place].1))
}

fn find_choice(options: &JsValue, name: &str, choices: &mut dyn Iterator<Item = &str>) -> Result<Option<usize>> {
    let Some(given) = get(options, name).as_string() else { return Ok(None) };
    let mut known = String::new();
    for (place, choice) in choices.enumerate() {
        if choice == given {
            return Ok(Some(place));
        }
        known = format!("{known} {choice}");
    }
    Err(error!(BadOption, "{name} cannot be {}; it is one of:{known}", Quoted(&given)))
}

fn name_of<T: PartialEq>(value: T, choices: &[(&str, T)]) -> JsValue {
    choices.iter().find(|(_, choice)| *choice == value).map_or(JsValue::UNDEFINED, |(name, _)| text(name))
}
