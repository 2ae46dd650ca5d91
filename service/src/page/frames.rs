//! Moves between the page script's elements, CDP's objects and frames.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Ask, Attempt, Element, Page, is_document_gone};
use crate::{
    browser::{Context, FrameId, TabState},
    call::Call,
    error::Result,
    events::console::RemoteObject,
};

/// A frame that is stuck for longer is left out.
const LISTING_LIMIT: Duration = Duration::from_secs(2);

/// For each frame that was entered, the element that holds it. That never changes.
#[derive(Default)]
struct Owners(Mutex<HashMap<FrameId, Element>>);

#[derive(Deserialize)]
struct Evaluated {
    #[serde(alias = "object")]
    result: RemoteObject,
}

#[derive(Deserialize)]
struct Described {
    node: Node,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    backend_node_id: i64,
    frame_id: Option<FrameId>,
}

/// A JavaScript object that CDP keeps alive until this is dropped.
pub struct Object<'a> {
    page: &'a Page,
    session: Arc<str>,
    pub id: String,
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        self.page.tab.tell(&self.session, "Runtime.releaseObject", &json!({ "objectId": self.id }));
    }
}

/// Turns the loss of a document into `None`.
fn unless_gone<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if is_document_gone(&error) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Page {
    /// Takes charge of an object that a command returned.
    pub fn object(&self, session: &Arc<str>, id: String) -> Object<'_> {
        Object { page: self, session: Arc::clone(session), id }
    }

    async fn object_from(
        &self,
        session: &Arc<str>,
        method: &str,
        params: Value,
    ) -> Result<Option<Object<'_>>> {
        let evaluated: Option<Evaluated> = unless_gone(self.cdp(session, method, &params).await)?;
        Ok(evaluated.and_then(|it| it.result.object_id).map(|id| self.object(session, id)))
    }

    async fn node(&self, Element { context, key }: &Element) -> Result<Option<Node>> {
        let params = json!({ "functionDeclaration": "tabwire.held", "arguments": [{ "value": key }], "uniqueContextId": context.unique_id });
        let Some(object) =
            self.object_from(&context.session, "Runtime.callFunctionOn", params).await?
        else {
            return Ok(None);
        };
        let described = self
            .cdp::<Described>(
                &context.session,
                "DOM.describeNode",
                &json!({ "objectId": object.id }),
            )
            .await;
        Ok(unless_gone(described)?.map(|described| described.node))
    }

    /// The id by which CDP's `DOM` methods take an element; `None` if it is gone.
    pub async fn backend_node_id(&self, element: &Element) -> Result<Option<i64>> {
        Ok(self.node(element).await?.map(|node| node.backend_node_id))
    }

    /// The element as the page's own scripts see it; `None` if it is gone.
    pub async fn in_main_world(&self, element: &Element) -> Result<Option<Object<'_>>> {
        let Some(node) = self.backend_node_id(element).await? else { return Ok(None) };
        self.object_from(
            &element.context.session,
            "DOM.resolveNode",
            json!({ "backendNodeId": node }),
        )
        .await
    }

    /// The frame inside an iframe element; `None` if it has none yet.
    pub async fn frame_of(&self, element: &Element) -> Result<Option<FrameId>> {
        let is_it = |owner: &Element| {
            owner.key == element.key && owner.context.unique_id == element.context.unique_id
        };
        let known = self
            .owners()
            .0
            .lock()
            .iter()
            .find(|(_, owner)| is_it(owner))
            .map(|(frame, _)| Arc::clone(frame));
        if known.is_some() {
            return Ok(known);
        }
        let frame = self.node(element).await?.and_then(|node| node.frame_id);
        self.owners().0.lock().extend(frame.clone().map(|frame| (frame, element.clone())));
        Ok(frame)
    }

    /// The owners of the frames that still exist.
    fn owners(&self) -> Arc<Owners> {
        let (owners, state) = (self.tab.data::<Owners>(), self.tab.state());
        owners.0.lock().retain(|frame, _| {
            state.debugger.as_ref().is_some_and(|it| it.frames.contains_key(frame))
        });
        owners
    }

    pub fn parent_of(&self, frame: &str) -> Option<FrameId> {
        self.tab.state().debugger.as_ref()?.frames.get(frame)?.parent.clone()
    }

    async fn owner_of(&self, frame: &FrameId, parent: &str) -> Result<Option<Element>> {
        let Some(context) = self.world(parent).await? else { return Ok(None) };
        let known = self.owners().0.lock().get(frame).cloned();
        if let Some(owner) = known.filter(|owner| owner.context.unique_id == context.unique_id) {
            return Ok(Some(owner));
        }
        let session = &context.session;
        let owner =
            self.cdp::<Node>(session, "DOM.getFrameOwner", &json!({ "frameId": frame })).await;
        let Some(node) = unless_gone(owner)? else { return Ok(None) };
        let params =
            json!({ "backendNodeId": node.backend_node_id, "executionContextId": context.id });
        let Some(object) = self.object_from(session, "DOM.resolveNode", params).await? else {
            return Ok(None);
        };
        let params = json!({ "functionDeclaration": "tabwire.hold", "objectId": object.id, "arguments": [{ "objectId": object.id }] });
        let held: Option<Evaluated> =
            unless_gone(self.cdp(session, "Runtime.callFunctionOn", &params).await)?;
        let owner =
            held.and_then(|held| held.result.value?.as_u64()).map(|key| Element { context, key });
        self.owners().0.lock().extend(owner.clone().map(|owner| (Arc::clone(frame), owner)));
        Ok(owner)
    }

    /// Just after an attach, waits until Chrome has listed the cross-site frames.
    pub async fn frames_listed(&self) {
        let is_listed =
            |state: &TabState| state.debugger.as_ref().is_none_or(|it| it.knows_all_frames());
        let _ =
            timeout(LISTING_LIMIT, self.tab.until(|state| is_listed(state).then_some(()))).await;
    }

    /// Whether there is a frame besides the main one, or Chrome may yet list one.
    pub fn may_have_subframes(&self) -> bool {
        let state = self.tab.state();
        state.debugger.as_ref().is_some_and(|it| it.frames.len() > 1 || !it.knows_all_frames())
    }

    /// Every frame but the main one.
    pub async fn subframes(&self) -> Vec<FrameId> {
        self.frames_listed().await;
        let state = self.tab.state();
        let frames = state.debugger.iter().flat_map(|debugger| &debugger.frames);
        frames.filter(|(_, frame)| frame.parent.is_some()).map(|(id, _)| Arc::clone(id)).collect()
    }

    /// Carries a value from a frame up to the main one. In each ancestor, the command gets the
    /// `key` of the frame's element and the `value` so far, and returns the next. Those
    /// ancestors' contexts are added to `visited`.
    pub async fn carry_up(
        &self,
        call: &Call,
        frame: &FrameId,
        (command, mut args): (&'static str, Value),
        visited: &mut Vec<Context>,
    ) -> Result<Attempt<Value>> {
        let mut frame = Arc::clone(frame);
        args["deadline"] = call.deadline_ms().into();
        while let Some(parent) = self.parent_of(&frame) {
            let Some(owner) = self.owner_of(&frame, &parent).await? else {
                return Ok(Err("its frame went away".into()));
            };
            args["key"] = owner.key.into();
            args["value"] =
                match self.try_in(&owner.context, &Ask::new(command, args.clone())).await? {
                    Ok(value) => value,
                    Err(obstacle) => return Ok(Err(obstacle)),
                };
            visited.push(owner.context);
            frame = parent;
        }
        Ok(Ok(args["value"].take()))
    }
}
