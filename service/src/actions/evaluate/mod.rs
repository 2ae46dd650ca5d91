//! Runs a caller's JavaScript in the page's own world.

mod script;
mod syntax;

use prost::Message;
pub use script::Script;
use serde_json::json;
use tabwire_proto::{
    json as structs,
    v1::{Evaluate, EvaluateResult, evaluate_result::Result as Returned},
};

use super::Context;
use crate::{
    browser,
    error::{Error, Reason, Result},
    files::MAX_INLINE_BYTES,
    page::{Ask, Element, Located, Selector},
};

pub async fn evaluate(cx: &Context<'_>, request: Evaluate) -> Result<EvaluateResult> {
    let (selector, frame) =
        (Selector::optional(&request.selector)?, Selector::optional(&request.frame)?);
    let (page, call) = (cx.page().await?, cx.call);
    let hold = async |selector: &Selector| {
        let Located { context, value: key } =
            page.locate(call, selector, &Ask::new("hold", json!({}))).await?;
        Ok::<_, Error>(Element { context, key })
    };

    let mut frame_id = None;
    if !frame.steps.is_empty() {
        let no_frame = || Error::not_possible("`frame` names something that is not a frame");
        frame_id = Some(page.frame_of(&hold(&frame).await?).await?.ok_or_else(no_frame)?);
    }
    let mut element = None;
    if !selector.steps.is_empty() {
        let held = hold(&Selector { frame: frame_id, ..selector }).await?;
        element = Some(
            page.in_main_world(&held)
                .await?
                .ok_or_else(|| Error::new(Reason::StaleRef, "the element went away"))?,
        );
        frame_id = Some(held.context.frame);
    }
    let world = match frame_id {
        Some(frame) => Some(
            page.unless_blocked(page.tab.until(|state| {
                state.debugger.as_ref()?.context(&frame, browser::World::Main).cloned().map(Ok)
            }))
            .await?,
        ),
        None => None,
    };
    let args: Vec<_> = request.args.into_iter().map(structs::from_value).collect();
    let script = Script {
        source: &request.expression,
        world,
        args,
        element: element.as_ref().map(|it| it.id.as_str()),
    };

    page.check()?;
    call.set_acted(true);
    call.blocked_by("the script did not finish");
    let json = match script.run(&page, call).await {
        // The dialog that it opened is reported as an effect.
        Err(error) if error.reason == Reason::DialogOpen => return Ok(EvaluateResult::default()),
        outcome => outcome?,
    };
    Ok(EvaluateResult { result: Some(returned(cx, json, request.as_json).await?) })
}

async fn returned(cx: &Context<'_>, json: String, as_json: bool) -> Result<Returned> {
    if json.len() > MAX_INLINE_BYTES {
        return cx.core.files.save("result.json", json.into_bytes()).await.map(Returned::File);
    }
    let value = (!as_json).then(|| structs::to_value(serde_json::from_str(&json).ok()?)).flatten();
    Ok(value
        .filter(|value| value.encoded_len() <= MAX_INLINE_BYTES)
        .map_or(Returned::Json(json), Returned::Value))
}
