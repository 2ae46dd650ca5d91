//! Sends input without waiting, and learns from the page script's guard where it arrived.

use std::{
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Ask, Page, Selector};
use crate::{
    browser::{Context, Happening, Mark, Order, Reply, TabState, may_pass},
    call::{Call, now_ms},
    error::{Error, Reason, Result},
};

/// A tab that closes itself is detached first.
const CLOSE_NOTICE: Duration = Duration::from_millis(500);

/// The guard takes input that is stamped long after its arming for the person's, and lets it by.
/// When arming was this slow, as behind a flood of events, the input is stamped with its start.
const SLOW_ARMING_MS: f64 = 1000.0;

/// The acknowledgement of a move overtakes the guard's report about one time in five.
const REPORT_LAG: Duration = Duration::from_millis(4);

/// Whether input that arrived can itself have caused this, by opening a dialog or closing its tab.
fn is_effect(error: &Error) -> bool {
    matches!(error.reason, Reason::DialogOpen | Reason::TabNotFound)
}

/// Tells one arming of the guard from another. A page outlives the service, so the count starts
/// at the time in microseconds, which JavaScript's numbers hold exactly.
pub fn guard_id() -> u64 {
    static LAST: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new((now_ms() * 1e3) as u64));
    LAST.fetch_add(1, Relaxed) + 1
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Seen {
    /// Nothing reached the frame.
    Nothing,
    /// The input reached the element.
    Hit,
    /// It was about to reach something else, and was stopped.
    Missed,
    /// The press reached the element, which then moved; the release was stopped.
    Shifted,
    /// Some of it reached the element, and the rest never will.
    Broken,
    /// It reached the frame, and the page kept the guard from seeing where.
    Hidden,
}

/// The guard's word on the input.
#[derive(Debug, Deserialize)]
pub struct Verdict {
    id: u64,
    pub seen: Seen,
    /// How many keys arrived.
    #[serde(default)]
    pub arrived: usize,
    #[serde(default)]
    pub detail: String,
}

/// An `Input` command and its parameters.
pub type Input = (&'static str, Value);

/// Input that is on its way.
pub(super) struct Sent {
    mark: Mark,
    /// Whether the call had acted before it.
    pub had_acted: bool,
    acks: Vec<Reply>,
    /// The guard's verdict, which follows all that the input set off. A lone move sets off nothing.
    barrier: Option<Reply>,
}

impl Sent {
    pub fn is_skipped(&mut self) -> bool {
        self.acks.first_mut().is_some_and(Reply::is_skipped)
    }
}

fn disarm(id: u64) -> Ask {
    Ask::new("disarm", json!({ "id": id }))
}

/// A guard that waits for input in one frame, with fences that stop it in that frame's ancestors.
pub struct Armed<'a> {
    page: &'a Page,
    pub id: u64,
    pub context: Context,
    pub fences: Vec<Context>,
    /// Whether the guard has been told to stand down.
    disarmed: bool,
    began_ms: f64,
    /// Input that went out along with the arming.
    early: Option<Sent>,
}

impl Drop for Armed<'_> {
    fn drop(&mut self) {
        let unfinished = (!self.disarmed).then_some(&self.context);
        for context in self.fences.iter().chain(unfinished) {
            let _ = self.page.send_ask(context, &disarm(self.id), None, Order::More);
        }
    }
}

/// The last thing that the guard with this id has reported.
pub fn reported(state: &TabState, mark: Mark, id: u64) -> Option<Verdict> {
    state.since(mark).rev().find_map(|happening| match happening {
        Happening::Report(json) => {
            serde_json::from_str::<Verdict>(json).ok().filter(|verdict| verdict.id == id)
        }
        _ => None,
    })
}

impl<'a> Armed<'a> {
    /// `began_ms` is when the command that armed the guard was sent.
    pub(super) fn new(
        page: &'a Page,
        id: u64,
        context: Context,
        began_ms: f64,
        early: Option<Sent>,
    ) -> Self {
        Armed { page, id, context, fences: Vec::new(), disarmed: false, began_ms, early }
    }

    /// Sends the input, unless it went out early, and learns where it arrived.
    pub async fn send(mut self, call: &Call, commands: &[Input]) -> Result<Verdict> {
        let (page, tab) = (self.page, &self.page.tab);
        let Sent { mark, had_acted, mut acks, barrier } = match self.early.take() {
            Some(sent) => sent,
            None => {
                page.send_input(call, &self.context, self.id, &self.stamped(commands), Order::More)?
            }
        };
        call.blocked_with(Reason::Timeout, "the input was sent, and the page did not answer");
        let barrier = match barrier {
            Some(barrier) => barrier,
            None => {
                let acked = page.unless_blocked(acks.remove(0).done()).await;
                let report = timeout(REPORT_LAG, tab.until(|it| reported(it, mark, self.id))).await;
                if let Some(verdict) = report.ok().filter(|verdict| verdict.seen == Seen::Hit) {
                    self.disarmed = true;
                    return Ok(verdict);
                }
                acked?;
                page.send_ask(&self.context, &disarm(self.id), None, Order::Alone)?
            }
        };
        self.disarmed = true;

        // Neither is answered while a dialog is open, nor the barrier during a navigation.
        let mut delivered = false;
        let answered = async {
            for (ack, (method, params)) in acks.into_iter().zip(commands) {
                let acked = page.unless_blocked(ack.done()).await;
                // The key or the button would stay down.
                if acked.as_ref().is_err_and(may_pass)
                    && matches!(params["type"].as_str(), Some("keyUp" | "mouseReleased"))
                {
                    tab.tell("", method, params);
                }
                acked?;
            }
            delivered = true;
            page.outcome::<Verdict>(&self.context, barrier).await
        };
        let outcome = answered.await;
        // The report is of the press, and a document that was taken away may have had no release.
        let report = reported(&tab.state(), mark, self.id)
            .filter(|_| matches!(outcome, Ok(Ok(_))) || !tab.state().was_ended_from_outside(mark));
        let verdict = match (outcome, report) {
            (Ok(Ok(verdict)), _) | (Ok(Err(_)), Some(verdict)) => verdict,
            // The document went away without a word, so it never had the input. Did the next one?
            (Ok(Err(_)), None) => {
                return Err(Error::new(
                    Reason::OutcomeUnknown,
                    "the page navigated as the input was sent",
                ));
            }
            (Err(error), Some(verdict)) if delivered || is_effect(&error) => verdict,
            (Err(error), report) => match (self.recover(call, error).await, report) {
                (Err(error), Some(verdict)) if is_effect(&error) => verdict,
                (recovered, _) => recovered?,
            },
        };
        call.blocked_by("");
        match verdict.seen {
            Seen::Nothing | Seen::Missed if verdict.arrived == 0 => call.set_acted(had_acted),
            Seen::Broken => return Err(Error::not_possible(verdict.detail)),
            Seen::Hidden => {
                return Err(Error::new(
                    Reason::OutcomeUnknown,
                    "the page hid the input from tabwire",
                ));
            }
            _ => {}
        }
        Ok(verdict)
    }

    fn stamped(&self, commands: &[Input]) -> Vec<Input> {
        let mut commands = commands.to_vec();
        if now_ms() - self.began_ms > SLOW_ARMING_MS {
            for (_, params) in &mut commands {
                params["timestamp"] = (self.began_ms / 1e3).into();
            }
        }
        commands
    }

    /// After another extension's frame has cut the input short, asks the guard how far it got.
    async fn recover(&self, call: &Call, mut error: Error) -> Result<Verdict> {
        let (page, tab) = (self.page, &self.page.tab);
        if page.was_thrown_off() {
            let frame = Selector::in_frame(&self.context.frame);
            let ask = Ask::new("disarm", json!({ "id": self.id, "cutShort": true }));
            match page.locate(call, &frame, &ask).await {
                Ok(located) => return Ok(located.value),
                Err(cause) => error = cause,
            }
            let closed = tab.until(|state| state.loss().filter(|_| state.closed));
            error = timeout(CLOSE_NOTICE, closed).await.unwrap_or(error);
            if let Some(id) = &tab.state().intruder {
                error =
                    error.during(format!("a frame of the extension {id} interrupted the input"));
            }
        }
        let closed = error.reason == Reason::TabNotFound;
        Err(if closed { error } else { Error { reason: Reason::OutcomeUnknown, ..error } })
    }
}

impl Page {
    /// Sends input for guard `id` in one batch, which a caller that hangs up cannot cut in two.
    pub(super) fn send_input(
        &self,
        call: &Call,
        context: &Context,
        id: u64,
        commands: &[Input],
        order: Order,
    ) -> Result<Sent> {
        self.check()?;
        let (mark, had_acted) = (self.tab.state().mark(), call.has_acted());
        call.set_acted(true);
        let is_move = matches!(commands, [(_, params)] if params["type"] == "mouseMoved");
        let order = if is_move && order == Order::More { Order::Alone } else { order };
        let send = |(method, params): &Input| self.tab.send_in_order("", method, params, order);
        let acks = commands.iter().map(send).collect();
        // Sent any sooner, this would overtake the input.
        let barrier = (!is_move).then(|| self.send_ask(context, &disarm(id), None, Order::After));
        Ok(Sent { mark, had_acted, acks, barrier: barrier.transpose()? })
    }
}
