//! Pictures of an output folder, drawn on the CPU from its files alone.

mod animation;
mod camera;
mod cell;
mod curves;
mod image;
mod normals;
mod plot;
mod raster;
mod results;
mod section;
mod shading;
mod stage;

use std::path::Path;

use rayon::prelude::*;
use tangency::{file_names as names, write_whole};

use crate::failure::{Failure, Result};
pub(crate) use curves::Curve;
pub(crate) use plot::plot;
pub(crate) use results::Results;
pub(crate) use section::Cut;
use stage::Stage;

pub(crate) const STILL_WIDTH: u16 = 960;
pub(crate) const AZIMUTH: i16 = 30;
pub(crate) const ELEVATION: i16 = 22;
const PREVIEW_WIDTH: u16 = 480;

/// An animation shows at most this many frames, evenly spread.
pub(crate) const MOST_FRAMES: usize = 51;
/// Every run waits for its preview.
const PREVIEW_FRAMES: usize = 31;

pub(crate) struct View<'a> {
    pub(crate) width: u16,
    /// In degrees.
    pub(crate) azimuth: i16,
    pub(crate) elevation: i16,
    /// The point field to colour by.
    pub(crate) color: Option<&'a str>,
    /// The names of bodies to leave out.
    pub(crate) hidden: &'a [String],
    pub(crate) cut: Option<Cut>,
}

/// Draws the pictures that the scene asked for.
pub(crate) fn draw_run(folder: &Path) -> Result {
    let results = Results::open(folder)?;
    let output = &results.summary.settings.output;
    if !output.pictures {
        return Ok(());
    }
    let view = |width| View {
        width,
        azimuth: AZIMUTH,
        elevation: ELEVATION,
        color: output.color.as_deref(),
        hidden: &[],
        cut: None,
    };
    let (preview, last) = (folder.join(names::PREVIEW), folder.join(names::LAST_FRAME));
    let (animated, drawn) = rayon::join(
        || animation(&results, PREVIEW_FRAMES, &view(PREVIEW_WIDTH), &preview),
        || still(&results, results.last_frame(), &view(STILL_WIDTH), &last),
    );
    animated.and(drawn)?;
    let plot = plot::forces(&folder.join(names::FORCES))?;
    let plots = folder.join(names::PLOTS);
    std::fs::create_dir_all(&plots)
        .map_err(|cause| Failure::Stopped(format!("cannot make {}: {cause}", plots.display())))?;
    Ok(write_whole(&plots.join(names::FORCE_PLOT), |out| {
        out.write_all(plot.as_bytes())
    })?)
}

pub(crate) fn still(results: &Results, frame: usize, view: &View, file: &Path) -> Result {
    let (surface, shots) = results.shots(&[frame], view)?;
    let stage = Stage::new(results, &surface, &shots, view);
    let image = stage.draw(&shots[0], &mut stage.canvas());
    Ok(write_whole(file, |out| image.write_png(out))?)
}

pub(crate) fn animation(results: &Results, most_frames: usize, view: &View, file: &Path) -> Result {
    let last = results.last_frame();
    let stride = last.div_ceil(most_frames - 1).max(1);
    let frames: Vec<usize> = (0..last).step_by(stride).chain([last]).collect();
    let (surface, shots) = results.shots(&frames, view)?;
    let stage = Stage::new(results, &surface, &shots, view);
    let images: Vec<_> = shots
        .par_iter()
        .map_init(|| stage.canvas(), |canvas, shot| stage.draw(shot, canvas))
        .collect();
    // Real time, unless that is too quick to see or too slow to wait for.
    let seconds = results.times[last].clamp(2.0, 6.0) / images.len() as f64;
    Ok(write_whole(file, |out| {
        animation::write_gif(out, &images, seconds)
    })?)
}

/// Three significant digits.
fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-3..1e5).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}
