//! The keyboard: focuses an element, sends keys, and makes sure that no other element gets them.

use std::mem;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Element, Page, Selector,
    confirm::{Input, Seen, Verdict},
    keys::{Chord, Key},
};
use crate::{call::Call, error::Result};

/// A long text goes in batches, so that a cancelled call stops typing.
const KEYS_PER_BATCH: usize = 256;

fn key_events<'a>(chords: impl IntoIterator<Item = &'a Chord>) -> Vec<Input> {
    chords
        .into_iter()
        .flat_map(Chord::events)
        .map(|event| ("Input.dispatchKeyEvent", event))
        .collect()
}

impl Page {
    /// Focuses the element or, with no steps, finds the one that has the focus; then sends the
    /// commands once. The guard expects `args.keys` key presses, or without any, inserted text.
    async fn send_keys(
        &self,
        call: &Call,
        selector: &Selector,
        args: Value,
        commands: &[Input],
    ) -> Result<(Element, Verdict)> {
        #[derive(Deserialize)]
        struct Focused {
            key: u64,
        }
        let mut early = commands;
        loop {
            let arming = ("takeKeys", args.clone());
            let (mut armed, Focused { key }) =
                match self.try_arm(call, selector, arming, mem::take(&mut early)).await? {
                    Ok(focused) => focused,
                    Err(obstacle) => {
                        call.pause(obstacle).await;
                        continue;
                    }
                };
            let element = Element { context: armed.context.clone(), key };
            let outward = ("fenceKeys", json!({ "id": armed.id }));
            match self.carry_up(call, &element.context.frame, outward, &mut armed.fences).await? {
                Ok(_) => return Ok((element, armed.send(call, commands).await?)),
                Err(obstacle) => call.pause(obstacle).await,
            }
        }
    }

    /// Sends input that is all or nothing until it arrives, and waits for what it sets off.
    async fn send_whole(
        &self,
        call: &Call,
        selector: &Selector,
        args: Value,
        commands: &[Input],
    ) -> Result<()> {
        let mark = self.tab.state().mark();
        loop {
            match self.send_keys(call, selector, args.clone(), commands).await? {
                (element, Verdict { seen: Seen::Hit, .. }) => {
                    return self.settle(call, mark, &element.context.frame).await;
                }
                (_, verdict) => call.pause(obstacle(verdict)).await,
            }
        }
    }

    pub async fn press(&self, call: &Call, selector: &Selector, chord: &Chord) -> Result<()> {
        self.send_whole(call, selector, json!({ "keys": chord.0.len() }), &key_events([chord]))
            .await
    }

    /// Inserts text as an input method would, with no key events.
    pub async fn insert_text(&self, call: &Call, selector: &Selector, text: &str) -> Result<()> {
        self.send_whole(
            call,
            selector,
            json!({ "keys": 0 }),
            &[("Input.insertText", json!({ "text": text }))],
        )
        .await
    }

    /// Types text key by key. If the focus is stolen on the way, it is taken back.
    pub async fn type_text(&self, call: &Call, selector: &Selector, text: &str) -> Result<()> {
        let chars: Vec<char> = text.replace("\r\n", "\n").chars().collect();
        let (mut rest, mut selector) = (&chars[..], selector.clone());
        while !rest.is_empty() {
            // Enter and Tab may navigate or move the focus, so each ends a batch.
            let end = rest.iter().position(|char| matches!(char, '\n' | '\r' | '\t'));
            let batch = &rest[..end.map_or(rest.len(), |at| at + 1).min(KEYS_PER_BATCH)];
            let chords: Vec<_> = batch.iter().map(|&char| Chord(vec![Key::typing(char)])).collect();
            let mark = self.tab.state().mark();
            let args = json!({ "keys": batch.len(), "typing": true });
            let (element, verdict) =
                self.send_keys(call, &selector, args, &key_events(&chords)).await?;

            if verdict.seen == Seen::Hit {
                rest = &rest[batch.len()..];
                self.settle(call, mark, &element.context.frame).await?;
                // The rest follows the focus only where typing is meant to move it.
                selector = if verdict.detail == "moved" || batch.ends_with(&['\t']) {
                    Selector::default()
                } else {
                    Selector::held(&element)
                };
            } else {
                rest = &rest[verdict.arrived.min(batch.len())..];
                if selector.steps.is_empty() {
                    selector = Selector::held(&element);
                }
                call.pause(obstacle(verdict)).await;
            }
        }
        Ok(())
    }
}

fn obstacle(verdict: Verdict) -> String {
    if verdict.detail.is_empty() {
        "the keys did not reach the page".into()
    } else {
        verdict.detail
    }
}
