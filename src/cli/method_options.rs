//! The options that choose a method of search, which several commands share.

use std::ops::RangeInclusive;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use clap::error::ErrorKind;

use super::context::UsageError;
use crate::descriptor::Recipe;
use crate::search::{Method, Settings};

fn create_range_parser(range: RangeInclusive<usize>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(*range.start() as u64..=*range.end() as u64)
}

#[derive(Args)]
#[command(next_help_heading = "Method")]
pub struct MethodOptions {
    /// How shapes are compared
    #[arg(long, short, value_enum, default_value_t, value_name = "M")]
    method: Method,
    /// The bandwidth of the grid of views, 3 to 32 [default: 7 for oriented, 17 for coarse-to-fine, else 9]
    #[arg(long, short = 'L', value_name = "L", value_parser = create_range_parser(3..=Recipe::MOST_BANDWIDTH))]
    bandwidth: Option<usize>,
    /// The bandwidth of the grid of rotations, 2 to 64 [default: 8 for oriented, else that of the views]
    #[arg(long, value_name = "L", value_parser = create_range_parser(2..=64))]
    rotation_bandwidth: Option<usize>,
    /// Rank oriented matches by their correlation alone
    #[arg(long)]
    no_rerank: bool,
    /// Do not match mirror images
    #[arg(long)]
    no_mirror: bool,
}

impl MethodOptions {
    pub fn to_settings(&self) -> Result<Settings, UsageError> {
        let Self { method, bandwidth, rotation_bandwidth, no_rerank, no_mirror } = *self;
        let settings = Settings { method, bandwidth, rotation_bandwidth, rerank: !no_rerank, mirrors: !no_mirror };
        let min_bandwidth = *settings.recipe().kind().bandwidths().start();
        if bandwidth.is_some_and(|bandwidth| bandwidth < min_bandwidth) {
            let message = format!(
                "--method {method} needs a --bandwidth of at least {min_bandwidth}; the papers' method is --method silhouette"
            );
            return Err(UsageError { kind: ErrorKind::ValueValidation, message });
        }
        Ok(settings)
    }
}
