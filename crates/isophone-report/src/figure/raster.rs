//! Pixels: heat maps inside a figure, and a whole figure as PNG.

use base64::Engine;
use ndarray::ArrayView2;
use resvg::{tiny_skia, usvg};

use super::canvas::{Figure, Pixels};
use super::colour::Palette;

/// Pixels for each unit of the figure: 300 dots an inch at a width of 150 units an inch.
const PNG_SCALE: f64 = 2.0;
/// For a figure of a chosen width: what journals ask of line art.
const DOTS_PER_MILLIMETRE: f64 = 600.0 / 25.4;
const LONGEST_PNG_SIDE: f64 = 8000.0;

/// The bundled font, so that IPA renders the same on every machine.
struct BundledFont;

impl usvg::FontResolver for BundledFont {
    fn select_font(&self, _: &usvg::Font) -> Option<usvg::FontKey> {
        Some(usvg::FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[usvg::FontKey]) -> Option<usvg::FontKey> {
        None
    }

    fn load(&self, _: usvg::FontKey) -> Option<usvg::FontData> {
        Some(usvg::FontData::new(dejavu::sans::regular(), 0))
    }
}

#[derive(Debug)]
pub struct RenderError(String);

impl RenderError {
    pub(super) fn of(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

impl std::fmt::Display for RenderError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "a figure could not be drawn: {}", self.0)
    }
}

impl std::error::Error for RenderError {}

fn encode(
    size: (usize, usize),
    pixels: &[u8],
    palette: Option<Vec<u8>>,
    dots_per_metre: Option<u32>,
) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.0 as u32, size.1 as u32);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Up);
    encoder.set_color(if palette.is_some() { png::ColorType::Indexed } else { png::ColorType::Rgba });
    encoder.set_pixel_dims(dots_per_metre.map(|dots| png::PixelDimensions {
        xppu: dots,
        yppu: dots,
        unit: png::Unit::Meter,
    }));
    if let Some(palette) = palette {
        encoder.set_palette(palette);
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}

impl Figure {
    pub(super) fn parsed(&self) -> Result<usvg::Tree, RenderError> {
        let resolvers = usvg::Resolvers { font: &BundledFont, ..usvg::Resolvers::default() };
        usvg::Tree::from_str(&self.svg(), &usvg::Options::default(), &resolvers).map_err(RenderError::of)
    }

    pub fn png(&self) -> Result<Vec<u8>, RenderError> {
        self.png_of(&self.parsed()?)
    }

    pub(super) fn png_of(&self, tree: &usvg::Tree) -> Result<Vec<u8>, RenderError> {
        let wanted = self.printed_width.map_or(PNG_SCALE, |width| width * DOTS_PER_MILLIMETRE / self.width);
        let scale = wanted.min(LONGEST_PNG_SIDE / self.width.max(self.height));
        let (width, height) = ((self.width * scale).round(), (self.height * scale).round());
        let mut pixels = tiny_skia::Pixmap::new(width as u32, height as u32)
            .ok_or_else(|| RenderError::of("it has no area"))?;
        let (across, down) = (width as f32 / tree.size().width(), height as f32 / tree.size().height());
        resvg::render(tree, tiny_skia::Transform::from_scale(across, down), &mut pixels.as_mut());
        let dots_per_metre = (1000.0 * width / self.millimetres().0).round() as u32;
        encode((width as usize, height as usize), pixels.data(), None, Some(dots_per_metre))
            .map_err(RenderError::of)
    }

    /// Fills a rectangle with one cell for each value, first row on top. NaN is left pale.
    pub fn heat_map(
        &mut self,
        (x, y): (f64, f64),
        (width, height): (f64, f64),
        values: ArrayView2<f32>,
        (low, high): (f32, f32),
        palette: Palette,
    ) {
        // Few levels keep the palette small, which matters in a page with hundreds of matrices.
        const TOP: u8 = 95;
        let level = |&value: &f32| match value.is_nan() {
            true => TOP + 1,
            false => ((value - low) / (high - low) * f32::from(TOP)).round().clamp(0.0, f32::from(TOP)) as u8,
        };
        let colours = (0..=TOP).flat_map(|level| palette.at(f64::from(level) / f64::from(TOP)));
        let pixels: Vec<u8> = values.iter().map(level).collect();
        let Ok(image) =
            encode((values.ncols(), values.nrows()), &pixels, Some(colours.chain([238; 3]).collect()), None)
        else {
            return;
        };
        let (x, y, width, height) = (Pixels(x), Pixels(y), Pixels(width), Pixels(height));
        self.push(format_args!(
            "<image x='{x}' y='{y}' width='{width}' height='{height}' preserveAspectRatio='none' \
             image-rendering='optimizeSpeed' style='image-rendering:pixelated' href='data:image/png;base64,{}'/>",
            base64::engine::general_purpose::STANDARD.encode(image)
        ));
    }
}
