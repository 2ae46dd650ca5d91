//! One subscriber's stream: its start, its events, its gaps and its end.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use prost::Message;
use tabwire_proto::{
    json,
    v1::{
        Event, Gap, StreamEventsRequest, StreamEventsResponse,
        event::Payload,
        gap::Cause,
        stream_events_response::{Kind, Progress, Started},
    },
};
use tokio::time::{Instant, timeout_at};

use super::{
    Content, Entry, Events, Position, cover::Covering, filter::Filter, log::is_raw,
    network::Finished,
};
use crate::{
    browser::TabId,
    call::Call,
    error::{Error, Reason, Result},
    files::MAX_INLINE_BYTES,
    policy::{Caller, Need},
};

const PROGRESS_EVERY: Duration = Duration::from_secs(2);
const BATCH: usize = 256;

pub struct Subscription {
    events: Arc<Events>,
    caller: Arc<Caller>,
    filter: Filter,
    as_json: bool,
    /// How many more events the subscriber wants, if it set a limit.
    remaining: Option<u32>,
    position: Position,
    /// Messages that go before any from the log.
    opening: VecDeque<StreamEventsResponse>,
    unread: std::vec::IntoIter<(Position, Arc<Entry>)>,
    /// The tab of the last message, if that was a gap.
    last_gap: Option<TabId>,
    _covering: Option<Covering>,
}

impl Events {
    pub async fn subscribe(
        self: &Arc<Self>,
        call: &Call,
        request: &StreamEventsRequest,
    ) -> Result<Subscription> {
        let filter = Filter::new(request)?;
        if request.types.iter().any(|kind| is_raw(kind)) {
            call.caller.check_access(Need::Raw)?;
        }
        let most = u32::try_from(request.max_events)
            .map_err(|_| Error::invalid("`max_events` is negative"))?;
        let resumed =
            (!request.after.is_empty()).then(|| self.log.position(&request.after)).transpose()?;
        if let Some(id) = filter.tab {
            // What a tab did before it closed can still be read.
            match self.browsers.tab(call, id).await {
                Err(error) if resumed.flatten().is_none() => return Err(error),
                Err(_) => {}
                Ok(tab) => {
                    tab.browser.check_not_paused()?;
                    tab.check_exists_for(&call.caller)?;
                    tab.check_site_for(&call.caller)?;
                }
            }
        }
        let covering =
            if filter.needs_debugger { Some(Covering::start(self, &filter).await?) } else { None };

        let position = resumed.map_or(self.log.head(), Option::unwrap_or_default);
        let cursor =
            if resumed.is_some() { request.after.clone() } else { self.log.cursor(position) };
        let mut subscription = Subscription {
            events: Arc::clone(self),
            caller: Arc::clone(&call.caller),
            filter,
            as_json: request.as_json,
            remaining: (most > 0).then_some(most),
            position,
            opening: [StreamEventsResponse { cursor, kind: Some(Kind::Started(Started {})) }]
                .into(),
            unread: Default::default(),
            last_gap: None,
            _covering: covering,
        };
        if resumed == Some(None) {
            let restarted = subscription.message(gap(Cause::ServiceRestarted, None));
            subscription.opening.push_back(restarted);
        }
        Ok(subscription)
    }
}

impl Subscription {
    /// The next message, or `None` once the subscriber has had as many events as it wanted.
    pub async fn next(&mut self) -> Option<Result<StreamEventsResponse>> {
        if let Some(message) = self.opening.pop_front() {
            return Some(Ok(message));
        }
        let progress_due = Instant::now() + PROGRESS_EVERY;
        while self.remaining != Some(0) {
            if let Some((position, entry)) = self.unread.next() {
                self.position = position;
                match self.render(&entry) {
                    Some(kind) => return Some(Ok(self.message(kind))),
                    None => continue,
                }
            }
            // Without this, a subscriber that is far behind would keep the thread to itself.
            tokio::task::yield_now().await;
            let batch = self.events.log.read(self.position, BATCH);
            self.unread = batch.entries.into_iter();
            if let Some(lost) = batch.lost_through {
                self.position = lost;
                return Some(Ok(self.message(gap(Cause::HistoryGone, None))));
            }
            if self.unread.len() == 0 {
                if let Some(error) = self.ending() {
                    return Some(Err(error));
                }
                if timeout_at(progress_due, self.events.log.grown_past(self.position))
                    .await
                    .is_err()
                {
                    return Some(Ok(self.message(Kind::Progress(Progress {}))));
                }
            }
        }
        None
    }

    /// Why a stream on one tab cannot go on.
    fn ending(&self) -> Option<Error> {
        let id = self.filter.tab?;
        match self.events.browsers.find_tab(id) {
            Some(tab) => tab.state().loss().filter(|error| error.reason == Reason::CanceledByUser),
            None => Some(Error::new(Reason::TabNotFound, format!("tab {id} was closed"))),
        }
    }

    fn message(&self, kind: Kind) -> StreamEventsResponse {
        StreamEventsResponse { cursor: self.events.log.cursor(self.position), kind: Some(kind) }
    }

    fn render(&mut self, entry: &Entry) -> Option<Kind> {
        if !self.filter.covers(entry) || !entry.is_for(&self.caller) {
            return None;
        }
        let content = match entry.finished.as_deref() {
            Some(finished) if !self.filter.url.matches(&finished.url) => return None,
            Some(Finished { with_body: Some(content), .. }) if self.filter.bodies => content,
            _ => &entry.content,
        };
        match content {
            Content::Gap { cause, domain } => {
                let concerns = match domain {
                    Some(domain) => {
                        self.filter.domains.contains(&&**domain) && self.last_gap != entry.tab
                    }
                    None => entry.tab.is_none() || self.filter.needs_debugger,
                };
                self.last_gap = entry.tab.filter(|_| concerns && domain.is_none());
                concerns.then(|| gap(*cause, entry.tab))
            }
            Content::Event { cdp_session, kind, params, truncated } if self.filter.wants(kind) => {
                self.last_gap = None;
                self.remaining = self.remaining.map(|count| count - 1);
                let fields = (!self.as_json).then(|| json::parse_struct(params)).flatten();
                let fields = fields.filter(|fields| fields.encoded_len() <= MAX_INLINE_BYTES);
                Some(Kind::Event(Event {
                    tab_id: entry.tab.map_or(0, |id| id.0),
                    cdp_session: cdp_session.to_string(),
                    r#type: kind.to_string(),
                    time: Some(entry.time.into()),
                    payload: Some(
                        fields.map_or_else(
                            || Payload::ParamsJson(params.to_string()),
                            Payload::Params,
                        ),
                    ),
                    truncated: *truncated,
                }))
            }
            Content::Event { .. } => None,
        }
    }
}

fn gap(cause: Cause, tab: Option<TabId>) -> Kind {
    let message = match cause {
        Cause::HistoryGone | Cause::Unknown => "the log dropped events before they were read",
        Cause::DomainOff => "a domain that this stream needs was off until now",
        Cause::LinkDown => "the link to the browser was down",
        Cause::ServiceRestarted => "the service restarted",
        Cause::Detached => "the debugger was detached from the tab",
    };
    Kind::Gap(Gap {
        cause: cause.into(),
        tab_id: tab.map_or(0, |id| id.0),
        message: message.into(),
    })
}
