//! A change that the page script makes in a tab's documents, and takes back when this is dropped.

use std::sync::Arc;

use serde_json::json;

use super::Page;
use crate::browser::{Tab, World};

/// Made before the command that takes its id, so that a call that is cut off leaves nothing behind.
pub struct Change {
    tab: Arc<Tab>,
    pub id: String,
}

impl Page {
    pub fn change(&self) -> Change {
        Change { tab: Arc::clone(&self.tab), id: tabwire_home::random_id().split_off(24) }
    }
}

impl Drop for Change {
    fn drop(&mut self) {
        let contexts = self.tab.state().debugger.as_ref().map(|debugger| debugger.contexts.clone());
        let Some(contexts) = contexts else {
            // The extension reaches the page script's world without the debugger.
            return drop(self.tab.browser.call("undoChanges", (self.tab.chrome_id(), &self.id)));
        };
        for context in contexts {
            if matches!(context.world, World::ContentScript | World::Isolated) {
                let params = json!({
                    "functionDeclaration": "tabwire.undo",
                    "arguments": [{ "value": self.id }],
                    "uniqueContextId": context.unique_id,
                    "silent": true,
                });
                self.tab.insist(&context.session, "Runtime.callFunctionOn", &params);
            }
        }
    }
}
