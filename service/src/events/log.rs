//! One log for all subscribers, bounded in bytes. Each reads from its own position, so a slow one
//! delays nobody.

use std::{collections::VecDeque, sync::Arc, time::SystemTime};

use serde_json::Value;
use tabwire_proto::v1::gap::Cause;
use tokio::sync::watch;

use super::network::Finished;
use crate::{
    browser::{Tab, TabId},
    call::now_ms,
    counters,
    error::{Error, Reason, Result, clip},
    files::MAX_INLINE_BYTES,
    policy::{Caller, Source},
};

/// What an entry costs beyond its text.
const ENTRY_BYTES: usize = 256;

/// How many entries there had been at some moment.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub struct Position(u64);

pub enum Content {
    Event {
        cdp_session: Box<str>,
        kind: Box<str>,
        /// A `String` can hold twice its length, which the log's limit would not count.
        params: Box<str>,
        truncated: bool,
    },
    /// Events were missed before this: those of `domain`, or without one, all of them.
    Gap { cause: Cause, domain: Option<Box<str>> },
}

pub struct Entry {
    pub tab: Option<TabId>,
    pub session: Option<Arc<str>>,
    /// Only for those who subscribe by session; the others have had it.
    pub session_only: bool,
    pub source: Source,
    pub time: SystemTime,
    pub content: Content,
    /// Given for a `network.finished` event.
    pub finished: Option<Box<Finished>>,
}

impl Content {
    pub fn event(cdp_session: &str, kind: &str, params: String) -> Content {
        let truncated = params.len() > MAX_INLINE_BYTES;
        let params = if truncated { cut_short(&params) } else { params }.into();
        Content::Event { cdp_session: cdp_session.into(), kind: kind.into(), params, truncated }
    }
}

/// Whether an event's type is one of CDP's; ours are in lower case.
pub fn is_raw(kind: &str) -> bool {
    kind.starts_with(char::is_uppercase)
}

/// The same JSON with its long strings and lists cut, so that it fits a message.
fn cut_short(json: &str) -> String {
    fn cut(value: &mut Value, limit: usize) {
        match value {
            Value::String(text) if text.len() > limit => *text = clip(text, limit),
            Value::Array(items) => {
                items.truncate(limit / 16);
                items.iter_mut().for_each(|item| cut(item, limit));
            }
            Value::Object(fields) => fields.values_mut().for_each(|item| cut(item, limit)),
            _ => {}
        }
    }
    let fitting = serde_json::from_str(json).ok().and_then(|mut value: Value| {
        [1 << 20, 1 << 14, 1 << 8].into_iter().find_map(|limit| {
            cut(&mut value, limit);
            Some(value.to_string()).filter(|json| json.len() <= MAX_INLINE_BYTES)
        })
    });
    fitting.unwrap_or_else(|| "{}".into())
}

impl Entry {
    /// An entry about no tab in particular.
    pub fn general(content: Content) -> Entry {
        Entry {
            tab: None,
            session: None,
            session_only: false,
            source: Source::default(),
            time: SystemTime::now(),
            content,
            finished: None,
        }
    }

    pub fn of(tab: &Tab, content: Content) -> Entry {
        let session = tab.state().owner.as_ref().map(|(name, _)| Arc::clone(name));
        let source = match &content {
            Content::Event { cdp_session, .. } if !cdp_session.is_empty() => {
                tab.source_in(cdp_session, None)
            }
            _ => tab.source(),
        };
        Entry { tab: Some(tab.id), session, source, ..Entry::general(content) }
    }

    /// Whether the caller may see it. Raw CDP events take unrestricted access.
    pub fn is_for(&self, caller: &Caller) -> bool {
        #[derive(serde::Deserialize)]
        struct About {
            #[serde(default)]
            url: String,
        }
        caller.sees(&self.source)
            && match &self.content {
                Content::Event { kind, .. } if is_raw(kind) => caller.is_unrestricted(),
                Content::Event { params, .. } if caller.has_site_rules() => {
                    serde_json::from_str(params).is_ok_and(|About { url }| caller.allows(&url))
                }
                _ => true,
            }
    }

    fn bytes(&self) -> usize {
        let bytes = |content: &Content| match content {
            Content::Event { params, .. } => ENTRY_BYTES + params.len(),
            Content::Gap { .. } => ENTRY_BYTES,
        };
        let with_body = self.finished.as_ref().and_then(|finished| finished.with_body.as_ref());
        bytes(&self.content) + with_body.map_or(0, bytes)
    }
}

#[derive(Default)]
struct Entries {
    kept: VecDeque<Arc<Entry>>,
    dropped: u64,
    bytes: usize,
}

impl Entries {
    fn head(&self) -> Position {
        Position(self.dropped + self.kept.len() as u64)
    }
}

#[derive(Clone)]
pub struct Log {
    entries: watch::Sender<Entries>,
    limit: usize,
    node: String,
    /// Tells this run's cursors from an earlier one's.
    epoch: String,
}

/// The entries after a position.
pub struct Batch {
    /// If some were dropped before they were read, the position of the last of those.
    pub lost_through: Option<Position>,
    pub entries: Vec<(Position, Arc<Entry>)>,
}

impl Log {
    pub fn new(node: String, limit: usize) -> Log {
        let epoch = tabwire_home::random_id().split_off(24);
        Log { entries: watch::Sender::default(), limit, node, epoch }
    }

    pub fn append(&self, entry: Entry) {
        counters::EVENTS.add();
        self.entries.send_modify(|entries| {
            entries.bytes += entry.bytes();
            entries.kept.push_back(Arc::new(entry));
            while entries.bytes > self.limit && entries.kept.len() > 1 {
                entries.bytes -= entries.kept.pop_front().map_or(0, |oldest| oldest.bytes());
                entries.dropped += 1;
            }
        });
    }

    pub fn head(&self) -> Position {
        self.entries.borrow().head()
    }

    pub fn read(&self, after: Position, most: usize) -> Batch {
        let entries = self.entries.borrow();
        let from = after.0.max(entries.dropped);
        let kept = entries.kept.range((from - entries.dropped) as usize..).take(most).cloned();
        Batch {
            lost_through: (from > after.0).then_some(Position(from)),
            entries: (from + 1..).map(Position).zip(kept).collect(),
        }
    }

    /// Waits until there is an entry after this position.
    pub async fn grown_past(&self, position: Position) {
        let _ = self.entries.subscribe().wait_for(|entries| entries.head() > position).await;
    }

    pub fn cursor(&self, position: Position) -> String {
        format!("{}-{}-{}", self.node, self.epoch, position.0)
    }

    /// The head's cursor with the time, which lets a `wait` place what the log never had.
    pub fn timed_cursor(&self) -> String {
        format!("{}.{:.0}", self.cursor(self.head()), now_ms())
    }

    /// When a cursor was made, in milliseconds since 1970, if it says.
    pub fn time_of(cursor: &str) -> Option<f64> {
        cursor.split_once('.')?.1.parse().ok().map(|ms: u64| ms as f64)
    }

    /// A cursor's position, or `None` if it is from before the service restarted.
    pub fn position(&self, cursor: &str) -> Result<Option<Position>> {
        let invalid = |why| {
            Err(Error::new(
                Reason::InvalidCursor,
                format!("the cursor {:?} {why}", clip(cursor, 60)),
            ))
        };
        let untimed = Log::time_of(cursor).and(cursor.split('.').next()).unwrap_or(cursor);
        let parts: Vec<_> = untimed.splitn(3, '-').collect();
        match (&parts[..], parts.last().and_then(|count| count.parse().ok()).map(Position)) {
            (&[node, _, _], Some(_)) if node != self.node => {
                invalid("is from another machine or home")
            }
            (&[_, epoch, _], Some(_)) if epoch != self.epoch => Ok(None),
            (&[_, _, _], Some(position)) if position <= self.head() => Ok(Some(position)),
            _ => invalid("is not one that tabwire gave; pass a reply's `cursor` unchanged"),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn numbered(number: usize, padding: usize) -> Entry {
        Entry::general(Content::event("", &number.to_string(), " ".repeat(padding)))
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_reader_gets_each_entry_once_and_in_order_or_is_told_of_its_loss(
            steps in prop::collection::vec((0..3000usize, prop::option::of(1..5usize)), 1..200),
            limit in 0..20_000usize,
        ) {
            let log = Log::new("node".into(), limit);
            let mut cursor = log.cursor(log.head());
            let mut accounted = 0;
            for (number, (padding, read)) in steps.into_iter().enumerate() {
                log.append(numbered(number, padding));
                prop_assert!(log.entries.borrow().bytes <= limit.max(ENTRY_BYTES + padding));
                let Some(most) = read else { continue };
                let batch = log.read(log.position(&cursor)?.unwrap(), most);
                accounted = batch.lost_through.map_or(accounted, |lost| lost.0);
                prop_assert!(!batch.entries.is_empty());
                for (position, entry) in batch.entries {
                    let Content::Event { kind, .. } = &entry.content else { unreachable!() };
                    prop_assert_eq!(kind.parse(), Ok(accounted));
                    accounted += 1;
                    cursor = log.cursor(position);
                }
            }
        }
    }

    #[test]
    fn a_cursor_from_an_earlier_run_is_known_and_one_from_another_node_is_refused() {
        let cursor = Log::new("a".into(), 1).cursor(Position(7));
        assert_eq!(Log::new("a".into(), 1).position(&cursor).unwrap(), None);
        assert_eq!(
            Log::new("b".into(), 1).position(&cursor).unwrap_err().reason,
            Reason::InvalidCursor
        );
    }
}
