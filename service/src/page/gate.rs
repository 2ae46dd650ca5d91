//! Sends input in the same round trip as the command that arms its guard. The extension holds the
//! input at a gate, and lets it through only if that command says `go`.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Ask, Attempt, Located, Page, Selector,
    confirm::{Armed, Input, Sent, guard_id},
};
use crate::{
    browser::{Context, Order, Reply},
    call::{Call, now_ms},
    error::{Error, Reason, Result},
};

/// Input at the extension's gate, which must not open once nobody waits for it.
struct Gate<'a> {
    page: &'a Page,
    waiting: Option<Sent>,
}

impl Gate<'_> {
    fn shut(&self) -> Reply {
        self.page.tab.browser.call("shutGate", [self.page.tab.chrome_id()])
    }

    /// Forgets the input if the extension has said that it stays unsent, and tells whether it may
    /// have gone through. The extension says so before it answers the command in front.
    fn may_have_opened(&mut self, call: &Call) -> bool {
        if let Some(skipped) = self.waiting.take_if(Sent::is_skipped) {
            call.set_acted(skipped.had_acted);
        }
        self.waiting.is_some()
    }
}

impl Drop for Gate<'_> {
    fn drop(&mut self) {
        if self.waiting.is_some() {
            self.shut();
        }
    }
}

impl Page {
    /// Tries a command that arms a guard. In the main frame, which needs no fences around it, the
    /// `early` input follows at once, and [`Armed::send`] then only confirms it.
    pub(super) async fn try_arm<T: DeserializeOwned>(
        &self,
        call: &Call,
        selector: &Selector,
        (name, mut args): (&'static str, Value),
        early: &[Input],
    ) -> Result<Attempt<(Armed<'_>, T)>> {
        let (id, began_ms) = (guard_id(), now_ms());
        args["id"] = id.into();
        let mut gate = Gate { page: self, waiting: None };
        let mut follow_up = |context: &Context| {
            let is_main = self.parent_of(&context.frame).is_none();
            if !gate.may_have_opened(call) && is_main && !early.is_empty() {
                gate.waiting = self.send_input(call, context, id, early, Order::Gated).ok();
            }
        };
        let ask = Ask::new(name, args);
        let attempt = self.try_locate_with(call, selector, &ask, &mut follow_up).await;

        if gate.may_have_opened(call) && !matches!(attempt, Ok(Ok(_))) {
            gate.shut().done().await?;
            if gate.may_have_opened(call) {
                let cause = attempt.err().map_or("the page changed".into(), |error| error.message);
                let message = format!("{cause} as the input was sent");
                return Err(Error::new(Reason::OutcomeUnknown, message));
            }
        }
        Ok(attempt?.map(|Located { context, value }| {
            (Armed::new(self, id, context, began_ms, gate.waiting.take()), value)
        }))
    }
}
