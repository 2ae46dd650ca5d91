//! Replaces a field's content, by the quickest way that leaves it in the app's own state.

use std::{collections::VecDeque, time::Duration};

use serde::Deserialize;
use serde_json::json;
use tabwire_proto::v1::{Fill, FillResult};
use tokio::time::{Instant, sleep};

use super::{Context, Lookahead};
use crate::{
    call::Call,
    error::{Error, Reason, Result, clip},
    page::{Acted, Ask, Element, Located, Page, Selector, keys::Chord},
};

/// How long an editor may take to show what it was given.
const REACTION: Duration = Duration::from_millis(400);

/// The page script stops merging after a fill that took over `QUICK_FILL_MS`. A dialog is left
/// open for longer than that, or a quick answer would have it go on with fills that were refused.
const PAST_QUICK_FILL: Duration = Duration::from_millis(60);

/// A longer text is inserted at once, not typed.
const MOST_KEYS: usize = 200;

/// What the page script has done, and what is left.
#[derive(Deserialize)]
struct Filling {
    next: Next,
    key: u64,
    value: String,
    before: String,
    /// Lets a later read wait for what the page has put off since.
    schedule: serde_json::Value,
    #[serde(default)]
    boxes: Vec<u64>,
    #[serde(default)]
    ahead: VecDeque<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Next {
    Done,
    Keys,
    Insert,
    Boxes,
}

pub async fn fill(cx: &Context<'_>, request: Fill) -> Result<FillResult> {
    let selector = Selector::parse(&request.selector)?;
    let page = cx.page().await?;
    let alone = Lookahead::default();
    let lookahead = cx.turns.map_or(&alone, |turns| &turns.lookahead);
    if let Some(values) = lookahead.next_done() {
        return Ok(FillResult { value: values.concat() });
    }
    Ok(FillResult { value: fill_in(&page, cx.call, &selector, &request.text, lookahead).await? })
}

/// Fills a field, and returns what it then holds.
pub async fn fill_in(
    page: &Page,
    call: &Call,
    selector: &Selector,
    text: &str,
    lookahead: &Lookahead,
) -> Result<String> {
    let ahead = lookahead.upcoming();
    let args = json!({ "text": text, "ahead": ahead });
    let Located { context, value: mut filling } =
        match page.act::<Filling>(call, selector, "fill", args).await? {
            Acted::Finished(located) => located,
            Acted::Unfinished { changes } => {
                if !ahead.is_empty() {
                    sleep(PAST_QUICK_FILL).await;
                }
                lookahead.set_done(vec![Vec::new(); changes - 1].into());
                return Ok(String::new());
            }
        };
    lookahead.set_done(std::mem::take(&mut filling.ahead));
    let held = |key| Selector::held(&Element { context: context.clone(), key });
    let field = held(filling.key);
    let by_keys = match filling.next {
        Next::Done => return Ok(filling.value),
        Next::Boxes => {
            return fill_boxes(
                page,
                call,
                filling.boxes.iter().copied().map(held).collect(),
                text,
                &filling,
            )
            .await;
        }
        Next::Keys => text.chars().count() <= MOST_KEYS && !text.contains(char::is_control),
        Next::Insert => false,
    };
    page.press(call, &field, &Chord::parse("ControlOrMeta+a")?).await?;
    if by_keys || text.is_empty() {
        page.press(call, &field, &Chord::parse("Backspace")?).await?;
        page.type_text(call, &field, text).await?;
    } else {
        page.insert_text(call, &field, text).await?;
    }
    read_back(page, call, &field, text, &filling).await
}

/// Types a code that has a box for each character.
async fn fill_boxes(
    page: &Page,
    call: &Call,
    boxes: Vec<Selector>,
    text: &str,
    filling: &Filling,
) -> Result<String> {
    let fits = text.chars().count() <= boxes.len();
    let chars: Vec<_> =
        text.chars().filter(|char| fits || char.is_alphanumeric()).map(String::from).collect();
    if chars.len() > boxes.len() {
        return Err(Error::new(
            Reason::ValueRefused,
            format!("there are only {} boxes for the code", boxes.len()),
        ));
    }
    let mut value = String::new();
    for (index, (field, char)) in boxes.iter().zip(&chars).enumerate() {
        page.press(call, field, &Chord::parse("ControlOrMeta+a")?).await?;
        page.type_text(call, field, char).await?;
        // The last character often submits the code, and takes the boxes away.
        value += &if index + 1 < chars.len() {
            read_back(page, call, field, char, filling).await?
        } else {
            char.clone()
        };
    }
    Ok(value)
}

async fn read_back(
    page: &Page,
    call: &Call,
    field: &Selector,
    text: &str,
    filling: &Filling,
) -> Result<String> {
    #[derive(Deserialize)]
    struct Judged {
        accepted: bool,
        value: String,
    }
    let (ask, patience) = (
        Ask::new(
            "judgeFill",
            json!({ "text": text, "before": filling.before, "schedule": filling.schedule }),
        ),
        Instant::now() + REACTION,
    );
    loop {
        let state = match page.unless_gone(call, field, &ask).await? {
            Some(Judged { accepted: true, value }) => return Ok(value),
            Some(Judged { value, .. }) if value.is_empty() => "the field shows nothing".into(),
            Some(Judged { value, .. }) => format!("the field shows {:?}", clip(&value, 200)),
            None => "the field went away".into(),
        };
        if Instant::now() > patience {
            return Err(Error::new(
                Reason::ValueRefused,
                format!("the page did not keep the text: {state}"),
            ));
        }
        call.pause(state).await;
    }
}
