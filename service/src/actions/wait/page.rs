//! Conditions on what the tab shows. Each goes on in the next document when the page navigates.

use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use tabwire_proto::v1::{LoadState, wait::State};
use tokio::time::{sleep, timeout};

use crate::{
    actions::evaluate::Script,
    browser::{Progress, TabState},
    call::Call,
    error::{Reason, Result, clip},
    page::{Ask, Page, Selector},
    pattern::Pattern,
};

/// How long one look may wait in the page, which then cannot see other frames come and go.
const PATIENCE_MS: u32 = 500;
const PATIENCE_AMONG_FRAMES_MS: u32 = 100;
/// A frame that is busy for longer is left out of that look.
const FRAME_LIMIT: Duration = Duration::from_secs(2);
const BETWEEN_DOCUMENTS: Duration = Duration::from_millis(20);
const EXPRESSION_POLL: (Duration, Duration) =
    (Duration::from_millis(4), Duration::from_millis(100));

fn is_absence(state: State) -> bool {
    matches!(state, State::Hidden | State::Detached)
}

/// Whether a command said yes; `None` if there was no document to ask.
async fn look(page: &Page, call: &Call, selector: &Selector, ask: &Ask) -> Result<Option<bool>> {
    let answer = page.try_locate(call, selector, ask).await?.ok();
    if answer.is_none() {
        sleep(BETWEEN_DOCUMENTS).await;
    }
    Ok(answer.map(|located| located.value))
}

pub async fn element(page: &Page, call: &Call, selector: &Selector, state: State) -> Result<()> {
    let ask =
        Ask::new("awaitState", json!({ "state": state.as_str_name(), "patience": PATIENCE_MS }));
    loop {
        match look(page, call, selector, &ask).await {
            Err(error) if error.reason == Reason::StaleRef && is_absence(state) => return Ok(()),
            answer => {
                if answer? == Some(true) {
                    return Ok(());
                }
            }
        }
    }
}

/// A text is there if any frame has it, and gone if none has.
pub async fn text(page: &Page, call: &Call, text: &str, state: State) -> Result<()> {
    let ask = |patience| {
        Ask::new(
            "awaitState",
            json!({ "text": text, "state": state.as_str_name(), "patience": patience }),
        )
    };
    loop {
        let patience =
            if page.may_have_subframes() { PATIENCE_AMONG_FRAMES_MS } else { PATIENCE_MS };
        let on_top = look(page, call, &Selector::default(), &ask(patience)).await? == Some(true);
        if on_top != is_absence(state) {
            if on_top {
                return Ok(());
            }
            continue;
        }
        let in_frame = async |frame| {
            let answer =
                timeout(FRAME_LIMIT, look(page, call, &Selector::in_frame(&frame), &ask(0))).await;
            answer.ok()?.ok()?
        };
        let answers = join_all(page.subframes().await.into_iter().map(in_frame)).await;
        match is_absence(state) {
            true if answers.contains(&Some(false)) => sleep(EXPRESSION_POLL.1).await,
            false if !answers.contains(&Some(true)) => {}
            _ => return Ok(()),
        }
    }
}

/// The debugger hears of a new URL before the list of tabs does.
pub fn url_of(state: &TabState) -> String {
    match state.debugger.as_ref().and_then(|debugger| debugger.main()) {
        Some(main) => main.unreachable.as_ref().unwrap_or(&main.url).clone(),
        None => state.info.url.clone(),
    }
}

pub async fn url(page: &Page, pattern: &Pattern) {
    page.tab.until(|state| pattern.matches(&url_of(state)).then_some(())).await;
}

pub async fn load(page: &Page, wanted: LoadState) -> Result<()> {
    let reached = |state: &TabState| {
        (state.debugger.as_ref()?.main()?.progress >= Progress::from(wanted)).then_some(Ok(()))
    };
    page.unless_blocked(page.tab.until(reached)).await
}

pub async fn quiet(page: &Page, call: &Call, period: Duration) -> Result<()> {
    let change = page.change();
    let ms = period.as_millis().min(i32::MAX as u128) as u32;
    let ask = Ask::new("awaitQuiet", json!({ "ms": ms, "change": change.id }));
    while look(page, call, &Selector::default(), &ask).await? != Some(true) {}
    Ok(())
}

pub async fn expression(page: &Page, call: &Call, source: &str) -> Result<()> {
    let script = Script { source, ..Script::default() };
    loop {
        match script.run(page, call).await {
            Ok(json) if matches!(json.as_str(), "false" | "null" | "0" | "-0" | "\"\"") => {}
            Ok(_) => return Ok(()),
            // What it reads may not be there yet, but what does not compile never will.
            Err(error) if error.reason == Reason::ScriptException => {
                if error.message.starts_with("SyntaxError") && !error.message.contains("\n    at ")
                {
                    return Err(error);
                }
                let thrown = clip(error.message.lines().next().unwrap_or_default(), 300);
                call.blocked_by(format!("the expression was not true (it threw {thrown})"));
            }
            Err(error) if error.reason == Reason::OutcomeUnknown || page.was_thrown_off() => {}
            Err(error) => return Err(error),
        }
        sleep((call.started.elapsed() / 8).clamp(EXPRESSION_POLL.0, EXPRESSION_POLL.1)).await;
    }
}
