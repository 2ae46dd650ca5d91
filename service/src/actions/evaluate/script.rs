//! Runs a script and gets its value as JSON, in one round trip where its syntax allows.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use super::syntax::is_worth_wrapping;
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
    window[Symbol.for(key)] = () => (delete window[Symbol.for(key)], this);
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

    /// What [`TO_JSON`] gave.
    fn json(self) -> Result<String> {
        match self.unless_thrown()?.value {
            Some(Value::String(json)) => Ok(json),
            _ => Err(Error::invalid(
                "with `args` or `selector`, the expression must be a function, such as `el => el.value`",
            )),
        }
    }
}

impl Script<'_> {
    /// Runs it, and returns its value as JSON.
    pub async fn run(&self, page: &Page, call: &Call) -> Result<String> {
        let takes_args = self.element.is_some() || !self.args.is_empty();
        if takes_args || is_worth_wrapping(self.source) {
            let arguments = if takes_args { self.arguments(page).await? } else { String::new() };
            let evaluated = self.evaluate(page, call, &self.wrapped(&arguments), false).await?;
            // Whatever the wrapper throws once it runs is a rejection, so nothing runs twice.
            let compiled = evaluated.exception_details.as_ref().is_none_or(Exception::is_rejection);
            if takes_args || compiled {
                return evaluated.json();
            }
        }
        self.run_statements(page, call).await
    }

    /// The source as an expression whose value goes through [`TO_JSON`]. It keeps its line numbers.
    /// JavaScript names a nameless function after its key only if it is written right there.
    fn wrapped(&self, arguments: &str) -> String {
        let source = self.source.trim().trim_end_matches(';');
        let given = format!("{{'<script>':({source}\n)}}['<script>']");
        format!("(async()=>{{return tabwireToJson({given},{arguments});{}}})()", *TO_JSON)
    }

    /// The further arguments of [`TO_JSON`], as JavaScript. `Runtime.callFunctionOn` could pass the
    /// element itself, but cannot end an endless loop.
    async fn arguments(&self, page: &Page) -> Result<String> {
        let args = json!(json!(self.args).to_string());
        let Some(element) = self.element else { return Ok(args.to_string()) };
        let key = json!(tabwire_home::random_id());
        let params = json!({ "functionDeclaration": HAND_OVER, "objectId": element, "arguments": [{ "value": key }] });
        self.send(page, "Runtime.callFunctionOn", params).await?.unless_thrown()?;
        Ok(format!("{args},window[Symbol.for({key})]()"))
    }

    /// Runs the source as it is. An object then takes a second round trip.
    async fn run_statements(&self, page: &Page, call: &Call) -> Result<String> {
        let source = self.source.trim();
        let as_console =
            ["await", "let ", "const ", "class "].iter().any(|word| source.contains(word));
        let result = self.evaluate(page, call, source, as_console).await?.unless_thrown()?;
        let Some(id) = result.object_id else {
            return Ok(match (result.value, result.unserializable_value) {
                (Some(value), _) => value.to_string(),
                (_, Some(text)) if text.ends_with('n') || text == "-0" => {
                    text.trim_end_matches('n').into()
                }
                _ => "null".into(),
            });
        };
        let object = page.object(&self.session(), id);
        let params = json!({
            "functionDeclaration": *TO_JSON,
            "objectId": object.id,
            "arguments": [{ "objectId": object.id }],
            "awaitPromise": true,
        });
        self.send(page, "Runtime.callFunctionOn", params).await?.json()
    }

    /// `as_console` lets `await` work at the top, and a name be declared again.
    async fn evaluate(
        &self,
        page: &Page,
        call: &Call,
        code: &str,
        as_console: bool,
    ) -> Result<Evaluated> {
        let mut params = json!({
            "expression": code,
            "awaitPromise": true,
            // This ends an endless loop, which would otherwise leave the tab dead.
            "timeout": call.time_left().as_millis() as u64 + 50,
            "replMode": as_console,
        });
        if let Some(world) = &self.world {
            params["uniqueContextId"] = json!(world.unique_id);
        }
        self.send(page, "Runtime.evaluate", params).await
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
