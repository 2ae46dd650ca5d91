//! The MCP side of a tool call: the protocol's handlers, cancellation and progress.

use std::{sync::Arc, time::Duration};

use rmcp::{ErrorData, RoleServer, ServerHandler, model::*, service::RequestContext};

use crate::{answer, session::Session, tools, uploads::Folders};

/// Clients that give up on a silent call, as on a long `ask_user`, are told this often that it goes on.
const PROGRESS_EVERY: Duration = Duration::from_secs(10);

pub struct Server {
    pub session: Arc<Session>,
    pub folders: Folders,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tabwire", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // The protocol makes this its own error; what is wrong with arguments is a tool's result.
        tools::check_name(&request.name).map_err(|it| ErrorData::invalid_params(it, None))?;
        tokio::select! {
            outcome = self.call(&request.name, request.arguments.unwrap_or_default()) => {
                Ok(outcome.map_or_else(answer::failure, CallToolResult::success).into())
            }
            // Dropping the call is what stops it in the service.
            () = context.ct.cancelled() => Err(ErrorData::internal_error("cancelled", None)),
            never = report_progress(&context) => never,
        }
    }
}

async fn report_progress(context: &RequestContext<RoleServer>) -> ! {
    let mut waited = Duration::ZERO;
    loop {
        tokio::time::sleep(PROGRESS_EVERY).await;
        waited += PROGRESS_EVERY;
        if let Some(token) = context.meta.get_progress_token() {
            let progress = ProgressNotificationParam::new(token, waited.as_secs_f64());
            context.peer.notify_progress(progress).await.ok();
        }
    }
}
