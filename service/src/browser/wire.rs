//! The messages between the service and the extension.

use std::collections::HashMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::controls::{self, Controls};
use crate::error::{Error, Reason, Result};

/// Goes up when the service and the extension can no longer understand each other.
pub const PROTOCOL: u32 = 3;

/// Chrome's id for a tab, which changes on a discard and repeats after a crash.
pub type ChromeTabId = i64;

/// JSON that passes through unparsed.
pub type Raw = Box<RawValue>;

/// Reads what Chrome sent.
pub fn parse<T: DeserializeOwned>(raw: &RawValue) -> Result<T> {
    serde_json::from_str(raw.get())
        .map_err(|error| Error::internal(format!("unexpected message from Chrome: {error}")))
}

/// The native host's first message.
#[derive(Deserialize)]
pub struct HostGreeting {
    pub pid: i32,
    pub name: String,
}

/// The extension's first message. Every field has a default, so that any version can be named.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hello {
    pub protocol: u32,
    pub version: String,
    /// Lasts as long as the profile.
    pub profile: String,
    /// Lasts until the browser or the extension restarts.
    pub run: String,
    pub product: Product,
    /// Old and new ids of tabs that were replaced.
    pub replaced: Vec<(ChromeTabId, ChromeTabId)>,
    /// Each tab's CDP target id, which outlasts a restart of the extension.
    pub targets: HashMap<ChromeTabId, String>,
    pub focused_window: Option<i64>,
    pub controls: Controls,
    pub tabs: Vec<ChromeTab>,
}

#[derive(Default, Deserialize)]
pub struct Product {
    pub brand: String,
    pub version: String,
}

/// A tab as `chrome.tabs` describes it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ChromeTab {
    pub id: ChromeTabId,
    pub window_id: i64,
    pub group_id: i64,
    pub url: String,
    pub pending_url: String,
    pub title: String,
    pub active: bool,
    pub status: String,
    pub width: u32,
}

impl ChromeTab {
    /// What the tab shows or, before its first page, is about to show.
    pub fn address(&self) -> &str {
        if self.url.is_empty() { &self.pending_url } else { &self.url }
    }
}

/// Where a CDP command goes.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Target<'a> {
    pub tab_id: ChromeTabId,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub session_id: &'a str,
}

/// How a call relates to its neighbours in a batch.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Alone,
    /// Its reply may wait for a later one.
    More,
    /// It starts only once the call before it is answered.
    After,
    /// It starts only if the ungated call before it gives `go`, whose fields join its parameters.
    /// Otherwise it is skipped, as are those that were to start after it.
    Gated,
}

/// A reply, a CDP event, or news of the browser.
#[derive(Deserialize)]
pub struct Incoming {
    #[serde(rename = "i")]
    pub id: Option<u64>,
    #[serde(rename = "r")]
    pub result: Option<Raw>,
    #[serde(rename = "e")]
    pub error: Option<String>,
    #[serde(rename = "t")]
    pub tab: Option<ChromeTabId>,
    #[serde(rename = "s", default)]
    pub session: String,
    #[serde(rename = "m", default)]
    pub method: String,
    #[serde(rename = "p")]
    pub params: Option<Raw>,
}

/// The error for what Chrome or the extension said of a call.
pub fn refusal(text: String) -> Error {
    #[derive(Deserialize)]
    struct Cdp {
        code: i32,
        message: String,
        data: Option<String>,
    }
    const METHOD_NOT_FOUND: i32 = -32601;
    const INVALID_PARAMS: i32 = -32602;

    match serde_json::from_str(&text) {
        Ok(Cdp { code: METHOD_NOT_FOUND, message, .. }) => Error::new(
            Reason::UnknownMethod,
            format!("{message}: Chrome has no such method, or hides it from extensions"),
        ),
        Ok(Cdp { code, message, data }) => Error::new(
            if code == INVALID_PARAMS { Reason::InvalidRequest } else { Reason::CdpError },
            data.map_or(message.clone(), |data| format!("{message}: {data}")),
        ),
        _ if text == "paused" => controls::paused(),
        _ if text == "too large" => {
            Error::new(Reason::TooLarge, "the reply is past the limit of 64 MiB")
        }
        _ if text.starts_with("No tab with") => {
            Error::new(Reason::TabNotFound, "the tab was closed")
        }
        _ => Error::new(Reason::CdpError, text),
    }
}

/// Whether the extension left a gated call unmade.
pub fn is_skip(error: &Error) -> bool {
    error.reason == Reason::CdpError && error.message == "skipped"
}

/// Whether Chrome turned a command away without running it.
pub fn is_refusal(error: &Error) -> bool {
    let signs = [
        "Debugger is not attached",
        "Cannot access a",
        "Cannot access contents",
        "Cannot attach to",
    ];
    error.reason == Reason::CdpError && signs.iter().any(|sign| error.message.starts_with(sign))
}

/// Whether a command was cut short by a detach.
pub fn is_detach(error: &Error) -> bool {
    error.reason == Reason::CdpError && error.message.contains("Detached while")
}

/// Whether a command was cut short by a detach or a crash.
pub fn is_interruption(error: &Error) -> bool {
    is_detach(error) || error.reason == Reason::CdpError && error.message.contains("Target crashed")
}

/// Whether a command failed with the debugger and the page still there, so that it may work now.
pub fn may_pass(error: &Error) -> bool {
    error.reason == Reason::CdpError && !is_refusal(error) && !is_interruption(error)
}
