//! What is known of a tab, and what has lately happened in it.

use super::{
    ChromeTab, Detachment, Dialog, FrameId, Raw, TabId, controls, debugger::Debugger,
    leases::Leases, link,
};
use crate::error::{Error, Reason, clip};
use std::{collections::VecDeque, sync::Arc};

const HAPPENINGS_KEPT: usize = 512;

/// Something that an action may be waiting for, or may have set off.
#[derive(Debug)]
pub enum Happening {
    /// The page script's word on input that it saw.
    Report(String),
    /// The page asked for a navigation; `direct` if by a link or a form.
    NavigationRequested {
        frame: FrameId,
        direct: bool,
    },
    /// The page asked for an address that another program opens, such as `mailto:`.
    HandedOff(FrameId),
    /// A call told the tab to load a page, or to close.
    SentAway,
    LoadStarted(FrameId),
    /// The frame has a new document, or a new URL within the old one.
    Navigated {
        frame: FrameId,
        same_document: bool,
    },
    LoadStopped(FrameId),
    /// A navigation of the main frame ended with this network error.
    LoadFailed(String),
    PopupRequested,
    Popup(TabId),
    DownloadBegan {
        name: String,
    },
    /// The parameters of `Page.fileChooserOpened`, and the session that sent it.
    FileChooser {
        session: super::CdpSession,
        params: Raw,
    },
    /// The data of a native drag that was intercepted.
    Drag(Raw),
}

impl Happening {
    /// The frame whose navigation this is a step of.
    pub fn frame(&self) -> Option<&FrameId> {
        match self {
            Happening::NavigationRequested { frame, .. }
            | Happening::HandedOff(frame)
            | Happening::LoadStarted(frame)
            | Happening::Navigated { frame, .. }
            | Happening::LoadStopped(frame) => Some(frame),
            _ => None,
        }
    }
}

/// A place among a tab's happenings.
#[derive(Clone, Copy, Debug)]
pub struct Mark(u64);

#[derive(Default)]
pub struct TabState {
    pub info: ChromeTab,
    /// The session that it belongs to, and whether it is only borrowed.
    pub owner: Option<(Arc<str>, bool)>,
    pub closed: bool,
    pub crashed: bool,
    /// The person pressed Cancel on the banner.
    pub canceled: bool,
    /// We opened it, and it has shown nothing yet.
    pub pristine: bool,
    /// The id of the last extension whose frame had to be removed from it.
    pub intruder: Option<String>,
    /// It has not been in front since it was discarded or restored.
    pub(super) never_shown: bool,
    /// It had its id before the service started.
    pub known_before: bool,
    pub debugger: Option<Debugger>,
    /// Why the debugger last left.
    pub detachment: Option<Detachment>,
    /// It left while it was needed, so somebody is missing events.
    pub(super) interrupted: bool,
    pub(super) leases: Leases,
    pub(super) keeper_runs: bool,
    /// An attached tab opened it, and it has not been attached itself yet.
    pub(super) is_new_popup: bool,
    /// For a popup, its opener's address, whose page can write to it while it is blank.
    pub(super) opened_from: String,
    pub(super) happenings: VecDeque<Happening>,
    pub(super) happened: u64,
}

impl TabState {
    pub(super) fn record(&mut self, happening: Happening) {
        if self.happenings.len() == HAPPENINGS_KEPT {
            self.happenings.pop_front();
        }
        self.happenings.push_back(happening);
        self.happened += 1;
    }

    pub fn mark(&self) -> Mark {
        Mark(self.happened)
    }

    pub fn since(&self, mark: Mark) -> impl DoubleEndedIterator<Item = &Happening> {
        self.happenings
            .range(self.happenings.len().saturating_sub((self.happened - mark.0) as usize)..)
    }

    /// Whether a crash or a call has ended the document since `mark`, or was then about to.
    pub fn was_ended_from_outside(&self, mark: Mark) -> bool {
        let mut earlier = self.happenings.iter().rev().skip(self.since(mark).count());
        let was_leaving = earlier.find_map(|happening| match happening {
            Happening::SentAway => Some(true),
            Happening::Navigated { .. } | Happening::LoadStopped(_) => Some(false),
            _ => None,
        });
        self.crashed
            || was_leaving == Some(true)
            || self.since(mark).any(|it| matches!(it, Happening::SentAway))
    }

    pub fn has_download_since(&self, mark: Mark) -> bool {
        self.since(mark).any(|it| matches!(it, Happening::DownloadBegan { .. }))
    }

    /// The tabs that the page has opened since `mark`, oldest first.
    pub fn popups_since(&self, mark: Mark) -> impl Iterator<Item = TabId> {
        self.since(mark)
            .filter_map(|it| if let Happening::Popup(id) = it { Some(*id) } else { None })
    }

    pub fn dialog(&self) -> Option<&Dialog> {
        self.debugger.as_ref()?.dialog.as_ref()
    }

    /// Whether a call, a subscriber or an alteration keeps it attached.
    pub fn is_held(&self) -> bool {
        self.leases.holds > 0
    }

    /// Why commands cannot reach the tab at all.
    pub fn loss(&self) -> Option<Error> {
        if self.closed {
            Some(Error::new(Reason::TabNotFound, "the tab was closed"))
        } else if self.canceled {
            let fix = "use `attach` only if they agree";
            Some(Error::new(
                Reason::CanceledByUser,
                format!("the person pressed Cancel on the debugging banner; {fix}"),
            ))
        } else if self.debugger.is_some() {
            None
        } else if self.detachment == Some(Detachment::LinkDown) {
            Some(link::lost())
        } else if self.detachment == Some(Detachment::Paused) {
            Some(controls::paused())
        } else {
            Some(Error::new(Reason::OutcomeUnknown, "the debugger was detached from the tab"))
        }
    }

    /// Whose frame takes the debugger away, as far as that is known.
    pub fn culprit(&self) -> String {
        self.intruder
            .as_ref()
            .map_or("another extension".into(), |id| format!("the extension {id}"))
    }

    /// Why the page cannot answer.
    pub fn blockage(&self) -> Option<Error> {
        self.loss().or_else(|| match self.dialog() {
            Some(Dialog { kind, message, .. }) => Some(Error::new(
                Reason::DialogOpen,
                format!(
                    "a dialog is open ({kind}: {:?}); answer it with `dialog`",
                    clip(message, 300)
                ),
            )),
            None => self
                .crashed
                .then(|| Error::new(Reason::TabCrashed, "the tab crashed; reload it or navigate")),
        })
    }
}
