//! The page script's files, joined into the one expression that installs it.

use std::sync::LazyLock;

use tabwire_home::sha256_hex;

macro_rules! join {
    ($($file:literal,)*) => { concat!($(include_str!(concat!("../../injected/", $file, ".js")),)*) };
}

/// The files share one scope, and run in this order.
const SOURCE: &str = join!(
    "core",
    "dom",
    "shadows",
    "tree",
    "elements",
    "text",
    "state",
    "roles",
    "names",
    "identity",
    "refs",
    "css",
    "matching",
    "selectors",
    "input/timing",
    "input/guard",
    "input/pointer",
    "input/aim",
    "input/frames",
    "input/keyboard",
    "input/fill",
    "input/choose",
    "input/scroll",
    "reading/outline",
    "reading/pieces",
    "reading/lines",
    "reading/snapshot",
    "reading/inspect",
    "reading/locate",
    "reading/content",
    "reading/extract",
    "reading/tables",
    "reading/search",
    "changes",
    "capture/screenshot",
    "capture/wait",
    "capture/download",
    "altering/patch",
    "altering/pointer",
    "altering/settings",
    "entry",
    "expose",
);

/// A page's element named `tabwire` is a global in every world too, but an inherited one.
const SCRIPT: &str = "Object.getOwnPropertyDescriptor(globalThis, 'tabwire')?.value";

/// Ends the guard of a script that is no longer the one in use, which would swallow the other's input.
pub(super) static RETIRE: LazyLock<String> = LazyLock::new(|| format!("{SCRIPT}?.stopGuarding()"));

static VERSION: LazyLock<String> = LazyLock::new(|| format!("{:.16}", sha256_hex(SOURCE)));

/// The name of the [`INSTALLER`]'s copy in the extension's folder. No other version has this name.
pub static FILE: LazyLock<String> = LazyLock::new(|| format!("{FOLDER}/{}.js", *VERSION));

/// Where that copy is kept.
pub const FOLDER: &str = "page-script";

/// Installs the page script, and gives `true`. A document keeps the script that it has, with its
/// refs, unless that is another version.
pub static INSTALLER: LazyLock<String> = LazyLock::new(|| {
    let version = &*VERSION;
    let code = compact(SOURCE);
    format!(
        "{SCRIPT}?.version === '{version}' || (() => {{ 'use strict'; {};\n{code}\ntabwire.version = '{version}'; return true; }})()",
        *RETIRE
    )
});

/// Our JavaScript without its comments and indents, which are a third of what Chrome would carry.
pub fn compact(source: &str) -> String {
    source.lines().map(str::trim).filter(|line| !is_comment(line)).collect::<Vec<_>>().join("\n")
}

/// Whether a line holds nothing but a comment, or part of one, as Prettier lays them out.
fn is_comment(line: &str) -> bool {
    let is_block = line.starts_with("/**") || line.starts_with('*');
    let has_code = line.split_once("*/").is_some_and(|(_, rest)| !rest.is_empty());
    line.starts_with("//") || (is_block && !has_code)
}
