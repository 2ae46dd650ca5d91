//! Splits a picture of the page or an element, so that frames of other origins are in it.
//!
//! Chrome draws such a frame only near the viewport, and a capture beyond the viewport sometimes
//! loses even that. So a band with frames is taken inside the viewport: where it is, or else
//! scrolled to the middle half, clear of fixed bars.

use futures::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::{
    FRAME_LIMIT,
    camera::{Area, Metrics},
    drawn_in_view, in_subframe,
};
use crate::{
    browser::FrameId,
    call::Call,
    error::Result,
    page::{Ask, Change, Page, Selector},
};

/// A thinner band could come to no pixels in a picture that is shrunk.
const THINNEST: f64 = 8.0;

/// The part of a picture from `top`, in CSS pixels of the page, down to the next band.
pub struct Band<'a> {
    pub top: f64,
    /// Where the viewport is for it.
    pub view: Area,
    /// The frames to wait for.
    frames: Vec<FrameId>,
    change: &'a Change,
}

impl Band<'_> {
    /// Scrolls from `view` until the band's change is dropped, and waits for its frames to be drawn.
    pub async fn show(&self, page: &Page, call: &Call, view: Area) -> Result<()> {
        if self.view.y != view.y {
            let patience = FRAME_LIMIT.as_millis();
            let args =
                json!({ "change": self.change.id, "top": self.view.y, "patience": patience });
            page.locate::<()>(call, &Selector::default(), &Ask::new("scrollForBand", args)).await?;
        }
        let ask = drawn_in_view(self.change);
        join_all(self.frames.iter().map(|frame| in_subframe(page, call, frame, &ask))).await;
        Ok(())
    }
}

/// Waits for the frames of other origins that are in view, which draw in their own time.
pub async fn frames_drawn(page: &Page, call: &Call) -> Result<()> {
    if !page.may_have_subframes() {
        return Ok(());
    }
    let (metrics, change) = (Metrics::of(page).await?, page.change());
    for band in plan(page, call, &change, metrics.view(), &metrics).await {
        band.show(page, call, metrics.view()).await?;
    }
    Ok(())
}

/// The bands of an area, from its top; just one if it has no frame of another origin.
pub async fn plan<'a>(
    page: &Page,
    call: &Call,
    change: &'a Change,
    area: Area,
    metrics: &Metrics,
) -> Vec<Band<'a>> {
    let (view, frames) = (metrics.view(), page.subframes().await);
    let place = async |frame: &FrameId| {
        let place = metrics.on_page(place_of(page, call, frame).await?).ok()?;
        place.meets(area).then(|| (place, FrameId::clone(frame)))
    };
    // The main frame places its own children, and is waited for. A deeper one's parent may be stuck.
    let is_deep =
        |frame: &&FrameId| page.parent_of(frame).is_some_and(|it| page.parent_of(&it).is_some());
    let (deep, direct): (Vec<_>, Vec<_>) = frames.iter().partition(is_deep);
    let mut places = join_all(direct.into_iter().map(place)).await;
    let unless_stuck = async |frame| timeout(FRAME_LIMIT, place(frame)).await.ok()?;
    places.extend(join_all(deep.into_iter().map(unless_stuck)).await);
    let places: Vec<_> = places.into_iter().flatten().collect();
    let band = |(top, scroll): (f64, Option<f64>)| {
        let view = view.at(scroll.unwrap_or(view.y));
        let shown = places.iter().filter(|(place, _)| scroll.is_some() && place.meets(view));
        Band { top, view, frames: shown.map(|(_, frame)| frame.clone()).collect(), change }
    };
    let areas: Vec<_> = places.iter().map(|(place, _)| *place).collect();
    cuts(area, view, &areas).into_iter().map(band).collect()
}

/// Where each band begins, and if it has frames, how far the page is scrolled for it.
fn cuts(area: Area, view: Area, frames: &[Area]) -> Vec<(f64, Option<f64>)> {
    let half = (view.height / 2.0).round().max(THINNEST);
    let mut tops = vec![view.y, view.bottom()];
    for frame in frames {
        let halves = (0..).map(|n| frame.y + f64::from(n) * half);
        tops.extend(halves.take_while(|&y| y < frame.bottom()).chain([frame.bottom()]));
    }
    tops.sort_by(f64::total_cmp);

    let has_row = |area: &Area, y| (area.y..area.bottom()).contains(&y);
    let mut cuts = vec![(area.y, None)];
    for top in tops.into_iter().filter(|&top| top < area.bottom() - THINNEST) {
        let scroll = match has_row(&view, top) {
            true => frames.iter().any(|frame| frame.meets(view)).then_some(view.y),
            false => frames.iter().any(|frame| has_row(frame, top)).then_some(top - half / 2.0),
        };
        let joined = cuts.pop_if(|last| top < last.0 + THINNEST || scroll == last.1);
        cuts.push((joined.map_or(top, |last| last.0), scroll));
    }
    cuts
}

/// Where in the viewport a frame lies, if it shows and it or a frame above it has another origin.
async fn place_of(page: &Page, call: &Call, frame: &FrameId) -> Option<Area> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Place {
        area: Area,
        is_foreign: bool,
    }
    let (outward, mut visited) = (("placeThroughFrame", json!({})), Vec::new());
    let carried = page.carry_up(call, frame, outward, &mut visited).await;
    let place = Place::deserialize(carried.ok()?.ok()?).ok()?;
    place.is_foreign.then_some(place.area)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rows(y: u32, height: u32) -> Area {
        Area::deserialize(json!({ "x": 0, "y": y, "width": 100, "height": height }))
            .expect("an area")
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_middle_of_every_frame_is_in_the_viewport_of_its_band(
            scrolled in 0..5000u32,
            frames in prop::collection::vec((0..5000u32, 40..2000u32), 1..8),
        ) {
            let (page, view) = (rows(0, 7000), rows(scrolled, 600));
            let frames: Vec<_> = frames.into_iter().map(|(y, height)| rows(y, height)).collect();
            let cuts = cuts(page, view, &frames);
            prop_assert!(cuts.array_windows().all(|[a, b]| b.0 - a.0 >= THINNEST));
            for frame in frames {
                let middle = frame.y + frame.height / 2.0;
                let scroll = cuts.iter().rfind(|cut| cut.0 <= middle).and_then(|cut| cut.1);
                let near = |scroll| (scroll - THINNEST..scroll + view.height).contains(&middle);
                prop_assert!(scroll.is_some_and(near));
            }
        }
    }
}
