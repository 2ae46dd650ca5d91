//! The one error type inside the service. It becomes a status at the edge.

use std::{collections::HashMap, fmt::Display};

pub use tabwire_proto::v1::Reason;

/// Percent-encoding can triple a message in a header, and clients limit headers to 8 KB.
const MAX_MESSAGE_BYTES: usize = 1900;

/// Why a call failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub reason: Reason,
    pub message: String,
    /// The step of a `Run` that failed.
    pub step: Option<usize>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(reason: Reason, message: impl Into<String>) -> Error {
        Error { reason, message: message.into(), step: None }
    }

    pub fn invalid(message: impl Into<String>) -> Error {
        Error::new(Reason::InvalidRequest, message)
    }

    pub fn not_possible(message: impl Into<String>) -> Error {
        Error::new(Reason::NotPossible, message)
    }

    pub fn internal(cause: impl Display) -> Error {
        Error::new(Reason::Internal, cause.to_string())
    }

    /// Says what was being tried.
    pub fn during(self, what: impl Display) -> Error {
        Error { message: format!("{what}: {}", self.message), ..self }
    }
}

impl From<tabwire_home::Error> for Error {
    fn from(error: tabwire_home::Error) -> Error {
        Error::new(Reason::StorageFailed, error.to_string())
    }
}

impl From<Error> for tonic::Status {
    fn from(error: Error) -> tonic::Status {
        // Messages quote pages, which must not get to send escapes to a terminal.
        let message = clip(&error.message, MAX_MESSAGE_BYTES)
            .replace(|c: char| c.is_control() && c != '\n', " ");
        let step = error.step.map(|step| ("step".to_owned(), step.to_string()));
        error.reason.status(message, HashMap::from_iter(step))
    }
}

/// At most `bytes` of a text, with an ellipsis if there was more.
pub fn clip(text: &str, bytes: usize) -> String {
    match text.split_at(text.floor_char_boundary(bytes)) {
        (whole, "") => whole.into(),
        // Unlike `format!`, this leaves no spare capacity, which the event log's limit would miss.
        (start, _) => [start, "…"].concat(),
    }
}
