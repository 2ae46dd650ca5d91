//! Sending a tab to a page: by URL, through its history, or again.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};
use tabwire_proto::v1::{LoadState, Navigate, OpenTab, PageInfo, Reload, Traverse};
use tokio::time::timeout;
use url::{Host, Url};

use super::Context;
use crate::{
    browser::{self, Happening, Mark, Progress, Tab},
    error::{Error, Reason, Result, clip},
    events::network,
    page::{NO_BODY, Page, load_failure},
};

const ERROR_PAGE_LIMIT: Duration = Duration::from_secs(5);

/// Reads a URL as people type it: `localhost:3000` and `example.com` have no scheme.
pub fn destination(cx: &Context<'_>, text: &str) -> Result<Url> {
    let text = text.trim();
    let invalid = |why: &dyn ToString| {
        Error::invalid(format!("{:?} is not a URL: {}", clip(text, 100), why.to_string()))
    };
    let after_colon = text
        .split_once(':')
        .map_or("", |(_, rest)| rest.split(['/', '?', '#']).next().unwrap_or(rest));
    let has_port = after_colon.parse::<u16>().is_ok();
    let url = match Url::parse(text) {
        Ok(url) if !has_port => url,
        _ if text.starts_with(['/', '.']) => return Err(invalid(&"it has no host")),
        Err(error) if text.contains("://") && error != url::ParseError::RelativeUrlWithoutBase => {
            return Err(invalid(&error));
        }
        _ => {
            let plain = Url::parse(&format!("http://{text}")).map_err(|error| invalid(&error))?;
            let is_local = |name: &str| {
                !name.contains('.') || name.ends_with(".localhost") || name.ends_with(".local")
            };
            let is_public = matches!(plain.host(), Some(Host::Domain(name)) if !is_local(name));
            match plain.port() {
                Some(443) => {
                    Url::parse(&format!("https://{text}")).map_err(|error| invalid(&error))?
                }
                None if is_public && !has_port => {
                    Url::parse(&format!("https://{text}")).map_err(|error| invalid(&error))?
                }
                _ => plain,
            }
        }
    };
    cx.check_destination(&url)?;
    Ok(url)
}

pub async fn open_tab(cx: &Context<'_>, request: OpenTab) -> Result<PageInfo> {
    let url = (!request.url.is_empty()).then(|| destination(cx, &request.url)).transpose()?;
    let tab = cx.enter(cx.core.sessions.open_tab(cx.call, cx.browser).await?).await?;
    if request.active {
        tab.activate(true).await?;
    }
    match url {
        Some(url) => load(cx, &url, request.wait_until()).await,
        None => cx.page().await?.info(cx.call).await,
    }
}

pub async fn navigate(cx: &Context<'_>, request: Navigate) -> Result<PageInfo> {
    let url = destination(cx, &request.url)?;
    let is_theirs = |tab: &Arc<Tab>| !matches!(tab.state().owner, Some((_, false)));
    let tab = match cx.named_or_current().await? {
        Some(tab) if cx.tab_id.is_some() || request.adopt || !is_theirs(&tab) => tab,
        _ => cx.core.sessions.open_tab(cx.call, cx.browser).await?,
    };
    let tab = cx.enter(tab).await?;
    if request.record_network {
        network::record(&tab, &cx.call.session);
    }
    load(cx, &url, request.wait_until()).await
}

/// Sends a command that navigates, and returns its reply unless the page asks whether to leave.
async fn start(
    cx: &Context<'_>,
    page: &Page,
    method: &str,
    params: Value,
) -> Result<(Mark, Started)> {
    page.check()
        .or_else(|error| if error.reason == Reason::TabCrashed { Ok(()) } else { Err(error) })?;
    let mark = page.tab.state().mark();
    cx.call.set_acted(true);
    cx.call.blocked_by("the server did not answer");
    tokio::select! {
        biased;
        reply = page.deliver("", method, &params) => Ok((mark, browser::parse(&reply?)?)),
        () = page.tab.until(|state| state.dialog().map(drop)) => Ok((mark, Started::default())),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Started {
    error_text: String,
    is_download: bool,
}

async fn load(cx: &Context<'_>, url: &Url, wait_until: LoadState) -> Result<PageInfo> {
    let begin = async || {
        let page = cx.page_even_if_stuck().await?;
        let begun = start(cx, &page, "Page.navigate", json!({ "url": url.as_str() })).await?;
        Ok::<_, Error>((page, begun))
    };
    let (page, (mark, started)) = match begin().await {
        // What cannot be debugged, such as a certificate warning, is left for a blank page first.
        Err(error) if error.reason == Reason::CannotAttach => {
            let (tab, blank) = (cx.tab().await?, "about:blank");
            tab.browser
                .call("tabs.update", (tab.chrome_id(), json!({ "url": blank })))
                .done()
                .await?;
            tab.until(|state| (state.info.url == blank || state.closed).then_some(())).await;
            begin().await?
        }
        begun => begun?,
    };
    match started.error_text.as_str() {
        "" | NO_BODY => arrive(cx, &page, mark, wait_until).await,
        _ if started.is_download => {
            page.tab.until(|state| state.has_download_since(mark).then_some(())).await;
            page.info(cx.call).await
        }
        code => {
            // Chrome's error page comes after this reply, and the next call must not take it for its own.
            let shown = async {
                page.loaded(mark, &page.main_frame().await?, Progress::Committed).await;
                Ok::<_, Error>(())
            };
            let _ = timeout(ERROR_PAGE_LIMIT.min(cx.call.time_left() / 2), shown).await;
            Err(load_failure(url.as_str(), code))
        }
    }
}

/// Waits for the navigation that began after `mark`. A dialog ends the wait, and is an effect.
async fn arrive(
    cx: &Context<'_>,
    page: &Page,
    mark: Mark,
    wait_until: LoadState,
) -> Result<PageInfo> {
    let began =
        |it: &Happening| matches!(it, Happening::LoadStarted(_) | Happening::Navigated { .. });
    page.tab
        .until(|state| {
            (state.since(mark).any(began) || state.loss().is_some() || state.dialog().is_some())
                .then_some(())
        })
        .await;
    page.tab.until(|state| (!state.crashed || state.loss().is_some()).then_some(())).await;
    cx.call.blocked_by("the page did not finish loading (`wait_until` can ask for less)");
    if let Ok(main) = page.main_frame().await {
        page.loaded(mark, &main, wait_until.into()).await;
    }
    page.check_load(mark)?;
    match page.info(cx.call).await {
        Err(error) if error.reason == Reason::DialogOpen => {
            let shown = page.tab.describe();
            Ok(PageInfo { url: shown.url, title: shown.title, status: 0 })
        }
        info => info,
    }
}

pub async fn reload(cx: &Context<'_>, request: Reload) -> Result<PageInfo> {
    let page = cx.page_even_if_stuck().await?;
    cx.check_reload(&page.tab)?;
    let (mark, _) =
        start(cx, &page, "Page.reload", json!({ "ignoreCache": request.bypass_cache })).await?;
    arrive(cx, &page, mark, request.wait_until()).await
}

pub async fn back(cx: &Context<'_>, request: Traverse) -> Result<PageInfo> {
    traverse(cx, -1, request).await
}

pub async fn forward(cx: &Context<'_>, request: Traverse) -> Result<PageInfo> {
    traverse(cx, 1, request).await
}

async fn traverse(cx: &Context<'_>, by: isize, request: Traverse) -> Result<PageInfo> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct History {
        current_index: usize,
        entries: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        id: i64,
        url: String,
    }
    let page = cx.page().await?;
    let history: History = page.cdp("", "Page.getNavigationHistory", &json!({})).await?;
    let entry =
        history.current_index.checked_add_signed(by).and_then(|index| history.entries.get(index));
    let entry = entry
        .ok_or_else(|| Error::not_possible("the tab's history has no page in that direction"))?;
    destination(cx, &entry.url)?;
    let (mark, _) =
        start(cx, &page, "Page.navigateToHistoryEntry", json!({ "entryId": entry.id })).await?;
    // A page from the back/forward cache is announced after its load has stopped, but before this
    // is answered. `arrive` tells of whatever goes wrong.
    let _ = page.cdp::<IgnoredAny>("", "Runtime.getIsolateId", &json!({})).await;
    arrive(cx, &page, mark, request.wait_until()).await
}
