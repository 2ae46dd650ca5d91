//! Runs the commands that change the page from within the page script, as a fill does.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Ask, Located, Page, Selector,
    confirm::{guard_id, reported},
};
use crate::{
    browser::Happening,
    call::Call,
    error::{Reason, Result},
};

impl Page {
    /// Runs a command that changes the page itself, and reports just before each change.
    pub async fn act<T: DeserializeOwned>(
        &self,
        call: &Call,
        selector: &Selector,
        name: &'static str,
        mut args: Value,
    ) -> Result<Acted<T>> {
        let (id, mark, had_acted) = (guard_id(), self.tab.state().mark(), call.has_acted());
        args["id"] = id.into();
        let ask = Ask::new(name, args);
        let navigated =
            || self.tab.state().since(mark).any(|it| matches!(it, Happening::Navigated { .. }));
        loop {
            call.set_acted(true);
            let attempt = self.try_locate(call, selector, &ask).await;
            let changes = reported(&self.tab.state(), mark, id).map_or(0, |last| last.arrived + 1);
            match attempt {
                Ok(Ok(located)) => {
                    self.settle(call, mark, &located.context.frame).await?;
                    return Ok(Acted::Finished(located));
                }
                Err(error) if changes > 0 && error.reason == Reason::DialogOpen => {
                    return Ok(Acted::Unfinished { changes });
                }
                Err(error) => return Err(error),
                Ok(Err(_)) if changes > 0 && navigated() => {
                    return Ok(Acted::Unfinished { changes });
                }
                // Setting a value twice does no harm, so after a detach it is simply set again.
                Ok(Err(obstacle)) => {
                    call.set_acted(had_acted || changes > 0);
                    call.pause(obstacle).await;
                }
            }
        }
    }
}

pub enum Acted<T> {
    Finished(Located<T>),
    /// It made this many changes, of which the last opened a dialog or left the page.
    Unfinished {
        changes: usize,
    },
}
