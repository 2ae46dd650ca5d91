//! Finds or makes the world of a frame that the page script runs in, and installs the script there.

use std::{collections::HashSet, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::timeout;

use super::{
    Page,
    bundle::{FILE, INSTALLER, RETIRE},
};
use crate::{
    browser::{Context, Order, TabState, WORLD, World},
    error::Result,
};

/// `chrome.scripting` answers only once every frame of the tab has.
const PREPARE_LIMIT: Duration = Duration::from_secs(2);

/// A context that has gone may come back from the back/forward cache, so this many are remembered.
const CONTEXTS_KEPT: usize = 64;

/// The unique ids of the contexts that were given the script.
#[derive(Default)]
struct Installed(Mutex<HashSet<Arc<str>>>);

impl Page {
    /// The frame's world, with the script installed or on its way there; `None` if the frame is
    /// between documents or gone.
    pub(super) async fn world(&self, frame: &str) -> Result<Option<Context>> {
        let installed = self.tab.data::<Installed>();
        let find = |state: &TabState| {
            // Choosing from half of the list could move the script away from its refs and guard.
            let debugger = state.debugger.as_ref().filter(|it| it.knows_contexts(frame))?;
            let [ours, plain] =
                [World::ContentScript, World::Isolated].map(|world| debugger.context(frame, world));
            // A document stays with the world that has its refs.
            plain
                .filter(|plain| installed.0.lock().contains(&plain.unique_id))
                .or(ours)
                .or(plain)
                .cloned()
        };
        let found = find(&self.tab.state());
        let lacks_script = |it: Context| {
            it.world == World::ContentScript && !installed.0.lock().contains(&it.unique_id)
        };
        // `chrome.scripting` can be pointed at the main frame, but does not know CDP's frame ids.
        let file = self.parent_of(frame).is_none().then_some(FILE.as_str());
        let mut ran_file = false;
        if found.is_none_or(|context| file.is_some() && lacks_script(context)) {
            ran_file = self.make_world(frame, file, find).await?;
        }
        let Some(context) = find(&self.tab.state()) else { return Ok(None) };
        self.check_frame(frame)?;

        if installed.0.lock().insert(Arc::clone(&context.unique_id)) {
            self.install(&context, &installed, ran_file && context.world == World::ContentScript);
        }
        Ok(Some(context))
    }

    /// Sends the script unless it `is_there`. A service before this one may have used another of
    /// the frame's worlds.
    fn install(&self, context: &Context, installed: &Installed, is_there: bool) {
        let state = self.tab.state();
        let live = || state.debugger.iter().flat_map(|it| &it.contexts);
        let others: Vec<_> = live()
            .filter(|it| it.frame == context.frame && it.unique_id != context.unique_id)
            .filter(|it| it.world.is_ours())
            .cloned()
            .collect();
        // A world that is retired counts as new, so that going back to it retires this one.
        let stays = |id: &Arc<str>| others.iter().all(|it| it.unique_id != *id);
        let mut ids = installed.0.lock();
        let has_room = ids.len() <= CONTEXTS_KEPT;
        ids.retain(|id| stays(id) && (has_room || live().any(|it| it.unique_id == *id)));
        drop((ids, state));
        let script = (!is_there).then_some((context, &*INSTALLER));
        for (world, code) in others.iter().map(|it| (it, &*RETIRE)).chain(script) {
            let params =
                json!({ "expression": code, "uniqueContextId": world.unique_id, "silent": true });
            self.tab.tell(&world.session, "Runtime.evaluate", &params);
        }
    }

    /// Has the script sent again, as after a detach that cut its installation short.
    pub(super) fn forget_world(&self, context: &Context) {
        self.tab.data::<Installed>().0.lock().remove(&context.unique_id);
    }

    /// Makes a world in the frame, and tells whether the extension ran `file` there.
    async fn make_world(
        &self,
        frame: &str,
        file: Option<&str>,
        find: impl Fn(&TabState) -> Option<Context>,
    ) -> Result<bool> {
        let document = || {
            let state = self.tab.state();
            let frame = state.debugger.as_ref()?.frames.get(frame)?;
            Some((Arc::clone(&frame.session), frame.loader.clone()))
        };
        let before = document();
        let session = before.as_ref().map_or("", |(session, _)| session);
        let ran = self.tab.browser.call("prepareWorlds", (self.tab.chrome_id(), file));
        // The news of a world can come after that reply, but not after this one.
        let barrier =
            self.tab.send_in_order(session, "Runtime.getIsolateId", &json!({}), Order::After);
        let prepared = timeout(PREPARE_LIMIT, async {
            let ran = ran.parsed().await.unwrap_or(false);
            barrier.done().await.is_ok() && ran
        });
        let appeared = async {
            tokio::select! {
                _ = self.tab.until(&find), if file.is_none() => Ok(false),
                ran = prepared => Ok(ran.unwrap_or(false)),
            }
        };
        let ran_file = self.unless_blocked(appeared).await?;
        let is_same = before.is_some() && document() == before;
        // Extensions get no content script in about:blank or an error page.
        if is_same && find(&self.tab.state()).is_none() {
            let params = json!({ "frameId": frame, "worldName": WORLD });
            let _ = self.cdp::<IgnoredAny>(session, "Page.createIsolatedWorld", &params).await;
        }
        self.check().map(|()| ran_file && is_same)
    }
}
