//! A tab that is being driven: its frames, its page script, and input to it.

mod act;
pub mod bundle;
mod change;
mod confirm;
mod frames;
mod gate;
mod keyboard;
pub mod keys;
mod loading;
mod mouse;
mod rules;
mod script;
mod selector;
mod worlds;

use std::{sync::Arc, time::Duration};

pub use act::Acted;
pub use change::Change;
pub use confirm::Seen;
pub use loading::{NO_BODY, load_failure};
pub use mouse::{Aim, Press, Spot};
pub use script::{Ask, Attempt, Element, Located, is_document_gone};
pub use selector::Selector;
use serde::{Serialize, de::DeserializeOwned};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    browser::{
        Detachment, FrameId, Lease, Raw, Reply, Setting, Tab, is_detach, is_interruption,
        is_refusal, parse,
    },
    error::Result,
    policy::Caller,
};

/// An animated page costs a third of a core while it is kept painting.
const PAINT_LINGER: Duration = Duration::from_secs(3);

const PAINT_SUSPECT_AFTER: Duration = Duration::from_millis(250);

/// Chrome fails the commands in flight just before it says why. Of a detach it always does, so that
/// wait can outlast a stall of the browser. Of a frame's crash it says nothing to the tab.
const DETACH_NOTICE: Duration = Duration::from_secs(5);
const CRASH_NOTICE: Duration = Duration::from_millis(500);

/// How long after a detach a command's reply may still come.
const LAST_REPLY: Duration = Duration::from_millis(500);

pub struct Page {
    pub tab: Arc<Tab>,
    /// Whose site rules hold for its frames, if anyone's do.
    ruled: Option<Arc<Caller>>,
    _lease: Lease,
    _painter: Option<AbortOnDropHandle<()>>,
}

impl Page {
    /// Attaches to the tab, and makes it behave as if it were in front.
    pub async fn open(tab: Arc<Tab>, focus_linger: Duration) -> Result<Page> {
        // The page sees focus come and go, and would close its menus between two calls.
        let focus = Setting::focus().lingering(focus_linger);
        let lease = tab.lease().with(focus);
        // A tab in front paints by itself, and faster without a screencast. If a call there is
        // slow, its window may be minimised or covered.
        let (painted, painting) = (Arc::clone(&tab), Setting::screencast().lingering(PAINT_LINGER));
        let in_front = tab.state().info.active;
        let (lease, painter) = if in_front {
            let painter = tokio::spawn(async move {
                sleep(PAINT_SUSPECT_AFTER).await;
                let _lease = painted.passive_lease().with(painting);
                std::future::pending().await
            });
            (lease, Some(AbortOnDropHandle::new(painter)))
        } else {
            (lease.with(painting), None)
        };
        tab.attach().await?;
        tab.make_drawable().await?;
        Ok(Page { tab, ruled: None, _lease: lease, _painter: painter })
    }

    /// Waits for something that needs the page to be running: a dialog or a crash ends the wait.
    pub async fn unless_blocked<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = tokio::select! {
            biased;
            outcome = work => outcome,
            error = self.tab.until(|state| state.blockage()) => Err(error),
        };
        self.explained(outcome).await
    }

    /// Replaces Chrome's word that the debugger is gone with the reason why.
    async fn explained<T>(&self, outcome: Result<T>) -> Result<T> {
        match outcome {
            Err(error) if is_refusal(&error) => {
                self.tab.thrown_off();
                Err(self.tab.state().loss().unwrap_or(error))
            }
            Err(error) if is_interruption(&error) => {
                let limit = if is_detach(&error) { DETACH_NOTICE } else { CRASH_NOTICE };
                Err(timeout(limit, self.tab.until(|state| state.blockage())).await.unwrap_or(error))
            }
            outcome => outcome,
        }
    }

    /// Sends a command. If Chrome turns it away because the tab can no longer be debugged, this
    /// attaches afresh, which clears what it can or else names the cause, and sends it again.
    pub async fn deliver(
        &self,
        session: &str,
        method: &str,
        params: &(impl Serialize + Sync + ?Sized),
    ) -> Result<Raw> {
        let attempt = || async {
            let detached = async {
                let loss = self.tab.until(|state| state.loss()).await;
                // Chrome's reply says more, but after a discard there is none.
                sleep(LAST_REPLY).await;
                Err(loss)
            };
            tokio::select! {
                reply = self.tab.send(session, method, params).raw() => reply,
                lost = detached => lost,
            }
        };
        let mut outcome = attempt().await;
        if outcome.as_ref().is_err_and(is_refusal) {
            self.tab.thrown_off();
            self.reattach().await?;
            outcome = attempt().await;
        }
        self.explained(outcome).await
    }

    /// Fails if the page cannot answer, so that nothing is left queued behind a dialog.
    pub fn check(&self) -> Result<()> {
        self.tab.state().blockage().map_or(Ok(()), Err)
    }

    /// Sends a CDP command that the page's process answers.
    pub async fn cdp<T: DeserializeOwned>(
        &self,
        session: &str,
        method: &str,
        params: &(impl Serialize + Sync),
    ) -> Result<T> {
        if self.was_thrown_off() {
            self.reattach().await?;
        }
        self.check()?;
        let reply = tokio::select! {
            biased;
            reply = self.deliver(session, method, params) => reply,
            // If the debugger is gone, Chrome's reply says whether the command ran.
            error = self.tab.until(|state| state.blockage().filter(|_| state.debugger.is_some() || state.closed)) => Err(error),
        };
        parse(&reply?)
    }

    async fn reply<T: DeserializeOwned>(&self, reply: Reply) -> Result<T> {
        self.unless_blocked(reply.parsed()).await
    }

    pub async fn main_frame(&self) -> Result<FrameId> {
        self.unless_blocked(
            self.tab.until(|state| state.debugger.as_ref()?.main_frame.clone().map(Ok)),
        )
        .await
    }

    /// Whether Chrome took the debugger away from a tab that is still there, as it does when
    /// another extension adds a frame. Attaching again may then work.
    pub fn was_thrown_off(&self) -> bool {
        let state = self.tab.state();
        state.detachment == Some(Detachment::TargetClosed) && !state.closed
    }
}
