//! Runs a script and gets its value as JSON, in one round trip where its syntax allows.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use super::syntax::{is_nothing_but, is_worth_wrapping, needs_console};
use crate::{
    browser::{CdpSession, Context},
    call::Call,
    error::{Error, Reason, Result, clip},
    events::console::{Exception, RemoteObject},
    page::{Page, bundle::compact, is_document_gone},
};

static TO_JSON: LazyLock<String> =
    LazyLock::new(|| compact(include_str!("../../../injected/main-world/to-json.js")));

/// Leaves an element where one script can take it.
const HAND_OVER: &str = "function (key) {
    Object.defineProperty(window, key, { configurable: true, get: () => (delete window[key], this) });
}";

/// A caller's JavaScript, and where to run it.
#[derive(Default)]
pub struct Script<'a> {
    pub source: &'a str,
    /// The top frame's if not given.
    pub world: Option<Context>,
    pub args: Vec<Value>,
    /// The object id of an element to pass.
    pub element: Option<&'a str>,
}

/// Clears away an element that [`HAND_OVER`] left and that the script may not have taken.
struct HandedOver<'a> {
    script: &'a Script<'a>,
    page: &'a Page,
    key: Option<Value>,
}

impl Drop for HandedOver<'_> {
    fn drop(&mut self) {
        if let Some(key) = &self.key {
            let params = json!({ "expression": format!("delete window[{key}]"), "silent": true });
            let session = self.script.session();
            self.page.tab.tell(&session, "Runtime.evaluate", &self.script.in_world(params));
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluated {
    result: RemoteObject,
    exception_details: Option<Exception>,
}

impl Evaluated {
    fn unless_thrown(self) -> Result<RemoteObject> {
        match self.exception_details {
            Some(it) => Err(Error::new(Reason::ScriptException, clip(&it.thrown(), 1500))),
            None => Ok(self.result),
        }
    }

    /// Whatever [`wrapped`] code throws once it runs is a rejection.
    fn has_run(&self) -> bool {
        self.exception_details.as_ref().is_none_or(Exception::is_rejection)
    }
}

/// The source as an expression whose value goes through [`TO_JSON`], with its line numbers kept.
/// JavaScript names a nameless function after its key only if it is written right there.
fn wrapped(source: &str, arguments: &str) -> String {
    let given = format!("{{'<script>':({}\n)}}['<script>']", source.trim_end_matches(';'));
    format!("(async()=>{{return tabwireToJson({given},{arguments});{}}})()", *TO_JSON)
}

/// The text that [`TO_JSON`] gave.
fn json_in(result: RemoteObject) -> Result<String> {
    match result.value {
        Some(Value::String(json)) => Ok(json),
        _ => Err(Error::invalid(
            "with `args` or `selector`, the expression must be a function, such as `el => el.value`",
        )),
    }
}

/// A value that is no object, as JSON.
fn plain_json(result: RemoteObject) -> String {
    match (result.value, result.unserializable_value) {
        (Some(value), _) => value.to_string(),
        (_, Some(text)) if text.ends_with('n') || text == "-0" => text.trim_end_matches('n').into(),
        _ => "null".into(),
    }
}

impl Script<'_> {
    /// Runs it, and returns its value as JSON.
    pub async fn run(&self, page: &Page, call: &Call) -> Result<String> {
        let source = self.source.trim();
        if self.element.is_some() || !self.args.is_empty() {
            return self.call_function(page, call, source).await;
        }
        if is_worth_wrapping(source) {
            let tried = self.evaluate(page, call, &wrapped(source, ""), false).await?;
            if tried.has_run() {
                let result = tried.unless_thrown()?;
                return match result.object_id {
                    Some(_) => self.json_of(page, call, result).await,
                    None => json_in(result),
                };
            }
        }
        let evaluated = self.evaluate(page, call, source, needs_console(source)).await?;
        self.json_of(page, call, evaluated.unless_thrown()?).await
    }

    /// The script's own value as JSON. If the script is nothing but a function, that is called.
    async fn json_of(&self, page: &Page, call: &Call, mut result: RemoteObject) -> Result<String> {
        let Some(object) = result.object_id.take().map(|id| page.object(&self.session(), id))
        else {
            return Ok(plain_json(result));
        };
        if result.r#type == "function" {
            return match result.description.filter(|it| is_nothing_but(self.source, it)) {
                Some(function) => self.call_function(page, call, &function).await,
                None => Ok("null".into()),
            };
        }
        let params = json!({
            "functionDeclaration": *TO_JSON,
            "objectId": object.id,
            "arguments": [{ "objectId": object.id }],
            "awaitPromise": true,
        });
        json_in(self.send(page, "Runtime.callFunctionOn", params).await?.unless_thrown()?)
    }

    async fn call_function(&self, page: &Page, call: &Call, function: &str) -> Result<String> {
        let mut arguments = json!(json!(self.args).to_string()).to_string();
        let mut handed = HandedOver { script: self, page, key: None };
        // `Runtime.callFunctionOn` could pass the element itself, but cannot end an endless loop.
        if let Some(element) = self.element {
            let key = handed.key.insert(json!(format!("tabwire-{}", tabwire_home::random_id())));
            let params = json!({ "functionDeclaration": HAND_OVER, "objectId": element, "arguments": [{ "value": key }] });
            self.send(page, "Runtime.callFunctionOn", params).await?.unless_thrown()?;
            arguments += &format!(",window[{key}]");
        }
        let code = wrapped(function, &arguments);
        let result = self.evaluate(page, call, &code, false).await?.unless_thrown()?;
        handed.key = None;
        json_in(result)
    }

    async fn evaluate(
        &self,
        page: &Page,
        call: &Call,
        code: &str,
        as_console: bool,
    ) -> Result<Evaluated> {
        let params = json!({
            "expression": code,
            "awaitPromise": true,
            // This ends an endless loop, which would otherwise leave the tab dead.
            "timeout": call.time_left().as_millis() as u64 + 50,
            "replMode": as_console,
        });
        self.send(page, "Runtime.evaluate", self.in_world(params)).await
    }

    fn in_world(&self, mut params: Value) -> Value {
        if let Some(world) = &self.world {
            params["uniqueContextId"] = json!(world.unique_id);
        }
        params
    }

    fn session(&self) -> CdpSession {
        self.world.as_ref().map(|world| world.session.clone()).unwrap_or_default()
    }

    async fn send(&self, page: &Page, method: &str, params: Value) -> Result<Evaluated> {
        match page.cdp(&self.session(), method, &params).await {
            Err(error) if is_document_gone(&error) => Err(Error::new(
                Reason::OutcomeUnknown,
                "the page navigated before the script finished",
            )),
            outcome => outcome,
        }
    }
}
