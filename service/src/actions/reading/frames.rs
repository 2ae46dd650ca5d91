//! Reads the frames inside a page, without letting one that is stuck hold up the rest.

use std::time::Duration;

use serde::{Deserialize, de::DeserializeOwned};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    browser::Pieces,
    call::Call,
    error::{Error, Reason, Result},
    page::{Ask, Attempt, Element, Located, Page, Selector},
};

/// How long a frame may take to answer.
const ANSWER_LIMIT: Duration = Duration::from_secs(5);

/// How often to look at a frame that is between documents.
const LOAD_TRIES: usize = 15;
const LOAD_POLL: Duration = Duration::from_millis(20);

/// A part of a document's text.
#[derive(Deserialize)]
#[serde(untagged)]
enum Part {
    Text(String),
    SentAhead { piece: String },
    Frame { frame: u64, indent: usize },
}

/// Runs a command on the whole document in a frame element, or says why that could not be done.
pub async fn ask_frame<T: DeserializeOwned>(
    page: &Page,
    call: &Call,
    owner: &Element,
    ask: &Ask,
) -> Result<Attempt<Located<T>>> {
    let started = Instant::now();
    let answer = async {
        for _ in 0..LOAD_TRIES {
            if let Some(frame) = page.frame_of(owner).await?
                && let Ok(located) = page.try_locate(call, &Selector::in_frame(&frame), ask).await?
            {
                return Ok(Ok(located));
            }
            page.frames_listed().await;
            sleep(LOAD_POLL).await;
        }
        Ok(Err("this frame has no document that can be read".into()))
    };
    // Half of the time that is left stays for the other frames.
    let limit = ANSWER_LIMIT.min(call.deadline.saturating_duration_since(started) / 2);
    match timeout(limit, answer).await {
        Err(_) => Ok(Err("this frame did not answer".into())),
        Ok(Err(Error { reason: Reason::Policy, message, .. })) => Ok(Err(message)),
        Ok(outcome) => outcome,
    }
}

/// A command whose text has gaps for frames, which the same command fills.
pub struct Stitch<'a> {
    pub page: &'a Page,
    pub call: &'a Call,
    pub ask: Ask,
    /// What to write for a frame that cannot be read, given the reason.
    pub note: fn(&str) -> String,
}

impl Stitch<'_> {
    pub async fn text(&self, selector: &Selector) -> Result<String> {
        let pieces = self.page.tab.collect_pieces();
        self.join(self.page.locate(self.call, selector, &self.ask).await?, &pieces).await
    }

    async fn join(
        &self,
        Located { context, value: parts }: Located<Vec<Part>>,
        pieces: &Pieces,
    ) -> Result<String> {
        let mut text = String::new();
        for part in parts {
            match part {
                Part::Text(part) => text += &part,
                Part::SentAhead { piece } => {
                    text += &pieces
                        .take(&piece)
                        .ok_or_else(|| Error::internal("Chrome lost a part of the text"))?;
                }
                Part::Frame { frame: key, indent } => {
                    let owner = Element { context: context.clone(), key };
                    let inner = match ask_frame(self.page, self.call, &owner, &self.ask).await? {
                        Ok(parts) => Box::pin(self.join(parts, pieces)).await?,
                        Err(why) => (self.note)(&why),
                    };
                    let indent = " ".repeat(indent);
                    text.extend(inner.split_inclusive('\n').flat_map(|line| [&indent, line]));
                }
            }
        }
        Ok(text)
    }
}
