//! Selects, checkboxes, radio buttons and switches.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabwire_proto::v1::{Done, SelectOption, SelectOptionResult, Target};
use tokio::time::Instant;

use super::Context;
use crate::{
    error::{Error, Reason, Result},
    page::{Acted, Ask, Element, Located, Press, Selector},
};

/// How long a page may take to show a checkbox's new state, as when it asks its server first.
const REACTION: Duration = Duration::from_secs(2);

pub async fn select_option(cx: &Context<'_>, request: SelectOption) -> Result<SelectOptionResult> {
    #[derive(Deserialize)]
    struct Selected {
        key: u64,
        /// Absent for a widget, which takes clicks.
        values: Option<Vec<String>>,
    }
    let (selector, values) = (Selector::parse(&request.selector)?, request.values);
    let (page, call) = (cx.page().await?, cx.call);
    if let Some(chosen) = cx.turns.and_then(|turns| turns.lookahead.next_done()) {
        return Ok(SelectOptionResult { values: if chosen.is_empty() { values } else { chosen } });
    }
    let list = match page.act(call, &selector, "selectOption", json!({ "values": values })).await? {
        Acted::Finished(Located { value: Selected { values: Some(values), .. }, .. }) => {
            return Ok(SelectOptionResult { values });
        }
        Acted::Finished(Located { context, value: Selected { key, .. } }) => {
            Element { context, key }
        }
        Acted::Unfinished { .. } => return Ok(SelectOptionResult { values }),
    };
    let held = Selector::held(&list);
    for value in &values {
        if page.locate(call, &held, &Ask::new("isClosedList", json!({}))).await?.value {
            page.click(call, &held.clone().into(), Press::default()).await?;
        }
        page.click(
            call,
            &Selector::role(&list.context.frame, "option", value).into(),
            Press::default(),
        )
        .await?;
    }
    Ok(SelectOptionResult { values })
}

pub async fn check(cx: &Context<'_>, request: Target) -> Result<Done> {
    set_checked(cx, request, true).await
}

pub async fn uncheck(cx: &Context<'_>, request: Target) -> Result<Done> {
    set_checked(cx, request, false).await
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Checkbox {
    key: u64,
    /// Absent while it is mixed.
    checked: Option<bool>,
    is_radio: bool,
    /// Lets the next read wait for what the page has put off since this one.
    schedule: serde_json::Value,
}

async fn set_checked(cx: &Context<'_>, request: Target, wanted: bool) -> Result<Done> {
    let selector = Selector::parse(&request.selector)?;
    let (page, call, read) = (cx.page().await?, cx.call, Ask::new("checkedState", json!({})));
    let Located { context, value: mut checkbox } =
        page.locate::<Checkbox>(call, &selector, &read).await?;
    if checkbox.is_radio && !wanted && checkbox.checked != Some(false) {
        return Err(Error::not_possible(
            "a radio button cannot be unchecked; check another of its group",
        ));
    }
    let held = Selector::held(&Element { context, key: checkbox.key });
    // From mixed, the first click may go either way.
    let mut clicks_left = if checkbox.checked.is_none() { 2 } else { 1 };
    while checkbox.checked != Some(wanted) {
        if clicks_left == 0 {
            return Err(Error::new(
                Reason::ValueRefused,
                "the click arrived, but the page did not change the state",
            ));
        }
        clicks_left -= 1;
        page.click(call, &selector.clone().into(), Press::default()).await?;
        let (before, patience) = (checkbox.checked, Instant::now() + REACTION);
        while checkbox.checked == before && Instant::now() < patience {
            let read = Ask::new("checkedState", json!({ "schedule": checkbox.schedule }));
            match page.unless_gone::<Checkbox>(call, &held, &read).await {
                Ok(Some(now)) => checkbox = now,
                // The page reacted by taking the checkbox away, or by asking something.
                Ok(None) => return Ok(Done {}),
                Err(error) if error.reason == Reason::DialogOpen => return Ok(Done {}),
                Err(error) => return Err(error),
            }
            if checkbox.checked == before {
                call.pause("the click arrived, but the state did not change").await;
            }
        }
    }
    Ok(Done {})
}
