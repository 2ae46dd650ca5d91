//! Returns a page's text, Markdown or HTML.

use serde_json::json;
use tabwire_proto::v1::{GetHtml, ReadText, TextResult};
use tokio::task::spawn_blocking;

use super::{frames::Stitch, markdown::Prose, paging::Window};
use crate::{
    actions::Context,
    call::Call,
    error::{Error, Result},
    page::{Ask, Page, Selector},
};

fn stitch<'a>(page: &'a Page, call: &'a Call, ask: Ask) -> Stitch<'a> {
    Stitch { page, call, ask, note: |why| format!("[{why}]") }
}

pub async fn read_text(cx: &Context<'_>, request: ReadText) -> Result<TextResult> {
    let window = Window::new(request.offset, request.max_chars)?;
    let selector = Selector::optional(&request.selector)?;
    let (page, call) = (&cx.page().await?, cx.call);
    let mut text = if request.markdown {
        let prose: Prose = page.locate(call, &selector, &Ask::new("prose", json!({}))).await?.value;
        spawn_blocking(move || prose.into_markdown()).await.map_err(Error::internal)??
    } else {
        stitch(page, call, Ask::new("readText", json!({}))).text(&selector).await?
    };
    // Nobody sees these on a page, and a terminal would obey them.
    text.retain(|char| !char.is_control() || matches!(char, '\n' | '\t'));
    Ok(window.of(&text))
}

pub async fn get_html(cx: &Context<'_>, request: GetHtml) -> Result<TextResult> {
    let window = Window::new(request.offset, request.max_chars)?;
    let selector = Selector::optional(&request.selector)?;
    let ask = Ask::new("getHtml", json!({ "inner": request.inner }));
    let (page, call) = (&cx.page().await?, cx.call);
    Ok(window.of(&stitch(page, call, ask).text(&selector).await?))
}
