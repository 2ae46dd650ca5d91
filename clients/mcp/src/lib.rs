//! The tabwire MCP server.

mod answer;
mod call;
mod server;
mod session;
mod tools;
mod uploads;

use std::{path::PathBuf, sync::Arc, time::Duration};

use rmcp::{ServiceExt, service::ServerInitializeError};
use tabwire_client::{Error, Result, v1::Reason};

use crate::{server::Server, session::Session, uploads::Folders};

/// The agent skill: the text of a `SKILL.md`.
pub const SKILL: &str = include_str!("../SKILL.md");

/// The options of `tabwire mcp`.
#[derive(clap::Args, Debug)]
#[group(skip)]
pub struct Options {
    /// Work in this session and leave it open, instead of in a new one that ends with the process
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// The browser, where several are connected
    #[arg(long, value_name = "NAME")]
    browser: Option<String>,
    /// Allow uploads from this folder, besides the working one [repeatable]
    #[arg(long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    upload_from: Vec<PathBuf>,
    /// If this process is killed, close its tabs after this long
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = humantime::parse_duration)]
    expire_after: Duration,
}

/// Serves MCP on standard input and output until the client leaves, then closes the session.
pub async fn serve(options: Options) -> Result<()> {
    let folders = Folders::new(&options.upload_from)?;
    let session = Arc::new(Session::new(options)?);
    let server = Server { session: session.clone(), folders };
    let failed =
        |cause: &dyn std::fmt::Display| Error::new(Reason::Internal, format!("MCP: {cause}"));
    let serving = async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    };
    let outcome = tokio::select! {
        outcome = serving => outcome,
        never = session.keep_alive() => never,
        Ok(()) = tokio::signal::ctrl_c() => Ok(()),
        Some(()) = terminated() => Ok(()),
    };
    session.close().await;
    outcome
}

#[cfg(unix)]
async fn terminated() -> Option<()> {
    use tokio::signal::unix::{SignalKind, signal};
    signal(SignalKind::terminate()).ok()?.recv().await
}

#[cfg(windows)]
async fn terminated() -> Option<()> {
    tokio::signal::windows::ctrl_close().ok()?.recv().await
}
