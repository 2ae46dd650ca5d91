//! Follows a tab's frames, dialogs and loads through its `Page` events.

use super::{
    CdpSession, FrameId, Happening, Progress, Raw, Tab, TabNotice, TabState, debugger::Debugger,
    parse, setting::SCREENCAST,
};
use crate::error::Result;
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use std::sync::Arc;

/// The schemes that load in a frame.
const SCHEMES: [&str; 6] = ["http:", "https:", "about:", "blob:", "data:", "file:"];

/// The fields that the `Page` events below have between them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageEvent {
    frame_id: FrameId,
    parent_frame_id: FrameId,
    frame: FrameInfo,
    loader_id: String,
    name: String,
    url: String,
    reason: String,
    disposition: String,
    r#type: String,
    suggested_filename: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrameInfo {
    id: FrameId,
    parent_id: Option<FrameId>,
    loader_id: String,
    url: String,
    url_fragment: String,
    unreachable_url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameTree {
    frame: FrameInfo,
    #[serde(default)]
    child_frames: Vec<FrameTree>,
}

impl Tab {
    pub(super) fn on_page_event(
        self: &Arc<Self>,
        session: &CdpSession,
        event: &str,
        params: &RawValue,
    ) -> Result<bool> {
        match event {
            "screencastFrame" if !self.state().leases.is_customised(SCREENCAST) => {
                #[derive(Deserialize, serde::Serialize)]
                #[serde(rename_all = "camelCase")]
                struct Ack {
                    session_id: i64,
                }
                self.tell(session, "Page.screencastFrameAck", &parse::<Ack>(params)?);
                return Ok(false);
            }
            "screencastVisibilityChanged" => {
                return Ok(self.state().leases.is_customised(SCREENCAST));
            }
            "javascriptDialogOpening" | "javascriptDialogClosed" => {
                let dialog =
                    (event == "javascriptDialogOpening").then(|| parse(params)).transpose()?;
                self.track(|debugger| {
                    debugger.dialog = dialog;
                    None
                });
            }
            "fileChooserOpened" => {
                self.track(|_| {
                    Some(Happening::FileChooser {
                        session: Arc::clone(session),
                        params: params.to_owned(),
                    })
                });
            }
            _ => {
                let details: PageEvent = parse(params)?;
                if event == "frameNavigated" {
                    let blank = details.frame.url == "about:blank";
                    self.update(|state: &mut TabState| state.pristine &= blank);
                    // Chrome's own news of a tab tells only of a URL that is different.
                    if self.shows(&details.frame) {
                        self.notify(TabNotice::Navigated);
                    }
                }
                // A page that comes back from the cache does not announce its frames again.
                if details.r#type == "BackForwardCacheRestore" {
                    self.read_frames(session);
                }
                self.track(|debugger| debugger.on_frame_event(session, event, details));
            }
        }
        Ok(true)
    }

    /// Whether this is the main frame, with the URL that it already has.
    fn shows(&self, frame: &FrameInfo) -> bool {
        let state = self.state();
        let main = state.debugger.as_ref().and_then(Debugger::main);
        let url = format!("{}{}", frame.url, frame.url_fragment);
        frame.parent_id.is_none() && main.is_some_and(|main| main.url == url)
    }

    /// Learns the frames that a session had before we listened.
    pub(super) fn read_frames(self: &Arc<Self>, session: &CdpSession) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Frames {
            frame_tree: FrameTree,
        }
        let id = Arc::clone(session);
        let read = move |tab: &Arc<Tab>, reply: Result<Raw>| {
            let Ok(Frames { frame_tree }) = reply.and_then(|raw| parse(&raw)) else { return };
            if id.is_empty() {
                tab.record(|record| record.target = frame_tree.frame.id.to_string());
            }
            tab.track(|debugger| {
                let mut trees = vec![frame_tree];
                while let Some(tree) = trees.pop() {
                    debugger.set_frame(&id, tree.frame);
                    trees.extend(tree.child_frames);
                }
                None
            });
        };
        self.insist_while(session, "Page.getFrameTree", &json!({}), |_| true, read);
    }
}

impl Debugger {
    fn set_frame(&mut self, session: &CdpSession, info: FrameInfo) {
        if session.is_empty() && info.parent_id.is_none() {
            self.main_frame = Some(Arc::clone(&info.id));
        }
        let frame = self.frames.entry(info.id).or_default();
        if frame.loader != info.loader_id {
            (frame.progress, frame.was_idle) = (Progress::Committed, false);
        }
        frame.parent = info.parent_id.or(frame.parent.take());
        frame.session = Arc::clone(session);
        frame.url = info.url + &info.url_fragment;
        frame.unreachable = info.unreachable_url;
        frame.loader = info.loader_id;
    }

    fn on_frame_event(
        &mut self,
        session: &CdpSession,
        event: &str,
        details: PageEvent,
    ) -> Option<Happening> {
        let id = details.frame_id;
        match event {
            "frameAttached" => {
                let frame = self.frames.entry(id).or_default();
                (frame.parent, frame.session) =
                    (Some(details.parent_frame_id), Arc::clone(session));
            }
            // A swap moves the frame to another process, whose session reports it from then on.
            "frameDetached" if details.reason != "swap" => self.remove_frame(&id),
            "frameNavigated" => {
                let frame = Arc::clone(&details.frame.id);
                let restored = details.r#type == "BackForwardCacheRestore";
                if !restored {
                    self.remove_children(&frame);
                }
                self.set_frame(session, details.frame);
                if restored {
                    self.frames.get_mut(&frame)?.progress = Progress::Idle;
                }
                return Some(Happening::Navigated { frame, same_document: false });
            }
            "navigatedWithinDocument" => {
                self.frames.get_mut(&id)?.url = details.url;
                return Some(Happening::Navigated { frame: id, same_document: true });
            }
            "lifecycleEvent" => {
                let frame =
                    self.frames.get_mut(&id).filter(|frame| frame.loader == details.loader_id)?;
                match details.name.as_str() {
                    "DOMContentLoaded" => frame.reach(Progress::Parsed),
                    "load" => frame.reach(Progress::Loaded),
                    "networkIdle" => frame.reach(Progress::Idle),
                    _ => {}
                }
            }
            "frameRequestedNavigation" if !SCHEMES.iter().any(|it| details.url.starts_with(it)) => {
                return Some(Happening::HandedOff(id));
            }
            "frameRequestedNavigation" if details.disposition == "currentTab" => {
                let direct =
                    details.reason == "anchorClick" || details.reason.starts_with("formSubmission");
                return Some(Happening::NavigationRequested { frame: id, direct });
            }
            "frameRequestedNavigation" if details.disposition.starts_with("new") => {
                return Some(Happening::PopupRequested);
            }
            "windowOpen" => return Some(Happening::PopupRequested),
            "frameStartedLoading" | "frameStartedNavigating" => {
                return Some(Happening::LoadStarted(id));
            }
            "frameStoppedLoading" => {
                // A page that calls `window.stop()` never fires `load`.
                self.frames.get_mut(&id)?.reach(Progress::Loaded);
                return Some(Happening::LoadStopped(id));
            }
            "downloadWillBegin" => {
                return Some(Happening::DownloadBegan { name: details.suggested_filename });
            }
            _ => {}
        }
        None
    }
}
