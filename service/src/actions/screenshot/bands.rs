//! Splits a picture that goes beyond the viewport, so that frames of other origins are in it.
//!
//! Chrome draws such a frame only while some of it is in the viewport, and then a viewport's worth
//! of it. So a band is taken with the viewport just above it, which keeps fixed bars out of it. In a
//! taller frame, each band is the middle half of the viewport.

use futures::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::{
    FRAME_LIMIT,
    camera::{Area, Metrics},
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
    scroll: f64,
    /// The frames that are then in the viewport.
    frames: Vec<FrameId>,
    change: &'a Change,
}

impl Band<'_> {
    /// Scrolls for this band until its change is dropped, and waits for its frames to be drawn.
    pub async fn show(&self, page: &Page, call: &Call) -> Result<()> {
        let patience = FRAME_LIMIT.as_millis();
        let args = json!({ "change": self.change.id, "top": self.scroll, "patience": patience });
        page.locate::<()>(call, &Selector::default(), &Ask::new("scrollForBand", args)).await?;
        let ask = Ask::new("drawn", json!({ "patience": patience }));
        let drawn = async |frame| {
            timeout(FRAME_LIMIT, page.try_locate::<()>(call, &Selector::in_frame(frame), &ask))
                .await
        };
        join_all(self.frames.iter().map(drawn)).await;
        Ok(())
    }
}

/// The bands of an area, from its top; none if one capture has it all.
pub async fn plan<'a>(
    page: &Page,
    call: &Call,
    change: &'a Change,
    area: Area,
    metrics: &Metrics,
) -> Vec<Band<'a>> {
    let (view, frames) = (metrics.view(), page.subframes());
    let place = async |frame: &FrameId| {
        let place = metrics.on_page(place_of(page, call, frame).await?).ok()?;
        place.meets(area).then(|| (place, FrameId::clone(frame)))
    };
    let places: Vec<_> = join_all(frames.iter().map(place)).await.into_iter().flatten().collect();
    let band = |(top, scroll)| {
        let shown = places.iter().filter(|(place, _)| place.meets(view.at(f64::max(scroll, 0.0))));
        Band { top, scroll, frames: shown.map(|(_, frame)| frame.clone()).collect(), change }
    };
    let areas: Vec<_> = places.iter().map(|(place, _)| *place).collect();
    cuts(area, view, &areas).into_iter().map(band).collect()
}

/// Where each band begins, and how far the page is scrolled for it.
fn cuts(area: Area, view: Area, frames: &[Area]) -> Vec<(f64, f64)> {
    let tall: Vec<_> = frames.iter().filter(|frame| frame.height > view.height).collect();
    if tall.is_empty() && frames.iter().all(|frame| frame.meets(view)) {
        return Vec::new();
    }
    let is_in_tall = |y: &f64| tall.iter().any(|frame| (frame.y..frame.bottom()).contains(y));
    // One more takes in a row of the frame, wherever its edge was rounded to.
    let mut tops: Vec<_> = frames.iter().map(|frame| frame.y + 1.0).chain([view.y]).collect();
    tops.extend(Some(view.bottom()).filter(is_in_tall));
    let half = (view.height / 2.0).round().max(THINNEST);
    for frame in &tall {
        let halves = (1..).map(|n| frame.y + f64::from(n) * half);
        tops.extend(halves.take_while(|&y| y < frame.bottom()).chain([frame.bottom()]));
    }
    tops.sort_by(f64::total_cmp);

    let mut cuts = vec![(area.y, view.y)];
    for top in tops.into_iter().filter(|&top| top < area.bottom() - THINNEST) {
        let scroll = match top {
            _ if (view.y..view.bottom()).contains(&top) => view.y,
            _ if is_in_tall(&top) => top - view.height / 4.0,
            _ => top - view.height,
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
    let carried = timeout(FRAME_LIMIT, page.carry_up(call, frame, outward, &mut visited)).await;
    let place = Place::deserialize(carried.ok()?.ok()?.ok()?).ok()?;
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
        fn every_frame_is_in_the_viewport_of_the_band_that_has_its_middle(
            scrolled in 0..5000u32,
            frames in prop::collection::vec((0..5000u32, 40..2000u32), 1..8),
        ) {
            let (page, view) = (rows(0, 7000), rows(scrolled, 600));
            let frames: Vec<_> = frames.into_iter().map(|(y, height)| rows(y, height)).collect();
            let cuts = cuts(page, view, &frames);
            prop_assert!(cuts.array_windows().all(|[a, b]| b.0 - a.0 >= THINNEST));
            for frame in frames {
                let band = cuts.iter().rfind(|cut| cut.0 <= frame.y + frame.height / 2.0);
                prop_assert!(frame.meets(view.at(band.map_or(view.y, |cut| cut.1))));
            }
        }
    }
}
