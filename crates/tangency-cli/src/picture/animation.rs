//! Images as an animated GIF.

use std::io::{self, Write};
use std::sync::OnceLock;

use color_quant::NeuQuant;
use rayon::prelude::*;

use super::image::{Image, WHITE};

/// The last two entries of the palette.
const BACKGROUND: u8 = 254;
const UNCHANGED: u8 = 255;
/// The palette is learnt from about so many pixels, of at most so many images.
const LESSON: [usize; 2] = [15_000, 6];

/// One for all images, so that colours do not flicker.
struct Palette {
    colors: NeuQuant,
    /// By the six highest bits of each channel.
    nearest: Vec<OnceLock<u8>>,
}

impl Palette {
    fn new(images: &[Image]) -> Self {
        // Runs of one colour count once, or the background would take the palette.
        let some = images
            .iter()
            .rev()
            .step_by(images.len().div_ceil(LESSON[1]));
        let runs = some.flat_map(|image| image.pixels.chunk_by(PartialEq::eq));
        let varied: Vec<_> = runs
            .map(|run| [run[0][0], run[0][1], run[0][2], 255])
            .collect();
        let stride = (varied.len() / LESSON[0]).clamp(1, 30);
        Self {
            colors: NeuQuant::new(stride as i32, BACKGROUND.into(), varied.as_flattened()),
            nearest: vec![OnceLock::new(); 1 << 18],
        }
    }

    fn index(&self, color: [u8; 3]) -> u8 {
        if color == WHITE {
            return BACKGROUND;
        }
        let key = color
            .iter()
            .fold(0, |key, &channel| key << 6 | usize::from(channel >> 2));
        let [red, green, blue] = color.map(|channel| channel & !3 | 2);
        *self.nearest[key].get_or_init(|| self.colors.index_of(&[red, green, blue, 255]) as u8)
    }

    /// The rows of `image` that differ from those `before`, compressed.
    fn frame(&self, image: &Image, before: Option<&Image>) -> gif::Frame<'static> {
        let [width, height] = image.size;
        let differs = |&y: &usize| before.is_none_or(|before| before.row(y) != image.row(y));
        let top = (0..height).find(differs).unwrap_or(0);
        let bottom = (top..height).rfind(differs).unwrap_or(top) + 1;
        let index = |place: usize| match before {
            Some(before) if before.pixels[place] == image.pixels[place] => UNCHANGED,
            _ => self.index(image.pixels[place]),
        };
        let indices: Vec<_> = (top * width..bottom * width).map(index).collect();
        let mut frame = gif::Frame::from_indexed_pixels(
            width as u16,
            (bottom - top) as u16,
            indices,
            Some(UNCHANGED),
        );
        (frame.top, frame.dispose) = (top as u16, gif::DisposalMethod::Keep);
        frame.make_lzw_pre_encoded();
        frame
    }
}

/// Loops over `images`, which are of one size, showing each for `seconds`.
pub(super) fn write_gif(out: &mut dyn Write, images: &[Image], seconds: f64) -> io::Result<()> {
    let palette = Palette::new(images);
    let frame = |index: usize| palette.frame(&images[index], images[..index].last());
    let frames: Vec<_> = (0..images.len()).into_par_iter().map(frame).collect();
    let [width, height] = images[0].size.map(|side| side as u16);
    let colors = [&palette.colors.color_map_rgb()[..], &WHITE, &WHITE].concat();
    let encode = || {
        let mut encoder = gif::Encoder::new(out, width, height, &colors)?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        for mut frame in frames {
            frame.delay = (100.0 * seconds).round() as u16;
            encoder.write_lzw_pre_encoded_frame(&frame)?;
        }
        encoder.into_inner().map(drop)
    };
    encode().map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_viewer_sees_each_image_although_only_changes_are_stored() {
        // A black bar moves down, stays, and leaves.
        let images = [Some(1), Some(4), Some(4), None].map(|top| {
            let mut image = Image::blank([8, 8]);
            top.into_iter()
                .for_each(|top| image.pixels[8 * top + 2..8 * top + 6].fill([0; 3]));
            image
        });
        let mut file = Vec::new();
        write_gif(&mut file, &images, 0.04).unwrap();
        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let (mut decoder, mut screen) = (options.read_info(&file[..]).unwrap(), [[0; 3]; 64]);
        for image in &images {
            let frame = decoder.read_next_frame().unwrap().unwrap();
            let pixels = screen[8 * usize::from(frame.top)..]
                .iter_mut()
                .zip(frame.buffer.as_chunks().0);
            for (shown, &[red, green, blue, _]) in pixels.filter(|(_, color)| color[3] > 0) {
                *shown = [red, green, blue];
            }
            assert!(
                screen
                    .iter()
                    .zip(&image.pixels)
                    .all(|(shown, drawn)| (*shown == WHITE) == (*drawn == WHITE))
            );
        }
    }
}
