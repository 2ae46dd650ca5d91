//! Writes results, errors and events as JSON.

use axum::{
    Json,
    response::{IntoResponse, Response, sse},
};
use http::{HeaderValue, StatusCode, header};
use serde_json::{Value, json};
use tabwire_proto::{
    reply::{find_result, to_json},
    v1::{ActionResponse, StreamEventsResponse, event::Payload, stream_events_response::Kind},
};
use tonic::{Code, Status};

use crate::error::{Error, Reason, Result};

/// An action's reply, with its result under `result` instead of the action's name.
pub fn action(response: &ActionResponse) -> Value {
    let mut reply = to_json(response);
    if let (Some((_, key)), Some(fields)) = (find_result(&reply), reply.as_object_mut()) {
        let result = fields.shift_remove(&key).unwrap_or_default();
        fields.shift_insert(0, "result".into(), result);
    }
    reply
}

fn status_code(reason: Reason) -> StatusCode {
    match reason.code() {
        Code::InvalidArgument => StatusCode::BAD_REQUEST,
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::PermissionDenied => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::FailedPrecondition => StatusCode::UNPROCESSABLE_ENTITY,
        Code::Aborted => StatusCode::CONFLICT,
        Code::ResourceExhausted if reason == Reason::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        Code::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

fn error_json(error: Error) -> Value {
    let (reason, step) = (error.reason.as_str_name(), error.step);
    let mut json = json!({ "error": Status::from(error).message(), "reason": reason });
    step.inspect(|&step| json["step"] = step.into());
    json
}

/// An error, with the replies of the steps that a `Run` did before it.
pub fn failure(error: Error, done: Option<Vec<Value>>) -> Response {
    let (reason, mut json) = (error.reason, error_json(error));
    done.into_iter().for_each(|done| json["done"] = done.into());
    let mut response = (status_code(reason), Json(json)).into_response();
    let headers = response.headers_mut();
    if reason == Reason::BadToken {
        headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    if let Some(delay) = reason.retry_delay() {
        headers.insert(header::RETRY_AFTER, delay.as_secs().max(1).into());
    }
    response
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        failure(self, None)
    }
}

/// Events have no name, so that a plain `onmessage` gets them; the stream's other messages do.
pub fn event(message: Result<StreamEventsResponse>) -> std::result::Result<sse::Event, !> {
    let named = |name, data: Value| sse::Event::default().event(name).data(data.to_string());
    let StreamEventsResponse { cursor, kind } = match message {
        Ok(message) => message,
        Err(error) => return Ok(named("error", error_json(error))),
    };
    let written = match kind {
        Some(Kind::Event(mut event)) => {
            let params = match event.payload.take() {
                Some(Payload::ParamsJson(params)) => params,
                _ => "{}".into(),
            };
            let rest = to_json(&event).to_string();
            let rest = rest.strip_suffix('}').unwrap_or(&rest);
            sse::Event::default().data(format!(r#"{rest},"params":{params}}}"#))
        }
        Some(Kind::Gap(gap)) => named("gap", to_json(&gap)),
        Some(Kind::Started(_)) => named("started", json!({})),
        Some(Kind::Progress(_)) | None => named("progress", json!({})),
    };
    Ok(written.id(cursor))
}
