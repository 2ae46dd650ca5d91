//! Has Chrome take a picture, within the sizes that it and the image formats can do.

use std::{pin::pin, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_proto::v1::screenshot::Format;
use tokio::{
    task::spawn_blocking,
    time::{sleep, timeout},
};

use super::{bands::Band, stitch::stitch};
use crate::{
    browser::{Happening, Mark, TabState},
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
/// Chrome drops a capture that a navigation overtakes, but answers one that came just after it. A
/// second capture beside that one would leave the tab at its size.
const OVERTAKEN_PATIENCE: Duration = Duration::from_secs(2);
const DEFAULT_QUALITY: i32 = 80;

/// A rectangle in CSS pixels.
#[derive(Clone, Copy, Deserialize)]
pub struct Area {
    x: f64,
    pub y: f64,
    width: f64,
    pub height: f64,
}

impl Area {
    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    /// The same size, moved up or down.
    pub fn at(self, y: f64) -> Area {
        Area { y, ..self }
    }

    fn holds(self, inner: Area) -> bool {
        let (x, y) = (inner.x - self.x, inner.y - self.y);
        x > -1.0
            && y > -1.0
            && x + inner.width < self.width + 1.0
            && y + inner.height < self.height + 1.0
    }

    pub fn meets(self, other: Area) -> bool {
        let across = self.x < other.x + other.width && other.x < self.x + self.width;
        across && self.y < other.bottom() && other.y < self.bottom()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metrics {
    css_content_size: Area,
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

    /// All of the page. One that has no content yet has the viewport's size.
    pub fn whole(&self) -> Area {
        let (page, view) = (self.css_content_size, self.view());
        Area { width: page.width.max(view.width), height: page.height.max(view.height), ..page }
    }

    /// The part of the page that is in the viewport.
    pub fn view(&self) -> Area {
        let view = &self.css_visual_viewport;
        Area {
            x: view.page_x,
            y: view.page_y,
            width: view.client_width,
            height: view.client_height,
        }
    }

    pub fn shows(&self, area: Area) -> bool {
        self.view().holds(area)
    }
}

pub struct Camera<'a> {
    pub page: &'a Page,
    pub call: &'a Call,
    pub format: Format,
    pub quality: i32,
    /// A new page since then spoils the picture.
    pub mark: Mark,
}

impl Camera<'_> {
    pub fn is_overtaken(&self, state: &TabState) -> bool {
        let main = state.debugger.as_ref().and_then(|debugger| debugger.main_frame.as_ref());
        state.since(self.mark).any(|it| matches!(it, Happening::Navigated { frame, same_document: false } if Some(frame) == main))
    }

    /// Chrome captures an area by emulating a screen that shows only that, and a capture that it
    /// drops leaves that screen on. This puts back the caller's, or the real one.
    fn restore_screen(&self) {
        const SET: &str = "Emulation.setDeviceMetricsOverride";
        let tab = &self.page.tab;
        let wanted = tab.state().debugger.as_ref().and_then(|it| it.setting(SET).cloned());
        tab.insist("", "Emulation.clearDeviceMetricsOverride", &json!({}));
        if let Some(params) = wanted {
            tab.insist("", SET, &params);
        }
    }

    fn format_name(&self) -> String {
        self.format.as_str_name().to_lowercase()
    }

    pub fn mime_type(&self) -> String {
        format!("image/{}", self.format_name())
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
    pub async fn area(
        &self,
        area: Area,
        metrics: &Metrics,
        ratio: f64,
        bands: &[Band<'_>],
    ) -> Result<(Vec<u8>, f64)> {
        let tallest = if self.format == Format::Png { MAX_PNG_HEIGHT } else { MAX_SIDE };
        // Each band's height may be rounded up.
        let tallest = tallest - bands.len() as f64;
        let scale = ratio.min((MAX_SIDE - 1.0) / area.width).min(tallest / area.height);
        // Chrome takes the clip in pixels of the window, which the browser's zoom does not change.
        let zoom = metrics.css_visual_viewport.zoom;
        let [x, y, width, height] =
            [area.x, area.y, area.width, area.height].map(|length| (length * zoom).round());
        let is_tall = area.height * scale > MAX_SIDE;
        let mut step = if is_tall { (STRIP / scale * zoom).round() } else { height };

        // Only PNG strips can be joined.
        let camera =
            Camera { format: if bands.len() > 1 { Format::Png } else { self.format }, ..*self };
        let start_of = |band: &&Band| ((band.top - area.y) * zoom).round();
        let (mut bands, mut view) = (bands.iter().peekable(), metrics.view());
        let (mut strips, mut top) = (Vec::new(), 0.0);
        while top < height || strips.is_empty() {
            while let Some(band) = bands.next_if(|band| start_of(band) <= top) {
                band.show(self.page, self.call, view).await?;
                view = band.view;
            }
            let height = step.min(bands.peek().map_or(height, start_of) - top).max(1.0);
            let clip = json!({ "x": x, "y": y + top, "width": width.max(1.0), "height": height, "scale": scale / ratio });
            let strip = Area { y: area.y + top / zoom, height: height / zoom, ..area };
            let params = json!({ "clip": clip, "captureBeyondViewport": !view.holds(strip) });
            match camera.capture(params).await {
                // Photographs can take a strip past what one message from the browser holds.
                Err(error) if error.reason == Reason::TooLarge && camera.format == Format::Png => {
                    step = (height / 2.0).ceil();
                }
                strip => {
                    strips.push(strip?);
                    top += height;
                }
            }
        }
        let picture = match strips.len() {
            1 => strips.swap_remove(0),
            _ => spawn_blocking(move || stitch(&strips))
                .await
                .map_err(Error::internal)?
                .map_err(Error::internal)?,
        };
        Ok((
            if camera.format == self.format { picture } else { self.convert(&picture).await? },
            scale,
        ))
    }

    fn quality(&self) -> i32 {
        if self.quality == 0 { DEFAULT_QUALITY } else { self.quality }
    }

    async fn convert(&self, png: &[u8]) -> Result<Vec<u8>> {
        let wanted = (BASE64_STANDARD.encode(png), self.mime_type(), self.quality());
        self.page.tab.browser.call("convertPicture", wanted).parsed::<Encoded>().await?.bytes()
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
            params["quality"] = self.quality().into();
        }
        self.call.blocked_by("Chrome did not draw the page");
        while !self.is_overtaken(&self.page.tab.state()) {
            let mut capture = pin!(self.page.cdp::<Encoded>("", "Page.captureScreenshot", &params));
            let captured = tokio::select! {
                biased;
                captured = &mut capture => captured,
                never = self.keep_repainting() => never,
                () = self.page.tab.until(|state| self.is_overtaken(state).then_some(())) => {
                    if params.get("clip").is_some() {
                        let _ = timeout(OVERTAKEN_PATIENCE, capture).await;
                    }
                    self.restore_screen();
                    break;
                }
            };
            match captured {
                // It refuses while the tab is between two documents.
                Err(error) if error.reason == Reason::CdpError => {
                    self.call.pause(error.message).await
                }
                outcome => return outcome?.bytes(),
            }
        }
        Err(Error::not_possible("the page navigated"))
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
