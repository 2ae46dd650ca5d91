//! Has Chrome take a picture, within the sizes that it and the image formats can do.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_proto::v1::screenshot::Format;
use tokio::{
    task::spawn_blocking,
    time::{sleep, timeout},
};

use super::stitch::stitch;
use crate::{
    call::Call,
    error::{Error, Reason, Result},
    page::{Ask, Page, Selector},
};

/// WebP ends here, and past it a graphics card repeats the top of the page.
const MAX_SIDE: f64 = 16_383.0;
/// A taller PNG is taken in strips of about this many pixels. Chrome lays the page out for each.
const STRIP: f64 = 16_000.0;
const MAX_PNG_HEIGHT: f64 = 200_000.0;

/// A background tab may sit on a capture until another comes.
const FIRST_PATIENCE: Duration = Duration::from_secs(2);
const DEFAULT_QUALITY: i32 = 80;

/// A rectangle in CSS pixels.
#[derive(Clone, Copy, Deserialize)]
pub struct Area {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metrics {
    pub css_content_size: Area,
    css_visual_viewport: Viewport,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Viewport {
    offset_x: f64,
    offset_y: f64,
    page_x: f64,
    page_y: f64,
    client_width: f64,
    client_height: f64,
    zoom: f64,
}

impl Metrics {
    pub async fn of(page: &Page) -> Result<Metrics> {
        page.cdp("", "Page.getLayoutMetrics", &json!({})).await
    }

    /// Where an area of the viewport lies on the page, in whole pixels.
    pub fn on_page(&self, area: Area) -> Result<Area> {
        let (view, page) = (&self.css_visual_viewport, self.css_content_size);
        let span = |start: f64, size: f64, end: f64| {
            let from = start.round().max(0.0);
            (from, (start + size.max(1.0)).round().min(end) - from)
        };
        let (x, width) = span(area.x + view.page_x - view.offset_x, area.width, page.width);
        let (y, height) = span(area.y + view.page_y - view.offset_y, area.height, page.height);
        (width > 0.0 && height > 0.0)
            .then_some(Area { x, y, width, height })
            .ok_or_else(|| Error::not_possible("the element lies outside the page"))
    }

    pub fn shows(&self, area: Area) -> bool {
        let view = &self.css_visual_viewport;
        let (x, y) = (area.x - view.page_x, area.y - view.page_y);
        x > -1.0
            && y > -1.0
            && x + area.width < view.client_width + 1.0
            && y + area.height < view.client_height + 1.0
    }
}

pub struct Camera<'a> {
    pub page: &'a Page,
    pub call: &'a Call,
    pub format: Format,
    pub quality: i32,
}

impl Camera<'_> {
    pub fn format_name(&self) -> String {
        self.format.as_str_name().to_lowercase()
    }

    pub async fn viewport(&self) -> Result<Vec<u8>> {
        let mut patience = FIRST_PATIENCE;
        loop {
            match timeout(patience, self.capture(json!({}))).await {
                Ok(outcome) => return outcome,
                Err(_) => patience *= 2,
            }
        }
    }

    /// An area of the page, and its pixels per CSS pixel: `ratio`, unless it had to be shrunk.
    pub async fn area(&self, area: Area, metrics: &Metrics, ratio: f64) -> Result<(Vec<u8>, f64)> {
        let tallest = if self.format == Format::Png { MAX_PNG_HEIGHT } else { MAX_SIDE };
        let scale = ratio.min((MAX_SIDE - 1.0) / area.width).min((tallest - 1.0) / area.height);
        // Chrome takes the clip in pixels of the window, which the browser's zoom does not change.
        let zoom = metrics.css_visual_viewport.zoom;
        let [x, y, width, height] =
            [area.x, area.y, area.width, area.height].map(|length| (length * zoom).round());
        let is_tall = area.height * scale > MAX_SIDE;
        let mut step = if is_tall { (STRIP / scale * zoom).round() } else { height };

        let (mut strips, mut top) = (Vec::new(), 0.0);
        while top < height || strips.is_empty() {
            let height = step.min(height - top).max(1.0);
            let clip = json!({ "x": x, "y": y + top, "width": width.max(1.0), "height": height, "scale": scale / ratio });
            let params = json!({ "clip": clip, "captureBeyondViewport": !metrics.shows(area) });
            match self.capture(params).await {
                // Photographs can take a strip past what one message from the browser holds.
                Err(error) if error.reason == Reason::TooLarge && self.format == Format::Png => {
                    step = (height / 2.0).ceil();
                }
                strip => {
                    strips.push(strip?);
                    top += height;
                }
            }
        }
        if strips.len() == 1 {
            return Ok((strips.swap_remove(0), scale));
        }
        let joined = spawn_blocking(move || stitch(&strips)).await.map_err(Error::internal)?;
        Ok((joined.map_err(Error::internal)?, scale))
    }

    /// A capture whose frame Chrome has dropped waits for the next, which a page at rest never draws.
    async fn keep_repainting<T>(&self) -> T {
        let mut patience = FIRST_PATIENCE / 2;
        sleep(patience).await;
        loop {
            let change = self.page.change();
            let ask = Ask::new("repaint", json!({ "change": change.id }));
            let _ = self.page.try_locate::<()>(self.call, &Selector::default(), &ask).await;
            patience *= 2;
            sleep(patience).await;
        }
    }

    async fn capture(&self, mut params: Value) -> Result<Vec<u8>> {
        params["format"] = self.format_name().into();
        params["optimizeForSpeed"] = true.into();
        if self.format != Format::Png {
            params["quality"] =
                json!(if self.quality == 0 { DEFAULT_QUALITY } else { self.quality });
        }
        self.call.blocked_by("Chrome did not draw the page");
        loop {
            let captured = tokio::select! {
                captured = self.page.cdp::<Encoded>("", "Page.captureScreenshot", &params) => captured,
                never = self.keep_repainting() => never,
            };
            match captured {
                // It refuses while the tab is between two documents.
                Err(error) if error.reason == Reason::CdpError => {
                    self.call.pause(error.message).await
                }
                outcome => return outcome?.bytes(),
            }
        }
    }
}

/// Chrome's reply with a picture or a document.
#[derive(Deserialize)]
pub struct Encoded {
    data: String,
}

impl Encoded {
    pub fn bytes(self) -> Result<Vec<u8>> {
        BASE64_STANDARD.decode(self.data).map_err(Error::internal)
    }
}
