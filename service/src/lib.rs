//! The tabwire service: sessions, actions and events over a browser link.
//!
//! Imports run one way, down this list: `api`, `calls`, `actions`, `sessions`, `page`, `events`,
//! `browser`, and then the small modules that all of them share.

mod actions;
mod api;
mod audit;
mod browser;
mod call;
mod calls;
mod counters;
mod error;
mod events;
mod files;
mod page;
mod pattern;
mod policy;
#[cfg(any(test, fuzzing))]
pub mod properties;
mod sessions;
mod store;

pub use api::{Server, StartError};
pub use page::bundle as page_script;

/// Property tests run the same cases every time, unless `PROPTEST_RNG_SEED` says otherwise.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let config = Config::default();
    let rng_seed =
        if config.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { config.rng_seed };
    Config { rng_seed, failure_persistence: None, ..config }
}
