//! Follows a tab's JavaScript worlds, and hears the page script's reports.

use super::{BINDING, CdpSession, Context, FrameId, Happening, Raw, Tab, WORLD, World, parse};
use crate::error::Result;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::sync::Arc;
use tabwire_native_host::EXTENSION_ID;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RuntimeEvent {
    context: ContextInfo,
    execution_context_unique_id: String,
    name: String,
    payload: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContextInfo {
    id: i64,
    unique_id: Arc<str>,
    origin: String,
    name: String,
    aux_data: ContextFrame,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContextFrame {
    frame_id: FrameId,
    is_default: bool,
}

impl Tab {
    pub(super) fn on_runtime_event(
        &self,
        session: &CdpSession,
        event: &str,
        params: &RawValue,
    ) -> Result<bool> {
        if event != "bindingCalled" && !event.starts_with("executionContext") {
            return Ok(true);
        }
        let details: RuntimeEvent = parse(params)?;
        let piece = details.payload.strip_prefix("piece ").and_then(|it| it.split_once(' '));
        if let Some((name, text)) = piece.filter(|_| details.name == BINDING) {
            self.on_piece(name, text.into());
            return Ok(false);
        }
        let mut ours = false;
        self.track(|debugger| {
            let contexts = &mut debugger.contexts;
            match event {
                "executionContextCreated" => {
                    let context = details.context.into_context(session, params.to_owned());
                    ours = context.world.is_ours();
                    contexts.retain(|other| other.unique_id != context.unique_id);
                    contexts.push(context);
                }
                "executionContextDestroyed" => {
                    let mut gone = contexts
                        .extract_if(.., |it| *it.unique_id == details.execution_context_unique_id);
                    ours = gone.any(|context| context.world.is_ours());
                }
                "executionContextsCleared" => {
                    contexts.retain(|context| context.session != *session)
                }
                _ if details.name == BINDING => {
                    ours = true;
                    return Some(Happening::Report(details.payload));
                }
                _ => {}
            }
            None
        });
        Ok(!ours)
    }
}

impl ContextInfo {
    fn into_context(self, session: &CdpSession, announcement: Raw) -> Context {
        let world = match self.origin.strip_prefix("chrome-extension://") {
            _ if self.aux_data.is_default => World::Main,
            Some(EXTENSION_ID) => World::ContentScript,
            None if self.name == WORLD => World::Isolated,
            _ => World::Other,
        };
        let (session, frame, announcement) =
            (Arc::clone(session), self.aux_data.frame_id, Arc::new(announcement));
        Context { session, frame, world, id: self.id, unique_id: self.unique_id, announcement }
    }
}
