//! One connection to an extension. It does two things: make a call, and receive events.

use std::{collections::HashMap, io, mem, sync::Arc};

use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use tabwire_native_host::frame;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::{
        Notify,
        oneshot::{self, error::TryRecvError},
    },
};

use super::wire::{self, Incoming, Order, Raw, Target};
use crate::{
    counters,
    error::{Error, Reason, Result},
};

/// Past this much unsent JSON, the browser has stopped reading.
const MAX_BACKLOG_BYTES: usize = 256 << 20;

/// Runs in the order of the link, before any later event is seen.
pub type Callback = Box<dyn FnOnce(Result<Raw>) + Send>;

#[derive(Default)]
pub struct Link {
    state: Mutex<State>,
    queued: Notify,
}

#[derive(Default)]
struct State {
    last_id: u64,
    pending: HashMap<u64, Callback>,
    /// The calls made since the last write, which go as one message.
    batch: String,
    batch_is_awaited: bool,
    closed: bool,
}

/// A call's reply. The call is already on its way; dropping this only ignores the reply.
pub struct Reply {
    outcome: oneshot::Receiver<Result<Raw>>,
    pending: Option<(Arc<Link>, u64)>,
}

impl Reply {
    fn ready(result: Result<Raw>) -> Reply {
        let (sender, outcome) = oneshot::channel();
        let _ = sender.send(result);
        Reply { outcome, pending: None }
    }

    pub fn failed(error: Error) -> Reply {
        Reply::ready(Err(error))
    }

    /// Whether the extension has said, by now, that it left this gated call unmade.
    pub fn is_skipped(&mut self) -> bool {
        // A receiver that has given anything but `Empty` panics if it is asked again.
        let result = match self.outcome.try_recv() {
            Ok(result) => result,
            Err(TryRecvError::Closed) => Err(lost()),
            Err(TryRecvError::Empty) => return false,
        };
        let is_skipped = result.as_ref().is_err_and(wire::is_skip);
        *self = Reply::ready(result);
        is_skipped
    }

    pub async fn raw(mut self) -> Result<Raw> {
        (&mut self.outcome).await.unwrap_or_else(|_| Err(lost()))
    }

    pub async fn parsed<T: DeserializeOwned>(self) -> Result<T> {
        wire::parse(&self.raw().await?)
    }

    pub async fn done(self) -> Result<()> {
        self.raw().await.map(drop)
    }
}

impl Drop for Reply {
    // Chrome never answers some commands, and their entries must not pile up.
    fn drop(&mut self) {
        if let Some((link, id)) = &self.pending {
            link.state.lock().pending.remove(id);
        }
    }
}

pub fn lost() -> Error {
    Error::new(Reason::OutcomeUnknown, "the link to the browser went down")
}

impl Link {
    /// Queues a CDP command or, without a target, a call of one of the extension's functions.
    pub fn call(
        self: &Arc<Self>,
        target: Option<Target>,
        method: &str,
        params: &(impl Serialize + ?Sized),
        order: Order,
    ) -> Reply {
        let (sender, outcome) = oneshot::channel();
        match self.queue(target, method, params, order, Box::new(|reply| drop(sender.send(reply))))
        {
            Ok(id) => {
                self.state.lock().batch_is_awaited |= !method.ends_with("Ack");
                Reply { outcome, pending: Some((Arc::clone(self), id)) }
            }
            Err(error) => Reply::failed(error),
        }
    }

    /// Queues a call whose reply goes to a callback. If the link goes down, it is never run.
    pub fn queue(
        &self,
        target: Option<Target>,
        method: &str,
        params: &(impl Serialize + ?Sized),
        order: Order,
        callback: Callback,
    ) -> Result<u64> {
        let mut state = self.state.lock();
        if state.closed {
            return Err(lost());
        }
        if state.batch.len() > MAX_BACKLOG_BYTES {
            return Err(Error::new(Reason::Overloaded, "the browser is not reading its calls"));
        }
        state.last_id += 1;
        let id = state.last_id;
        let json =
            serde_json::to_string(&(id, target, method, params, order)).map_err(Error::internal)?;
        let separator = if state.batch.is_empty() { '[' } else { ',' };
        state.batch.push(separator);
        state.batch.push_str(&json);
        state.pending.insert(id, callback);
        counters::BROWSER_CALLS.add();
        tracing::debug!("call {id}: {method}");
        self.queued.notify_one();
        Ok(id)
    }

    /// Carries calls out and hands each event to `on_event`, until either direction fails.
    pub async fn run(
        &self,
        reader: impl AsyncRead + Unpin,
        writer: impl AsyncWrite + Unpin,
        on_event: impl Fn(Incoming),
    ) -> io::Error {
        let Err(error) = tokio::select! {
            ended = self.read(reader, on_event) => ended,
            ended = self.write(writer) => ended,
        };
        error
    }

    /// Fails every call in flight, and all later ones.
    pub fn close(&self) {
        let pending = {
            let mut state = self.state.lock();
            state.closed = true;
            mem::take(&mut state.pending)
        };
        drop(pending);
    }

    async fn write(&self, mut writer: impl AsyncWrite + Unpin) -> io::Result<!> {
        loop {
            self.queued.notified().await;
            let (batch, awaited) = {
                let mut state = self.state.lock();
                (mem::take(&mut state.batch), mem::take(&mut state.batch_is_awaited))
            };
            if awaited {
                counters::ROUND_TRIPS.add();
            }
            if !batch.is_empty() {
                let mut frames = Vec::new();
                frame::encode(&(batch + "]"), &mut frames);
                writer.write_all(&frames).await?;
            }
        }
    }

    async fn read(
        &self,
        mut reader: impl AsyncRead + Unpin,
        on_event: impl Fn(Incoming),
    ) -> io::Result<!> {
        loop {
            for message in receive::<Vec<Incoming>>(&mut reader).await? {
                let Some(id) = message.id else {
                    on_event(message);
                    continue;
                };
                let callback = self.state.lock().pending.remove(&id);
                let result = message.result.unwrap_or_else(|| RawValue::NULL.to_owned());
                tracing::debug!("reply {id}: {}", message.error.as_deref().unwrap_or("ok"));
                if let Some(callback) = callback {
                    callback(message.error.map_or(Ok(result), |text| Err(wire::refusal(text))));
                }
            }
        }
    }
}

/// Reads one message.
pub async fn receive<T: DeserializeOwned>(reader: &mut (impl AsyncRead + Unpin)) -> io::Result<T> {
    let mut header = [0; 4];
    reader.read_exact(&mut header).await?;
    let mut message = vec![0; frame::length(header)?];
    reader.read_exact(&mut message).await?;
    Ok(serde_json::from_str(&frame::decode(message)?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_gated_call_that_was_looked_at_after_the_link_went_down_is_still_lost() {
        let link = Arc::<Link>::default();
        let mut reply = link.call(None, "userAgent", &(), Order::Gated);
        assert!(!reply.is_skipped());
        link.close();
        assert!(!reply.is_skipped());
        assert_eq!(reply.done().await.unwrap_err().reason, Reason::OutcomeUnknown);
    }
}
