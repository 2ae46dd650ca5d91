//! The mouse: aims at an element, sends the events, and tries again if they did not reach it.

use std::{mem, time::Duration};

use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_proto::v1::Point;

use super::{
    Attempt, Element, Page, Selector,
    confirm::{Armed, Input, Seen},
};
use crate::{
    browser::Setting,
    call::Call,
    error::{Error, Result},
};

const MOUSE: &str = "Input.dispatchMouseEvent";
const UNBUFFERED_LINGER: Duration = Duration::from_secs(3);

/// Where the mouse should go: to an element, or to whatever is at a point.
#[derive(Clone)]
pub struct Aim {
    pub selector: Selector,
    pub point: Option<Point>,
}

impl Aim {
    /// From a request that must have one of a selector and a point.
    pub fn new(selector: &str, point: Option<Point>) -> Result<Aim> {
        match point {
            None if selector.is_empty() => Err(Error::invalid("give a selector or a point")),
            None => Selector::parse(selector).map(Aim::from),
            Some(_) if !selector.is_empty() => {
                Err(Error::invalid("give a selector or a point, not both"))
            }
            Some(Point { x, y }) if !(x + y).is_finite() => {
                Err(Error::invalid("the point is not a pair of numbers"))
            }
            Some(_) => Ok(Aim { selector: Selector::default(), point }),
        }
    }
}

impl From<Selector> for Aim {
    fn from(selector: Selector) -> Aim {
        Aim { selector, point: None }
    }
}

/// How to click.
#[derive(Clone, Copy)]
pub struct Press {
    /// CDP's name for the button, and its bit in `buttons`.
    pub button: (&'static str, u8),
    pub count: u8,
    pub modifiers: u8,
}

impl Default for Press {
    fn default() -> Press {
        Press { button: ("left", 1), count: 1, modifiers: 0 }
    }
}

/// A point in the tab's viewport.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Spot {
    pub x: f64,
    pub y: f64,
}

impl Spot {
    pub fn moved(self, modifiers: u8) -> Input {
        (MOUSE, json!({ "type": "mouseMoved", "x": self.x, "y": self.y, "modifiers": modifiers }))
    }

    /// A `mousePressed`, a `mouseReleased`, or a `mouseMoved` with the button held.
    pub fn button(self, kind: &str, press: Press) -> Input {
        let buttons = if kind == "mouseReleased" { 0 } else { press.button.1 };
        let force = if buttons == 0 { 0.0 } else { 0.5 };
        (
            MOUSE,
            json!({
                "type": kind, "x": self.x, "y": self.y, "button": press.button.0, "buttons": buttons,
                "clickCount": press.count, "modifiers": press.modifiers, "force": force,
            }),
        )
    }
}

/// An element that the mouse can reach, with its guard armed.
pub struct Aimed<'a> {
    pub armed: Armed<'a>,
    pub element: Element,
    pub spot: Spot,
}

impl Page {
    /// Waits until the mouse can reach the element, and arms the guard that `args` describes.
    pub async fn aim(&self, call: &Call, aim: &Aim, args: Value) -> Result<Aimed<'_>> {
        self.aim_for(call, aim, args, &[]).await
    }

    /// As [`Page::aim`]. If the first try succeeds, `early` goes out with it, moved to the spot.
    async fn aim_for(
        &self,
        call: &Call,
        aim: &Aim,
        mut args: Value,
        mut early: &[Input],
    ) -> Result<Aimed<'_>> {
        args["point"] = json!(aim.point.map(|Point { x, y }| json!({ "x": x, "y": y })));
        for tries in 0.. {
            args["tries"] = tries.into();
            match self.try_aim(call, aim, &args, mem::take(&mut early)).await? {
                Ok(aimed) => return Ok(aimed),
                Err(obstacle) => call.pause(obstacle).await,
            }
        }
        unreachable!("the deadline ends the loop")
    }

    async fn try_aim(
        &self,
        call: &Call,
        aim: &Aim,
        args: &Value,
        early: &[Input],
    ) -> Result<Attempt<Aimed<'_>>> {
        #[derive(Deserialize)]
        struct Found {
            key: u64,
            go: Value,
        }
        let (mut armed, Found { key, go: point }) =
            match self.try_arm(call, &aim.selector, ("aim", args.clone()), early).await? {
                Ok(found) => found,
                Err(obstacle) => return Ok(Err(obstacle)),
            };
        let element = Element { context: armed.context.clone(), key };
        let outward =
            ("aimThroughFrame", json!({ "id": armed.id, "value": point, "guard": args["guard"] }));
        let carried =
            self.carry_up(call, &element.context.frame, outward, &mut armed.fences).await?;
        match carried {
            Ok(point) => Ok(Ok(Aimed {
                armed,
                element,
                spot: Spot::deserialize(point).map_err(Error::internal)?,
            })),
            Err(obstacle) => Ok(Err(obstacle)),
        }
    }

    /// Aims and sends until the guard has seen the events reach the element.
    pub async fn point_at(
        &self,
        call: &Call,
        aim: &Aim,
        mut args: Value,
        events: impl Fn(Spot) -> Vec<Input>,
    ) -> Result<(Element, Spot)> {
        let early = events(Spot::default());
        loop {
            let Aimed { armed, element, spot } =
                self.aim_for(call, aim, args.clone(), &early).await?;
            let verdict = armed.send(call, &events(spot)).await?;
            match verdict.seen {
                Seen::Hit => return Ok((element, spot)),
                // The page has had its press, so the next one is kept from it.
                Seen::Shifted => args["pressed"] = true.into(),
                _ => {}
            }
            call.pause(if verdict.detail.is_empty() {
                "the input did not reach the page".into()
            } else {
                verdict.detail
            })
            .await;
        }
    }

    /// Clicks, and waits for a navigation or a new tab that the click starts.
    pub async fn click(&self, call: &Call, aim: &Aim, press: Press) -> Result<Element> {
        let mark = self.tab.state().mark();
        let events = |spot: Spot| {
            let clicks = (1..=press.count).flat_map(|count| {
                ["mousePressed", "mouseReleased"]
                    .map(|kind| spot.button(kind, Press { count, ..press }))
            });
            [spot.moved(press.modifiers)].into_iter().chain(clicks).collect()
        };
        let (element, _) = self.point_at(call, aim, json!({ "guard": "click" }), events).await?;
        self.settle(call, mark, &element.context.frame).await?;
        Ok(element)
    }

    pub async fn hover(&self, call: &Call, aim: &Aim) -> Result<()> {
        let _unbuffered = self.unbuffered_moves();
        self.point_at(call, aim, json!({ "guard": "hover" }), |spot| vec![spot.moved(0)])
            .await
            .map(drop)
    }

    /// A lone mouse move waits for the next frame, except while the `Overlay` domain is on.
    pub fn unbuffered_moves(&self) -> crate::browser::Lease {
        let domain = |name| Setting::domain(name).lingering(UNBUFFERED_LINGER);
        self.tab.passive_lease().with(domain("DOM")).with(domain("Overlay"))
    }
}
