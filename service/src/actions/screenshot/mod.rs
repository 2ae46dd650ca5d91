//! Pictures of the viewport, the whole page or an element.

mod bands;
mod camera;
mod stitch;

use std::time::Duration;

pub use camera::Encoded;
use camera::{Area, Camera, Metrics};
use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_proto::v1::{Screenshot, ScreenshotResult, screenshot::Format};
use tokio::time::timeout;

use super::Context;
use crate::{
    browser::{FrameId, Progress},
    call::Call,
    error::{Error, Result},
    files::{Files, MAX_INLINE_BYTES},
    page::{Ask, Attempt, Change, Page, Selector},
};

/// A frame that is busy for longer is taken as it is.
const FRAME_LIMIT: Duration = Duration::from_secs(3);

/// Pictures of one tab take turns: each may scroll it, draw on it, or have Chrome resize it.
#[derive(Default)]
struct Turn(tokio::sync::Mutex<()>);

#[derive(Deserialize)]
struct Density {
    /// Device pixels per CSS pixel, with the browser's zoom.
    ratio: f64,
    /// The zoom of a pinch, or of a phone that fits a wide page to its screen.
    pinch: f64,
}

pub async fn screenshot(cx: &Context<'_>, request: Screenshot) -> Result<ScreenshotResult> {
    let selector = Selector::optional(&request.selector)?;
    let of_element = !selector.steps.is_empty();
    if of_element && request.full_page {
        return Err(Error::invalid("give `selector` or `full_page`, not both"));
    }
    match (request.quality, request.format()) {
        (0, _) | (1..=100, Format::Jpeg | Format::Webp) => {}
        (1..=100, _) => return Err(Error::invalid("`quality` needs the `format` JPEG or WEBP")),
        _ => return Err(Error::invalid("`quality` is from 1 to 100")),
    }
    let page = cx.page().await?;
    let main = page.main_frame().await?;
    let (call, format, quality) = (cx.call, request.format(), request.quality);
    let mut picture = loop {
        let mark = page.tab.state().mark();
        let camera = Camera { page: &page, call, format, quality, mark };
        let picture = take(&camera, &selector, &request).await;
        if !camera.is_overtaken(&page.tab.state()) {
            break picture?;
        }
        let _ = timeout(FRAME_LIMIT, page.loaded(mark, &main, Progress::Parsed)).await;
    };
    if picture.data.len() > MAX_INLINE_BYTES {
        move_to_file(&cx.core.files, &mut picture).await?;
    }
    Ok(picture)
}

async fn take(
    camera: &Camera<'_>,
    selector: &Selector,
    request: &Screenshot,
) -> Result<ScreenshotResult> {
    let (page, call) = (camera.page, camera.call);
    let turns = page.tab.data::<Turn>();
    let (_turn, change, framing) = loop {
        let turn = turns.0.lock().await;
        if selector.steps.is_empty() && !request.full_page {
            break (turn, request.refs.then(|| page.change()), None);
        }
        let change = page.change();
        match frame(page, call, selector, &change).await? {
            Ok(framing) => break (turn, Some(change), Some(framing)),
            Err(obstacle) => {
                drop((change, turn));
                call.pause(obstacle).await;
            }
        }
    };
    if let Some(change) = change.as_ref().filter(|_| request.refs) {
        let beyond_view = framing.as_ref().is_some_and(|(area, metrics)| !metrics.shows(*area));
        let args = json!({ "change": change.id, "beyondView": beyond_view });
        let ask = Ask::new("drawRefs", args).minting();
        in_every_frame(page, call, &ask).await?;
        if framing.is_none() {
            bands::frames_drawn(page, call).await?;
        }
    }

    let density = async {
        let ask = Ask::new("beginCapture", json!({}));
        Ok::<_, Error>(page.locate::<Density>(call, &Selector::default(), &ask).await?.value)
    };
    let (data, scale) = match framing.zip(change.as_ref()) {
        Some(((area, metrics), change)) => {
            let bands = bands::plan(page, call, change, area, &metrics).await;
            camera.area(area, &metrics, density.await?.ratio, &bands).await?
        }
        None => {
            let (data, density) = tokio::try_join!(camera.viewport(), density)?;
            (data, density.ratio * density.pinch)
        }
    };
    drop(change);
    // The next picture must not have these labels.
    if request.refs {
        bands::frames_drawn(page, call).await?;
    }

    let size = imagesize::blob_size(&data).map_err(Error::internal)?;
    let mime_type = camera.mime_type();
    let (width, height) = (size.width as i32, size.height as i32);
    Ok(ScreenshotResult { data, file: None, mime_type, width, height, scale })
}

pub async fn move_to_file(files: &Files, picture: &mut ScreenshotResult) -> Result<()> {
    let name = picture.mime_type.replace("image/", "screenshot.");
    picture.file = Some(files.save(&name, std::mem::take(&mut picture.data)).await?);
    Ok(())
}

/// The area of the page to take: the selector's element, or else all of it.
async fn frame(
    page: &Page,
    call: &Call,
    selector: &Selector,
    change: &Change,
) -> Result<Attempt<(Area, Metrics)>> {
    let measure = async || {
        let element = match selector.steps.is_empty() {
            true => None,
            false => match show(page, call, selector, change).await? {
                Ok(area) => Some(area),
                Err(obstacle) => return Ok(Err(obstacle)),
            },
        };
        let metrics = Metrics::of(page).await?;
        let area = element.map_or(Ok(metrics.whole()), |area| metrics.on_page(area))?;
        Ok(Ok((area, metrics)))
    };
    match measure().await? {
        Ok((area, metrics)) if !metrics.shows(area) => {
            let ask = Ask::new("braceForCapture", json!({ "change": change.id }));
            in_every_frame(page, call, &ask).await?;
            measure().await
        }
        framing => Ok(framing),
    }
}

/// Scrolls the element into view in each frame above it, and gives its place in the viewport.
async fn show(
    page: &Page,
    call: &Call,
    selector: &Selector,
    change: &Change,
) -> Result<Attempt<Area>> {
    let ask = Ask::new("showElement", json!({ "change": change.id }));
    let found = match page.try_locate::<Value>(call, selector, &ask).await? {
        Ok(found) => found,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let outward = ("showThroughFrame", json!({ "change": change.id, "value": found.value }));
    let mut contexts = Vec::new();
    let area = match page.carry_up(call, &found.context.frame, outward, &mut contexts).await? {
        Ok(area) => Area::deserialize(area).map_err(Error::internal)?,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    // Chrome does not draw a cross-site frame until the frames above it have drawn it into view.
    if !contexts.is_empty() {
        contexts.push(found.context);
        let ask = drawn_in_view(change);
        try_join_all(contexts.iter().map(|context| page.try_in::<Value>(context, &ask))).await?;
    }
    Ok(Ok(area))
}

/// Waits until a frame is in view and has been drawn there.
fn drawn_in_view(change: &Change) -> Ask {
    Ask::new("drawnInView", json!({ "change": change.id, "patience": FRAME_LIMIT.as_millis() }))
}

/// Runs a command in a frame, unless that is gone or stays busy.
async fn in_subframe(page: &Page, call: &Call, frame: &FrameId, ask: &Ask) {
    let _ =
        timeout(FRAME_LIMIT, page.try_locate::<()>(call, &Selector::in_frame(frame), ask)).await;
}

async fn in_every_frame(page: &Page, call: &Call, ask: &Ask) -> Result<()> {
    page.locate::<()>(call, &Selector::default(), ask).await?;
    for frame in page.subframes().await {
        in_subframe(page, call, &frame, ask).await;
    }
    Ok(())
}
