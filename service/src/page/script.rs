//! Calls the page script, following a selector into frames and waiting for its element.

use std::{ops::Range, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use tabwire_native_host::frame;

use super::{Page, Selector, selector::Step};
use crate::{
    browser::{Context, FrameId, Order, Raw, Reply, Tab, TabState, parse},
    call::{Call, now_ms},
    error::{Error, Reason, Result},
    events::console::Exception,
};

/// A call that is cut off may go on to use refs, so this many are skipped.
const REFS_SKIPPED: u64 = 1_000_000;
const REF_HOMES_KEPT: usize = 256;

/// How long a command may wait in a busy page and still run, at the first try.
const FRESH_FOR: Duration = Duration::from_secs(1);

/// A command of the page script, with its arguments.
#[derive(Clone)]
pub struct Ask {
    name: &'static str,
    args: Value,
    mints: bool,
}

impl Ask {
    /// `args` is a JSON object.
    pub fn new(name: &'static str, args: Value) -> Ask {
        Ask { name, args, mints: false }
    }

    /// Says that the command is likely to make refs, which saves it a round trip.
    pub fn minting(self) -> Ask {
        Ask { mints: true, ..self }
    }
}

/// An element that the page script holds.
#[derive(Clone)]
pub struct Element {
    pub context: Context,
    pub key: u64,
}

/// What a command gave, and where it ran.
pub struct Located<T> {
    pub context: Context,
    pub value: T,
}

/// One try's outcome: what was asked for, or what stands in the way for now.
pub type Attempt<T> = std::result::Result<T, String>;

/// Called right after a command is queued for a context, unless that command makes refs.
type FollowUp<'a> = &'a mut (dyn FnMut(&Context) + Send);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Answer {
    ok: Option<Raw>,
    wait: Option<String>,
    fail: Option<String>,
    message: String,
    frame: Option<u64>,
    rest: usize,
    /// Arguments that change on the way into the frame.
    args: Map<String, Value>,
    mint: bool,
    next_ref: Option<u64>,
}

/// Calls that make refs take turns, so that no two frames use one number.
#[derive(Default)]
struct Refs {
    turn: tokio::sync::Mutex<()>,
    homes: Mutex<Vec<(Range<u64>, FrameId)>>,
}

struct SkipRefsOnDrop<'a>(Option<&'a Tab>);

impl Drop for SkipRefsOnDrop<'_> {
    fn drop(&mut self) {
        self.0.inspect(|tab| tab.set_next_ref(tab.next_ref() + REFS_SKIPPED));
    }
}

impl Page {
    /// Runs a command on a selector's element, trying again until it stops asking to wait.
    pub async fn locate<T: DeserializeOwned>(
        &self,
        call: &Call,
        selector: &Selector,
        ask: &Ask,
    ) -> Result<Located<T>> {
        loop {
            match self.try_locate(call, selector, ask).await? {
                Ok(located) => return Ok(located),
                Err(obstacle) => call.pause(obstacle).await,
            }
        }
    }

    /// As [`Page::locate`], but once. The command gets the selector as `steps`.
    pub async fn try_locate<T: DeserializeOwned>(
        &self,
        call: &Call,
        selector: &Selector,
        ask: &Ask,
    ) -> Result<Attempt<Located<T>>> {
        self.try_locate_with(call, selector, ask, &mut |_| {}).await
    }

    /// As [`Page::try_locate`], for a caller that takes an obstacle to mean that the element has
    /// gone. So it asks again after a detach, until Chrome has listed the frames anew.
    pub async fn unless_gone<T: DeserializeOwned>(
        &self,
        call: &Call,
        held: &Selector,
        ask: &Ask,
    ) -> Result<Option<T>> {
        let is_known = || {
            let state = self.tab.state();
            state.debugger.as_ref().zip(held.frame.as_ref()).is_some_and(|(it, id)| it.knows_of(id))
        };
        loop {
            let was_known = is_known();
            match self.try_locate(call, held, ask).await? {
                Err(obstacle) if !(was_known && is_known()) => call.pause(obstacle).await,
                attempt => return Ok(attempt.ok().map(|located| located.value)),
            }
        }
    }

    /// As [`Page::try_locate`], with calls that go in one batch with the command.
    pub(super) async fn try_locate_with<T: DeserializeOwned>(
        &self,
        call: &Call,
        selector: &Selector,
        ask: &Ask,
        follow_up: FollowUp<'_>,
    ) -> Result<Attempt<Located<T>>> {
        match self.follow(call, selector, ask, follow_up).await {
            Err(_) if self.was_thrown_off() => {
                self.reattach().await?;
                let culprit = self.tab.state().culprit();
                Ok(Err(format!("the debugger kept being detached, as by a frame of {culprit}")))
            }
            outcome => outcome,
        }
    }

    /// Attaches again, unless it turns out that the tab is closing.
    pub async fn reattach(&self) -> Result<()> {
        let attached = self.tab.attach().await;
        self.tab
            .state()
            .loss()
            .filter(|loss| loss.reason == Reason::TabNotFound)
            .map_or(attached, Err)
    }

    async fn follow<T: DeserializeOwned>(
        &self,
        call: &Call,
        selector: &Selector,
        ask: &Ask,
        follow_up: FollowUp<'_>,
    ) -> Result<Attempt<Located<T>>> {
        self.check()?;
        let mut frames = match (&selector.frame, selector.steps.first()) {
            (Some(frame), _) => vec![Arc::clone(frame)],
            (None, Some(&Step::Ref { r#ref })) => self.frames_for_ref(r#ref).await?,
            (None, _) => vec![self.main_frame().await?],
        }
        .into_iter();
        let (mut ask, mut steps) = (ask.clone(), &selector.steps[..]);
        // A command that is held up in a busy page must not act after its call has failed.
        ask.args["until"] = call
            .deadline_ms()
            .min(now_ms() + (FRESH_FOR + call.started.elapsed()).as_secs_f64() * 1e3)
            .into();
        ask.args["deadline"] = call.deadline_ms().into();

        let mut frame = frames.next();
        while let Some(current) = frame.take() {
            ask.args["steps"] = json!(steps);
            let Some(context) = self.world(&current).await? else {
                if frames.len() > 0 {
                    frame = frames.next();
                    continue;
                }
                return Ok(Err("the page was between documents".into()));
            };
            let answer = self.ask(&context, &ask, follow_up).await?;
            if let Some(key) = answer.frame {
                let Some(child) = self.frame_of(&Element { context, key }).await? else {
                    return Ok(Err("the frame had not loaded".into()));
                };
                answer.args.into_iter().for_each(|(name, value)| ask.args[name] = value);
                (frame, steps, frames) =
                    (Some(child), &steps[answer.rest.min(steps.len())..], Default::default());
            } else if answer.fail.as_deref() == Some("UNKNOWN_REF") {
                frame = frames.next();
            } else {
                return Ok(answer.outcome()?.map(|value| Located { context, value }));
            }
        }
        Err(Error::new(Reason::StaleRef, "the ref is not from this page; take a new snapshot"))
    }

    /// The frame that is known to have made a ref, or else every frame, the main one first.
    async fn frames_for_ref(&self, number: u64) -> Result<Vec<FrameId>> {
        let main = self.main_frame().await?;
        let home = self
            .tab
            .data::<Refs>()
            .homes
            .lock()
            .iter()
            .find(|(refs, _)| refs.contains(&number))
            .map(|(_, frame)| Arc::clone(frame));
        match &home {
            Some(home) => {
                let is_known =
                    |state: &TabState| state.debugger.as_ref()?.knows_of(home).then_some(Ok(()));
                self.unless_blocked(self.tab.until(is_known)).await?;
            }
            None => self.frames_listed().await,
        }
        let state = self.tab.state();
        let all = state.debugger.iter().flat_map(|debugger| debugger.frames.keys());
        let mut frames: Vec<_> =
            all.filter(|&frame| home.as_ref().is_none_or(|home| home == frame)).cloned().collect();
        drop(state);
        frames.retain(|frame| self.check_frame(frame).is_ok());
        frames.sort_by_key(|frame| *frame != main);
        Ok(frames)
    }

    /// Runs a command once in a context that an earlier one ran in.
    pub async fn try_in<T: DeserializeOwned>(
        &self,
        context: &Context,
        ask: &Ask,
    ) -> Result<Attempt<T>> {
        self.ask(context, ask, &mut |_| {}).await?.outcome()
    }

    async fn ask(&self, context: &Context, ask: &Ask, follow_up: FollowUp<'_>) -> Result<Answer> {
        if !ask.mints {
            let reply = self.send_ask(context, ask, None, Order::Alone)?;
            follow_up(context);
            let answer = self.answer(context, reply).await?;
            if !answer.mint {
                return Ok(answer);
            }
        }
        let refs = self.tab.data::<Refs>();
        let _turn = refs.turn.lock().await;
        let first = self.tab.next_ref();
        let reply = self.send_ask(context, ask, Some(first), Order::Alone)?;
        let mut unanswered = SkipRefsOnDrop(Some(&self.tab));
        let answer = self.answer(context, reply).await?;
        unanswered.0 = None;
        if let Some(next) = answer.next_ref.filter(|&next| next > first) {
            self.tab.set_next_ref(next);
            let mut homes = refs.homes.lock();
            let excess = homes.len().saturating_sub(REF_HOMES_KEPT);
            homes.drain(..excess);
            homes.push((first..next, Arc::clone(&context.frame)));
        }
        Ok(answer)
    }

    pub(super) fn send_ask(
        &self,
        context: &Context,
        ask: &Ask,
        next_ref: Option<u64>,
        order: Order,
    ) -> Result<Reply> {
        self.check()?;
        let params = json!({
            "functionDeclaration": "tabwire.call",
            "arguments": [{ "value": json!([ask.name, ask.args, next_ref]).to_string() }],
            "uniqueContextId": context.unique_id,
            "awaitPromise": true,
            "silent": true,
        });
        Ok(self.tab.send_in_order(&context.session, "Runtime.callFunctionOn", &params, order))
    }

    /// The outcome of a command that [`Page::send_ask`] sent.
    pub(super) async fn outcome<T: DeserializeOwned>(
        &self,
        context: &Context,
        reply: Reply,
    ) -> Result<Attempt<T>> {
        self.answer(context, reply).await?.outcome()
    }

    async fn answer(&self, context: &Context, reply: Reply) -> Result<Answer> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Called {
            result: Returned,
            exception_details: Option<Exception>,
        }
        #[derive(Deserialize)]
        struct Returned {
            #[serde(default)]
            value: String,
        }
        let wait = |obstacle: String| Ok(Answer { wait: Some(obstacle), ..Answer::default() });
        match self.reply(reply).await {
            Ok(Called { exception_details: Some(exception), .. }) => {
                self.forget_world(context);
                wait(format!("the page script did not start ({})", exception.thrown()))
            }
            Ok(Called { result, .. }) => {
                let json = frame::decode(result.value.into()).map_err(Error::internal)?;
                serde_json::from_str(&json).map_err(Error::internal)
            }
            Err(error) if is_document_gone(&error) => wait("the page kept navigating".into()),
            Err(error) => Err(error),
        }
    }
}

impl Answer {
    fn outcome<T: DeserializeOwned>(self) -> Result<Attempt<T>> {
        if let Some(reason) = self.fail {
            return Err(Error::new(
                Reason::from_str_name(&reason).unwrap_or(Reason::Internal),
                self.message,
            ));
        }
        match self.wait {
            Some(obstacle) => Ok(Err(obstacle)),
            None => parse(self.ok.as_deref().unwrap_or(serde_json::value::RawValue::NULL)).map(Ok),
        }
    }
}

/// Whether a command failed because its document or frame went away.
pub fn is_document_gone(error: &Error) -> bool {
    let signs = [
        "context",
        "Context",
        "navigated or closed",
        "with given id",
        "Promise was collected",
        "was not found",
    ];
    matches!(error.reason, Reason::CdpError | Reason::InvalidRequest)
        && signs.iter().any(|sign| error.message.contains(sign))
}
