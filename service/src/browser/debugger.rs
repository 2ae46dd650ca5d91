//! What is known of an attached tab: its sessions, frames, contexts and dialog.

use std::{collections::HashMap, sync::Arc};

use serde::Deserialize;
use serde_json::Value;

use super::Raw;

/// The name of the world that the page script runs in, which Chrome takes from the manifest.
pub const WORLD: &str = "tabwire";

/// The function through which the page script reports input.
pub const BINDING: &str = "tabwireReport";

/// A child session's id, or empty for the tab's own.
pub type CdpSession = Arc<str>;

pub type FrameId = Arc<str>;

#[derive(Default)]
pub struct Debugger {
    pub sessions: HashMap<CdpSession, Session>,
    pub frames: HashMap<FrameId, Frame>,
    /// Known once the page has answered.
    pub main_frame: Option<FrameId>,
    /// Oldest first.
    pub contexts: Vec<Context>,
    pub dialog: Option<Dialog>,
    /// Why the debugger had left, if it did while it was needed.
    pub interruption: Option<super::Detachment>,
}

#[derive(Default)]
pub struct Session {
    /// For a child: its parent, and the `Target.attachedToTarget` that announced it.
    pub origin: Option<(CdpSession, Raw)>,
    pub is_worker: bool,
    /// It has only just started, so what Chrome replays of it is news to everyone.
    pub is_new: bool,
    /// Chrome has announced the children that it had before the attach.
    pub(super) knows_children: bool,
    /// The settings that were sent to it, by key.
    pub(super) applied: HashMap<String, Applied>,
}

impl Session {
    pub(super) fn has_answered(&self, key: &str) -> bool {
        self.applied.get(key).is_some_and(|applied| applied.outcome.is_some())
    }
}

pub(super) struct Applied {
    pub params: Value,
    /// Chrome's reply, once it has come.
    pub outcome: Option<crate::error::Result<Raw>>,
}

/// How far a frame's document has loaded.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum Progress {
    #[default]
    Committed,
    Parsed,
    Loaded,
    Idle,
}

#[derive(Clone, Default)]
pub struct Frame {
    pub parent: Option<FrameId>,
    /// The session of the process that it lives in.
    pub session: CdpSession,
    pub url: String,
    /// The address that failed to load, if it shows an error page.
    pub unreachable: Option<String>,
    pub loader: String,
    pub progress: Progress,
    pub(super) was_idle: bool,
}

impl Frame {
    /// Chrome calls the network idle even before `load`, while only a child frame is still loading.
    pub(super) fn reach(&mut self, step: Progress) {
        self.was_idle |= step == Progress::Idle;
        if step != Progress::Idle {
            self.progress = self.progress.max(step);
        }
        if self.was_idle && self.progress == Progress::Loaded {
            self.progress = Progress::Idle;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum World {
    /// The page's own.
    Main,
    /// Our content-script world, which can open closed shadow roots.
    ContentScript,
    /// Ours too, where an extension cannot have a content script.
    Isolated,
    Other,
}

impl World {
    /// Whether the page script can run in it.
    pub fn is_ours(self) -> bool {
        matches!(self, World::ContentScript | World::Isolated)
    }
}

#[derive(Clone)]
pub struct Context {
    pub session: CdpSession,
    pub frame: FrameId,
    pub world: World,
    pub id: i64,
    /// Unlike `id`, this never comes to mean another document.
    pub unique_id: Arc<str>,
    /// Its `Runtime.executionContextCreated`, for those who enable the domain later.
    pub announcement: Arc<Raw>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    #[serde(default)]
    pub default_prompt: String,
}

impl From<&Dialog> for tabwire_proto::v1::OpenDialog {
    fn from(dialog: &Dialog) -> Self {
        let clip = |text: &str| crate::error::clip(text, 10_000);
        Self {
            r#type: dialog.kind.clone(),
            message: clip(&dialog.message),
            default_text: clip(&dialog.default_prompt),
        }
    }
}

impl Debugger {
    /// The newest context of a world in a frame.
    pub fn context(&self, frame: &str, world: World) -> Option<&Context> {
        let session = &self.frames.get(frame)?.session;
        let fits = |context: &&Context| {
            context.world == world && *context.frame == *frame && context.session == *session
        };
        self.contexts.iter().rfind(fits)
    }

    /// Whether Chrome has finished listing the contexts that the frame had before the attach.
    pub fn knows_contexts(&self, frame: &str) -> bool {
        let session = self.frames.get(frame).and_then(|frame| self.sessions.get(&frame.session));
        session.is_some_and(|it| it.has_answered("Runtime"))
    }

    /// Whether Chrome has told enough since the attach to use the frame, or to know that it is gone.
    pub fn knows_of(&self, frame: &str) -> bool {
        self.knows_contexts(frame) || self.knows_all_frames()
    }

    /// Not so just after an attach, until the process of each cross-site frame has answered.
    pub fn knows_all_frames(&self) -> bool {
        self.sessions.values().all(|it| it.is_worker || it.knows_children)
    }

    /// The parameters that a setting has in the tab's own session, if it is on.
    pub fn setting(&self, key: &str) -> Option<&Value> {
        Some(&self.sessions.get("")?.applied.get(key)?.params)
    }

    pub fn main(&self) -> Option<&Frame> {
        self.frames.get(self.main_frame.as_ref()?)
    }

    pub(super) fn remove_frame(&mut self, id: &str) {
        self.remove_children(id);
        self.frames.remove(id);
    }

    pub(super) fn remove_children(&mut self, id: &str) {
        let is_child = |frame: &Frame| frame.parent.as_deref() == Some(id);
        let children: Vec<_> = self.frames.extract_if(|_, frame| is_child(frame)).collect();
        children.iter().for_each(|(child, _)| self.remove_children(child));
    }

    pub(super) fn remove_session(&mut self, id: &str) {
        self.sessions.remove(id);
        self.contexts.retain(|context| *context.session != *id);
        let is_child =
            |session: &Session| session.origin.as_ref().is_some_and(|(parent, _)| **parent == *id);
        let children: Vec<_> = self.sessions.extract_if(|_, session| is_child(session)).collect();
        children.iter().for_each(|(child, _)| self.remove_session(child));
    }
}
