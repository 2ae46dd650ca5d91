//! This process's session: opened by its first action, kept alive while it runs, then closed.

use std::{env, time::Duration};

use tabwire_client::{
    Client, Connector, Error, Result,
    v1::{ActionRequest, ActionResponse, ListTabsRequest},
};
use tokio::{
    sync::OnceCell,
    time::{sleep, timeout},
};

use crate::Options;

/// Enough to ride out a restart. The service itself has already waited for a missing browser.
const PATIENCE: Duration = Duration::from_secs(2);

/// MCP clients kill a server that takes much longer than this to leave.
const CLOSE_LIMIT: Duration = Duration::from_secs(2);

pub struct Session {
    pub name: String,
    browser: String,
    /// Unset for a session that the user named, which is theirs to close.
    expiry: Option<Duration>,
    /// Made on first use, so that an agent which never browses starts no service.
    client: OnceCell<Client>,
}

impl Session {
    pub fn new(options: Options) -> Result<Session> {
        if options.expire_after < Duration::from_secs(1) {
            return Err(Error::invalid("--expire-after must be at least 1s"));
        }
        let own_name = || format!("mcp-{}", &tabwire_home::random_id()[..8]);
        Ok(Session {
            expiry: options.session.is_none().then_some(options.expire_after),
            name: options.session.unwrap_or_else(own_name),
            browser: options.browser.unwrap_or_default(),
            client: OnceCell::new(),
        })
    }

    pub async fn client(&self) -> Result<&Client> {
        let connect = async || {
            let binary = env::current_exe().into_iter();
            let client = binary.fold(Connector::from_env(), Connector::autostart).connect().await?;
            Ok(client.session(&self.name).browser(&self.browser).cancellable().patience(PATIENCE))
        };
        self.client.get_or_try_init(connect).await
    }

    /// Does an action. Each repeats the session's settings, since any may be the one that opens it.
    pub async fn act(&self, request: ActionRequest) -> Result<ActionResponse> {
        let expire_after = self.expiry.and_then(|expiry| expiry.try_into().ok());
        let request = ActionRequest { record_network: true, expire_after, ..request };
        self.client().await?.act(request).await
    }

    /// Calls the service often enough that the session does not expire, without touching a tab.
    pub async fn keep_alive(&self) -> ! {
        let Some(expiry) = self.expiry else { std::future::pending().await };
        loop {
            sleep(expiry / 4).await;
            if let Some(client) = self.client.get() {
                let own = ListTabsRequest { session: self.name.clone(), ..Default::default() };
                client.list_tabs(own).await.ok();
            }
        }
    }

    /// Closes the session's tabs. If that fails, its expiry will.
    pub async fn close(&self) {
        // The usual client would start a service that has gone, only to leave it.
        let close = async {
            let client = Connector::from_env().connect().await?.cancellable();
            client.session(&self.name).patience(Duration::ZERO).close_session(()).await
        };
        if self.client.initialized() && self.expiry.is_some() {
            timeout(CLOSE_LIMIT, close).await.ok();
        }
    }
}
