//! Console lines, exceptions and the browser's own messages as readable text, kept for each tab.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_proto::v1::ConsoleMessage;

use super::{Content, Entry, Events, Position, redact};
use crate::{
    browser::{self, CdpEvent, Tab},
    error::clip,
    policy::Source,
};

/// Chrome keeps as many.
const LINES_KEPT: usize = 1000;
const MAX_LINE_BYTES: usize = 10_000;

/// A tab's latest lines.
#[derive(Default)]
pub struct Buffer {
    pub lines: VecDeque<(Position, ConsoleMessage, Source)>,
    /// How many lines were dropped to make room.
    pub dropped: usize,
    /// How many errors there have been.
    pub errors: u32,
}

pub fn buffer(tab: &Tab) -> Arc<Mutex<Buffer>> {
    tab.data()
}

/// CDP's description of a JavaScript value.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RemoteObject {
    pub r#type: String,
    pub subtype: String,
    pub value: Option<Value>,
    pub unserializable_value: Option<String>,
    pub description: Option<String>,
    pub object_id: Option<String>,
    preview: Option<Preview>,
}

#[derive(Deserialize)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    r#type: String,
    #[serde(default)]
    value: String,
}

/// CDP's description of something thrown.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exception {
    text: String,
    exception: Option<RemoteObject>,
    url: String,
    line_number: i32,
    execution_context_id: Option<i64>,
}

/// The fields that the three events have between them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Logged {
    r#type: String,
    args: Vec<RemoteObject>,
    stack_trace: Stack,
    exception_details: Option<Exception>,
    entry: Option<Box<Logged>>,
    source: String,
    level: String,
    text: String,
    url: String,
    line_number: Option<i32>,
    timestamp: f64,
    execution_context_id: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stack {
    call_frames: Vec<Logged>,
}

impl RemoteObject {
    fn text(&self) -> String {
        match (&self.value, &self.preview, self.subtype.as_str()) {
            (Some(Value::String(text)), ..) => text.clone(),
            (Some(value), ..) => self.description.clone().unwrap_or_else(|| value.to_string()),
            (_, _, "null") => "null".into(),
            (_, Some(preview), "array") => format!("[{}]", preview.list(Property::shown)),
            (_, Some(preview), "") => {
                format!("{{{}}}", preview.list(|it| format!("{}: {}", it.name, it.shown())))
            }
            _ => self.description.clone().unwrap_or_else(|| self.r#type.clone()),
        }
    }
}

impl Preview {
    fn list(&self, show: impl Fn(&Property) -> String) -> String {
        self.properties
            .iter()
            .map(show)
            .chain(self.overflow.then(|| "…".into()))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Property {
    fn shown(&self) -> String {
        if self.r#type == "string" {
            Value::from(self.value.as_str()).to_string()
        } else {
            self.value.clone()
        }
    }
}

impl Exception {
    /// What was thrown, with its stack if it has one.
    pub fn thrown(&self) -> String {
        self.exception.as_ref().map_or_else(|| self.text.clone(), RemoteObject::text)
    }

    /// Whether an async function threw it, or a promise was rejected with it.
    pub fn is_rejection(&self) -> bool {
        self.text.starts_with("Uncaught (in promise)")
    }
}

/// Joins a console call's arguments, filling in `%s` and the like.
fn format(args: &[RemoteObject]) -> String {
    let mut rest = args.iter();
    let Some(first) = rest.next() else { return String::new() };
    let (template, mut text) = (first.text(), String::new());
    let mut chars = template.chars().peekable();
    while let Some(char) = chars.next() {
        let fills = char == '%' && first.r#type == "string" && rest.len() > 0;
        match chars.next_if(|&code| fills && "sdifoOc%".contains(code)) {
            None | Some('%') => text.push(char),
            Some(code) => text.extend(rest.next().filter(|_| code != 'c').map(RemoteObject::text)),
        }
    }
    rest.fold(text, |text, arg| text + " " + &arg.text())
}

impl Logged {
    fn into_message(mut self) -> ConsoleMessage {
        if let Some(entry) = self.entry {
            return entry.into_message();
        }
        if let Some(thrown) = self.exception_details.take() {
            self.text = if thrown.exception.is_some() {
                format!("{} {}", thrown.text, thrown.thrown())
            } else {
                thrown.text
            };
            (self.level, self.source) = ("error".into(), "exception".into());
            (self.url, self.line_number) = (thrown.url, Some(thrown.line_number));
        } else if self.source.is_empty() {
            (self.text, self.level, self.source) =
                (format(&self.args), self.r#type, "console".into());
            if let Some(caller) = self.stack_trace.call_frames.into_iter().next() {
                (self.url, self.line_number) = (caller.url, caller.line_number);
            }
        }
        let level = match self.level.as_str() {
            "error" | "assert" => "error",
            "warning" => "warning",
            "debug" | "verbose" => "debug",
            _ => "info",
        };
        let since_1970 = Duration::try_from_secs_f64(self.timestamp / 1e3).unwrap_or_default();
        ConsoleMessage {
            level: level.into(),
            text: redact::urls_in(&self.text),
            source: self.source,
            url: redact::url(&clip(&self.url, 2000)),
            line: self.line_number.map_or(0, |line| line.saturating_add(1)),
            time: Some((SystemTime::UNIX_EPOCH + since_1970).into()),
        }
    }
}

pub(super) fn on_event(events: &Events, tab: &Tab, event: &CdpEvent) {
    if !matches!(
        event.method,
        "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" | "Log.entryAdded"
    ) {
        return;
    }
    let Ok(logged) = browser::parse::<Logged>(event.params) else { return };
    let thrown_in = logged.exception_details.as_ref().and_then(|it| it.execution_context_id);
    let from = tab.source_in(event.session, logged.execution_context_id.or(thrown_in));
    let mut line = logged.into_message();
    let from = from.and(&line.url);
    if !event.replayed {
        let ConsoleMessage { level, text, source, url, line, .. } = &line;
        let params =
            json!({ "level": level, "text": text, "source": source, "url": url, "line": line });
        let entry = Entry::of(tab, Content::event("", "console.message", params.to_string()));
        events.log.append(Entry { source: from.clone(), ..entry });
    }
    line.text = clip(&line.text, MAX_LINE_BYTES);

    let buffer = buffer(tab);
    let mut buffer = buffer.lock();
    // Each attach replays what Chrome has kept, some of which we have from the last one.
    if event.replayed
        && buffer
            .lines
            .iter()
            .any(|(_, known, _)| known.time == line.time && known.text == line.text)
    {
        return;
    }
    buffer.errors += u32::from(line.level == "error");
    if buffer.lines.len() == LINES_KEPT {
        buffer.lines.pop_front();
        buffer.dropped += 1;
    }
    buffer.lines.push_back((events.log.head(), line, from));
}
