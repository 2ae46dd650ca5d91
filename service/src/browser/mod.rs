//! Connected browsers, their tabs, and the one debugger session per tab that all callers share.

mod attach;
mod connection;
mod contexts;
mod controls;
mod debugger;
mod fetch;
mod frames;
mod ids;
mod insist;
mod leases;
mod link;
mod pieces;
mod profile;
mod registry;
mod release;
mod setting;
mod source;
mod state;
mod tab;
mod tracking;
mod wire;

use std::sync::Arc;

pub use debugger::{BINDING, CdpSession, Context, Dialog, FrameId, Progress, WORLD, World};
pub use ids::TabId;
pub use leases::Lease;
pub use link::Reply;
pub use pieces::Pieces;
pub use profile::Browser;
pub use registry::Browsers;
use serde_json::value::RawValue;
pub use setting::{BASE_DOMAINS, Setting};
pub use state::{Happening, Mark, TabState};
pub use tab::Tab;
pub use wire::{ChromeTab, Order, Raw, is_detach, is_interruption, is_refusal, may_pass, parse};

/// A CDP event from an attached tab.
pub struct CdpEvent<'a> {
    pub session: &'a str,
    pub method: &'a str,
    pub params: &'a RawValue,
    /// Chrome is repeating the past, because the event's domain is being enabled.
    pub replayed: bool,
}

/// Why the debugger left a tab.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detachment {
    /// Nobody needed it, or a caller said `detach`.
    Released,
    /// The person pressed Cancel on the banner.
    CanceledByUser,
    /// The tab closed, was discarded, or shows something that extensions may not debug.
    TargetClosed,
    LinkDown,
    /// The person paused tabwire.
    Paused,
}

/// What happens to a tab.
pub enum TabNotice<'a> {
    Opened,
    /// A page opened it, pushing `displaced` from the front if that is given.
    Popup {
        opener: &'a Arc<Tab>,
        displaced: Option<Arc<Tab>>,
    },
    /// It joined or left a session.
    OwnerChanged,
    Navigated,
    Crashed,
    Closed,
    Detached(Detachment),
    /// The [`Setting`] with this key, which was off, has taken effect.
    Applied(&'a str),
    Cdp(CdpEvent<'a>),
}

/// The layers above learn of things through this, in the order in which they happened.
pub trait Observer: Send + Sync {
    fn on_tab(&self, _tab: &Arc<Tab>, _notice: &TabNotice) {}

    /// A browser's link came up or went down.
    fn on_link(&self, _browser: &Arc<Browser>, _up: bool) {}

    /// The person paused a browser. When they resume, its link comes up afresh.
    fn on_pause(&self, _browser: &Arc<Browser>) {}

    /// The extension's popup is open, and asks what to show.
    fn on_look(&self, _browser: &Arc<Browser>) {}
}
