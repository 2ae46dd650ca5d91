//! Waits for navigations: those that we start, and those that input sets off.

use std::{collections::HashMap, time::Duration};

use serde::Deserialize;
use serde_json::json;
use tabwire_proto::v1::{LoadState, PageInfo};
use tokio::time::timeout;

use super::{Ask, Page, Selector};
use crate::{
    browser::{FrameId, Happening, Mark, Progress, TabState},
    call::Call,
    error::{Error, Reason, Result, clip},
};

/// A request that Chrome has not acted on by then was blocked.
const START_LIMIT: Duration = Duration::from_secs(1);
const POPUP_LIMIT: Duration = Duration::from_secs(5);

/// For an HTTP error that has no body, Chrome shows a page of its own. That is a page too.
pub const NO_BODY: &str = "net::ERR_HTTP_RESPONSE_CODE_FAILURE";

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Phase {
    Done,
    /// The page's request ended in no page. Chrome can announce a download after saying so.
    Stopped,
    Requested,
    /// The page's request is under way, and has led to no page so far.
    Fetching,
    Loading,
    Committed,
}

impl From<LoadState> for Progress {
    fn from(state: LoadState) -> Progress {
        match state {
            LoadState::Commit => Progress::Committed,
            LoadState::DomContentLoaded => Progress::Parsed,
            LoadState::Load => Progress::Loaded,
            LoadState::NetworkIdle => Progress::Idle,
        }
    }
}

/// How far the slowest navigation since `mark` has come, of the main frame, of `frame`, or of one
/// that a link or a form aims at. A page that is blocked has none to wait for.
fn phase(state: &TabState, mark: Mark, frame: &str, wanted: Progress) -> Phase {
    let Some(debugger) = state.debugger.as_ref().filter(|_| state.blockage().is_none()) else {
        return Phase::Done;
    };
    let matters = |id: &FrameId| **id == *frame || debugger.main_frame.as_ref() == Some(id);
    let mut frames = HashMap::new();
    for happening in state.since(mark) {
        let Some(id) = happening.frame() else { continue };
        let next = match (happening, frames.get(id)) {
            (Happening::NavigationRequested { direct, .. }, _) if *direct || matters(id) => {
                Some(Phase::Requested)
            }
            (Happening::HandedOff(_), _) => Some(Phase::Done),
            (_, None) if !matters(id) => continue,
            (Happening::LoadStarted(_), Some(Phase::Requested)) => Some(Phase::Fetching),
            (Happening::LoadStarted(_), None | Some(Phase::Stopped)) => Some(Phase::Loading),
            (Happening::Navigated { same_document: false, .. }, _) => Some(Phase::Committed),
            (Happening::Navigated { .. }, Some(Phase::Fetching)) => Some(Phase::Loading),
            (Happening::Navigated { .. }, Some(Phase::Requested | Phase::Stopped)) => None,
            (Happening::LoadStopped(_), Some(Phase::Fetching)) => Some(Phase::Stopped),
            (Happening::LoadStopped(_), Some(Phase::Loading)) => None,
            _ => continue,
        };
        match next {
            Some(phase) => frames.insert(id, phase),
            None => frames.remove(id),
        };
    }
    let pending = frames.into_iter().filter_map(|(id, phase)| {
        let progress = debugger.frames.get(id)?.progress;
        (phase != Phase::Committed || progress < wanted).then_some(phase)
    });
    pending.max().unwrap_or(Phase::Done)
}

/// The error for one of Chrome's network error codes.
pub fn load_failure(url: &str, code: &str) -> Error {
    let (reason, why) = match code.trim_start_matches("net::") {
        code if code.starts_with("ERR_CERT") || code.starts_with("ERR_SSL") => {
            (Reason::CertificateError, "has no valid certificate")
        }
        "ERR_INVALID_AUTH_CREDENTIALS" => (
            Reason::AuthenticationRequired,
            "asks for a password; put it in the URL, or use `ask_user`",
        ),
        _ => (Reason::NavigationFailed, "did not load"),
    };
    Error::new(reason, format!("{} {why} ({code})", clip(url, 200)))
}

impl Page {
    /// Waits until what input in `frame` has set off since `mark` is over, and the page can be used.
    pub async fn settle(&self, call: &Call, mark: Mark, frame: &str) -> Result<()> {
        call.blocked_by("the input arrived, but the page that it opened did not load");
        if self.last_phase(mark, frame, Progress::Parsed).await == Phase::Stopped {
            let announced = self.tab.until(|state| {
                let has_stopped = phase(state, mark, frame, Progress::Parsed) == Phase::Stopped;
                (!has_stopped || state.has_download_since(mark)).then_some(())
            });
            let _ = timeout(START_LIMIT.min(call.time_left() / 2), announced).await;
        }
        if self.tab.state().since(mark).any(|it| matches!(it, Happening::PopupRequested)) {
            // The input has arrived whatever becomes of the popup, so this is no error.
            let _ = timeout(POPUP_LIMIT.min(call.time_left() / 2), self.popup_loaded(mark)).await;
        }
        call.blocked_by("");
        self.check_load(mark).map_err(|error| error.during("the input arrived, but"))
    }

    async fn popup_loaded(&self, mark: Mark) {
        let opened = self.tab.until(|state| {
            let popup = state.popups_since(mark).next();
            popup.map(Some).or(state.blockage().map(|_| None))
        });
        let Some(popup) = opened.await.and_then(|id| self.tab.browser.tab(id)) else { return };
        popup
            .until(|state| {
                let main = state.debugger.as_ref().and_then(|debugger| debugger.main());
                let parsed = main.is_some_and(|main| {
                    main.url.starts_with("http") && main.progress >= Progress::Parsed
                });
                let shown =
                    !state.info.url.is_empty() && (parsed || state.info.status == "complete");
                (shown || state.closed || state.dialog().is_some()).then_some(())
            })
            .await
    }

    /// Fails if the last navigation since `mark` ended on one of Chrome's error pages.
    pub fn check_load(&self, mark: Mark) -> Result<()> {
        let state = self.tab.state();
        let failure = state.since(mark).rev().find_map(|happening| match happening {
            // One is a download or a change of mind, and the other an HTTP error with no body.
            Happening::LoadFailed(code) if code != "net::ERR_ABORTED" && code != NO_BODY => {
                Some(code)
            }
            _ => None,
        });
        let shown = state.debugger.as_ref().and_then(|debugger| debugger.main());
        match (failure, shown.map(|main| main.unreachable.as_deref())) {
            (None, _) | (_, Some(None)) => Ok(()),
            (Some(code), url) => Err(load_failure(url.flatten().unwrap_or("the page"), code)),
        }
    }

    /// Waits until every navigation since `mark` has come far enough, or the page is blocked.
    pub async fn loaded(&self, mark: Mark, frame: &str, wanted: Progress) {
        self.last_phase(mark, frame, wanted).await;
    }

    async fn last_phase(&self, mark: Mark, frame: &str, wanted: Progress) -> Phase {
        let now = |state: &TabState| phase(state, mark, frame, wanted);
        loop {
            let at_rest = |state: &TabState| Some(now(state)).filter(|&it| it <= Phase::Requested);
            let phase = self.tab.until(at_rest).await;
            let moved_on = self.tab.until(|state| (now(state) != Phase::Requested).then_some(()));
            if phase != Phase::Requested || timeout(START_LIMIT, moved_on).await.is_err() {
                return phase;
            }
        }
    }

    /// The page that the tab shows.
    pub async fn info(&self, call: &Call) -> Result<PageInfo> {
        #[derive(Deserialize)]
        struct Info {
            url: String,
            title: String,
            status: i32,
        }
        let ask = Ask::new("pageInfo", json!({}));
        let Info { url, title, status } =
            self.locate(call, &Selector::default(), &ask).await?.value;
        let state = self.tab.state();
        let unreachable =
            state.debugger.as_ref().and_then(|debugger| debugger.main()?.unreachable.clone());
        Ok(PageInfo { url: unreachable.unwrap_or(url), title, status })
    }
}
