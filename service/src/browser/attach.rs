//! Attaching the debugger to a tab, and setting up its sessions.

use std::{sync::Arc, time::Duration};

use futures::FutureExt;
use serde::Serialize;
use serde_json::json;
use tabwire_native_host::EXTENSION_ID;
use tokio::time::{sleep, timeout};

use super::{
    BINDING, CdpSession, Order, Raw, Tab, WORLD,
    debugger::{Applied, Debugger, Session},
    setting::BASE_DOMAINS,
    wire::{Target, is_refusal},
};
use crate::error::{Error, Reason, Result, clip};

pub(super) const ATTACH_LIMIT: Duration = Duration::from_secs(20);
const RESUME_LIMIT: Duration = Duration::from_secs(5);

/// The pause before each try to attach. A password manager may put its frame back as soon as it is
/// removed, and Chrome counts a removed frame until its process has let go of it.
const CONNECT_PAUSES_MS: [u64; 6] = [0, 0, 10, 100, 400, 1000];

impl Tab {
    /// Attaches unless the debugger is there already. A lease keeps it there.
    pub async fn attach(self: &Arc<Self>) -> Result<()> {
        if self.state().debugger.is_some() {
            return Ok(());
        }
        // A caller that hangs up must not leave the tab half set up.
        let tab = Arc::clone(self);
        let attach = tokio::spawn(timeout(ATTACH_LIMIT, async move {
            let id = tab.chrome_id();
            match tab.attach_now().await {
                // A discard gave it another id meanwhile.
                Err(_) if tab.chrome_id() != id => tab.attach_now().await,
                outcome => outcome,
            }
        }));
        let late = |_| Error::new(Reason::CannotAttach, "Chrome did not attach to the tab in time");
        attach.await.map_err(Error::internal)?.map_err(late)?
    }

    async fn attach_now(self: &Arc<Self>) -> Result<()> {
        let _turn = self.attaching.lock().await;
        let unloaded = {
            let state = self.state();
            match state.loss() {
                None => return Ok(()),
                Some(error) if state.closed || state.canceled => return Err(error),
                Some(_) => state.info.status == "unloaded",
            }
        };
        // A discarded or restored tab has no page, and commands to it would hang.
        self.update(|state| {
            state.never_shown |=
                (unloaded || state.info.width == 0) && !state.info.active && !state.pristine
        });
        if unloaded {
            self.browser.call("tabs.reload", [self.chrome_id()]).done().await?;
            self.until(|state| (state.info.status != "unloaded" || state.closed).then_some(()))
                .await;
        }
        self.connect_debugger().await?;

        let is_new = self.update(|state| {
            let interruption = state.detachment.take().filter(|_| state.interrupted);
            state.debugger = Some(Debugger { interruption, ..Debugger::default() });
            state.crashed = false;
            state.leases.idle_since = Some(tokio::time::Instant::now());
            std::mem::take(&mut state.is_new_popup)
        });
        self.set_up_session(&"".into(), Session { is_new, ..Session::default() });
        self.start_keeper();
        Ok(())
    }

    /// Chrome cannot draw a tab that has not been in front since it was discarded or restored,
    /// nor give it input. So it is put there, and the person's tab straight back.
    pub async fn make_drawable(&self) -> Result<()> {
        let Some(window) =
            Some(self.state()).filter(|it| it.never_shown).map(|it| it.info.window_id)
        else {
            return Ok(());
        };
        let front = self.browser.query(json!({ "active": true, "windowId": window })).await?;
        let show = |tab: &Tab| {
            self.browser.call("tabs.update", (tab.chrome_id(), json!({ "active": true })))
        };
        let (_shown, restored) = (show(self), front.first().map(|theirs| show(theirs)));
        self.update(|state| state.never_shown = false);
        match restored {
            Some(restored) => restored.done().await,
            None => Ok(()),
        }
    }

    async fn connect_debugger(&self) -> Result<()> {
        let url = self.url();
        let refused = |why: &str| {
            Error::new(Reason::CannotAttach, format!("cannot debug {}: {why}", clip(&url, 200)))
        };
        if url.to_lowercase().contains(&format!("chrome-extension://{EXTENSION_ID}")) {
            return Err(refused("it is tabwire's own page"));
        }
        self.browser.check_not_paused()?;
        if self.is_private() {
            return Err(Error::new(Reason::TabNotFound, "the person has made the tab private"));
        }
        for pause in CONNECT_PAUSES_MS {
            if pause > 0 {
                sleep(Duration::from_millis(pause)).await;
            }
            let error = match self.try_to_connect().await {
                Err(error) if error.reason == Reason::CdpError => error.message,
                outcome => return outcome,
            };
            if error.contains("different extension") && !url.starts_with("chrome-extension:") {
                let removed = self.browser.call("removeForeignFrames", [self.chrome_id()]);
                let id = removed.parsed::<Vec<String>>().await.unwrap_or_default().pop();
                self.update(|state| state.intruder = id.or(state.intruder.take()));
            } else {
                return Err(refused(&format!(
                    "{}; navigate to a web page",
                    error.trim_end_matches('.')
                )));
            }
        }
        let culprit = self.state().culprit();
        Err(refused(&format!(
            "{culprit} keeps a frame in it; turn that extension off for this site"
        )))
    }

    async fn try_to_connect(&self) -> Result<()> {
        let call = |function| self.browser.call(function, [self.chrome_id()]).done();
        match call("attach").await {
            Err(error) if error.message.contains("already attached") => {
                call("detach").await?;
                call("attach").await?;
            }
            outcome => outcome?,
        }
        // Chrome can accept the attach and then refuse every command. The page need not answer this one.
        match self.send("", "Page.getNavigationHistory", &json!({})).done().await {
            Err(error) if is_refusal(&error) => Err(error),
            _ => Ok(()),
        }
    }

    /// Sends a new session everything that it needs, without waiting: its page may be busy.
    pub(super) fn set_up_session(self: &Arc<Self>, id: &CdpSession, mut session: Session) {
        let is_worker = session.is_worker;
        let domains = BASE_DOMAINS.into_iter().filter(|&domain| !is_worker || domain != "Page");
        session.applied = domains
            .clone()
            .map(|domain| (domain.into(), Applied { params: json!({}), outcome: None }))
            .collect();
        self.update(|state| {
            state
                .debugger
                .as_mut()
                .map(|debugger| debugger.sessions.insert(Arc::clone(id), session))
        });

        if !is_worker {
            self.read_frames(id);
        }
        for domain in domains {
            self.turn_on(Arc::clone(id), domain.into(), &format!("{domain}.enable"), &json!({}));
        }
        if !is_worker {
            self.insist(id, "Page.setLifecycleEventsEnabled", &json!({ "enabled": true }));
            self.insist(
                id,
                "Runtime.addBinding",
                &json!({ "name": BINDING, "executionContextName": WORLD }),
            );
        }
        self.apply_settings();
        // Children wait until they are set up, so that their first events and requests are seen.
        let children = json!({
            "autoAttach": true, "flatten": true, "waitForDebuggerOnStart": true,
            "filter": [{ "type": "iframe" }, { "type": "worker" }],
        });
        let parent = Arc::clone(id);
        let listed = move |tab: &Arc<Tab>, reply: Result<Raw>| {
            tab.update(|state| {
                let session = state.debugger.as_mut()?.sessions.get_mut(&parent)?;
                session.knows_children |= reply.is_ok();
                Some(())
            });
        };
        self.insist_while(id, "Target.setAutoAttach", &children, |_| true, listed);
    }

    /// Sends a command whose reply nobody needs.
    pub fn tell(self: &Arc<Self>, session: &str, method: &str, params: &impl Serialize) {
        self.send_then(session, method, params, |_, _| {});
    }

    /// Sends a command, and runs `then` on its reply before any later event is seen.
    pub fn send_then(
        self: &Arc<Self>,
        session: &str,
        method: &str,
        params: &impl Serialize,
        then: impl FnOnce(&Arc<Tab>, Result<Raw>) + Send + 'static,
    ) {
        let _ = self.queue(session, method, params, Order::More, then);
    }

    /// As [`Tab::send_then`], with a say in how soon the reply comes, and word if nothing was sent.
    pub fn queue(
        self: &Arc<Self>,
        session: &str,
        method: &str,
        params: &(impl Serialize + ?Sized),
        order: Order,
        then: impl FnOnce(&Arc<Tab>, Result<Raw>) + Send + 'static,
    ) -> Result<()> {
        let (tab, target) =
            (Arc::clone(self), Target { tab_id: self.chrome_id(), session_id: session });
        let callback = Box::new(move |reply| then(&tab, reply));
        self.browser.link()?.queue(Some(target), method, params, order, callback).map(drop)
    }

    /// Lets a new child run: at once, or if a lease has taken that on, when it is overdue.
    pub(super) fn resume_child(self: &Arc<Self>, parent: &str, child: CdpSession) {
        let tab = Arc::clone(self);
        let resume = move || tab.insist(&child, "Runtime.runIfWaitingForDebugger", &json!({}));
        if self.state().leases.resumers.values().any(|session| **session == *parent) {
            tokio::spawn(sleep(RESUME_LIMIT).map(move |()| resume()));
        } else {
            resume();
        }
    }
}
